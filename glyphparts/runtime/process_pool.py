"""Helper processes for long work that holds the GIL too much for threads to share it."""

import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from functools import partial
from typing import Any

from glyphparts.runtime.helpers import GONE, Factory, Helper

_SECONDS_BEFORE_START = 1.0  # about what a helper takes to start, so that short work pays nothing
_BYTES_PER_HELPER = 10**9  # of free memory for each; one takes a third of that


class ProcessPool[Item, Result]:
    """A function for `workers` threads to call. In time, all but one pass their items to helpers.

    `factory` gives a helper the same function. Whatever a helper fails at is done here instead, so
    errors are raised as if there were none. It is not replaced, as the next might fail alike.
    """

    def __init__(
        self, function: Callable[[Item], Result], factory: Callable[[], Factory], workers: int
    ) -> None:
        self._function, self._factory = function, factory
        # In a frozen application, the executable is not Python.
        self._unstarted = 0 if getattr(sys, "frozen", False) else workers - 1
        self._helpers: list[Helper] = []
        self._idle: deque[Helper] = deque()
        self._lock = threading.Lock()
        self._closed = False
        self._began: float | None = None

    def close(self) -> None:
        with self._lock:
            self._unstarted, self._closed = 0, True
        for helper in self._helpers:
            helper.stop()

    def __call__(self, item: Item) -> Result:
        self._start_helpers()
        with suppress(IndexError, ValueError, *GONE):  # none is idle, or it is stopped or dead
            folder, helper = os.getcwd(), self._idle.pop()
            answer: Result = helper(folder, item)
            self._idle.append(helper)
            return answer
        if self._closed:
            raise CancelledError
        result = self._function(item)
        self._began = self._began or time.monotonic()  # the first item may have had to compile
        return result

    def _start_helpers(self) -> None:
        with self._lock:
            waited = self._began and time.monotonic() - self._began > _SECONDS_BEFORE_START
            if not (self._unstarted and waited):
                return
            import psutil  # not for the one image that most commands are given

            count = min(self._unstarted, psutil.virtual_memory().available // _BYTES_PER_HELPER)
            self._unstarted = 0
            with suppress(OSError):
                for _ in range(count):
                    self._helpers.append(helper := Helper())
                    threading.Thread(target=self._prepare, args=[helper], daemon=True).start()

    def _prepare(self, helper: Helper) -> None:
        with suppress(ValueError, *GONE):
            helper.prepare(partial(_following, self._factory()))
            self._idle.append(helper)


def _following(factory: Factory) -> Callable[[str, Any], Any]:
    """The helper's function, called in the parent's folder of the moment, for relative paths."""
    function = factory()

    def call(folder: str, item: Any) -> Any:
        os.chdir(folder)
        return function(item)

    return call
