"""Template fitting takes as long to compile as all before it, and numba uses one core."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress

import numpy as np

from glyphparts.runtime.helpers import GONE, Helper
from glyphparts.runtime.kernels import await_compiling, on_compiling
from glyphparts.spotting import fit
from glyphparts.spotting.guesses import GUESS, set_templates
from glyphparts.spotting.pyramid import Pyramid
from glyphparts.storage.model_file import BUNDLED_MODEL, read_model
from glyphparts.words.templates import SECTION, Templates


@contextmanager
def compiling_fit_aside(workers: int) -> Iterator[None]:
    """If the enclosed work has to compile, a second process starts on the fitting's kernels."""
    with on_compiling(_start) if workers > 1 else nullcontext():
        yield


def _start() -> None:
    thread = threading.Thread(target=_ask_helper, daemon=True)
    thread.start()
    await_compiling(fit.__name__, thread.join)


def _ask_helper() -> None:
    with suppress(*GONE):
        helper = Helper()
        try:
            helper.prepare(_fit_once)
        finally:
            helper.stop()


def _fit_once() -> Callable[[], None]:
    templates, guesses = (
        Templates(**read_model(BUNDLED_MODEL).sections[SECTION]),
        np.zeros(1, GUESS),
    )
    set_templates(guesses, np.zeros(1, np.int32), templates)
    guesses["pose"], guesses["contrast"] = np.eye(2, 3), 100
    fit.fit(guesses, Pyramid(np.zeros((64, 64), np.uint8)), templates)
    return lambda: None
