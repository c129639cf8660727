"""A first run needs the kernels of teaching and of spotting, and numba compiles on one core."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from glyphparts.config import Config
from glyphparts.inputs.charsets import Characters
from glyphparts.runtime.helpers import GONE, Helper
from glyphparts.runtime.kernels import on_compiling
from glyphparts.runtime.workers import worker_count
from glyphparts.spotting import DEFAULT_SCENE_METHOD
from glyphparts.spotting.reader import SceneReader
from glyphparts.spotting.types import SpotOptions
from glyphparts.storage.model_file import BUNDLED_MODEL, read_model


@contextmanager
def compiling_spotter_aside(config: Config) -> Iterator[None]:
    """If the enclosed work has to compile, a second process fills the spotter's cache meanwhile."""
    with ExitStack() as stack:
        waits: list[threading.Thread] = []

        def start() -> None:
            stack.callback((helper := Helper()).stop)
            waits.append(threading.Thread(target=_warm, args=[helper], daemon=True))
            waits[0].start()

        if worker_count() > 1 and config.scenes.count and not config.scheduler:
            stack.enter_context(on_compiling(start))
        yield
        for each in waits:
            each.join()


def _warm(helper: Helper) -> None:
    scene = Image.new("RGB", (240, 80), "white")
    ImageDraw.Draw(scene).text((20, 10), "EXIT 24", "black", ImageFont.load_default(48))
    with suppress(ValueError, *GONE):
        helper.prepare(_bundled_reader)
        helper(np.array(scene))


def _bundled_reader() -> Callable[..., object]:
    model = read_model(BUNDLED_MODEL)
    return SceneReader(model, DEFAULT_SCENE_METHOD, Characters(), SpotOptions()).read
