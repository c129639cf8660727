"""A first run needs the kernels of teaching and of spotting, and numba compiles on one core."""

import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from glyphparts.config import Config
from glyphparts.inputs.charsets import Characters
from glyphparts.kernels import on_compiling
from glyphparts.spotting import DEFAULT_SCENE_METHOD
from glyphparts.spotting.reader import SceneReader
from glyphparts.spotting.types import SpotOptions
from glyphparts.storage.model_file import BUNDLED_MODEL, read_model
from glyphparts.workers import use_workers, worker_count


@contextmanager
def compiling_spotter_aside(config: Config) -> Iterator[None]:
    """If the enclosed work has to compile, a second process fills the spotter's cache meanwhile."""
    helpers = []
    with ExitStack() as stack:

        def start() -> None:
            command = [sys.executable, "-P", "-m", __name__]
            helper = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL)
            helpers.append(stack.enter_context(helper))  # an error closes its input

        if worker_count() > 1 and config.scenes.count and not config.scheduler:
            stack.enter_context(on_compiling(start))
        yield
        for helper in helpers:
            helper.wait()


def _exit_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


def _spot_something() -> None:
    scene = Image.new("RGB", (240, 80), "white")
    ImageDraw.Draw(scene).text((20, 10), "EXIT 24", "black", ImageFont.load_default(48))
    with use_workers(1):
        model = read_model(BUNDLED_MODEL)
        SceneReader(model, DEFAULT_SCENE_METHOD, Characters(), SpotOptions()).read(np.array(scene))


if __name__ == "__main__":
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    _spot_something()
