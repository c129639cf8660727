"""Helper processes that read fonts, so that one which crashes a C library costs only itself.

Each thread that is reading has a helper of its own, so threads read in parallel.
"""

import atexit
import os
import sys
from collections import deque
from contextlib import suppress
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from glyphparts.errors import FontError, GlyphpartsError
from glyphparts.runtime.helpers import GONE, Helper

_SECONDS = 15.0
_SECONDS_PER_BYTE = 20e-6  # unpacking a WOFF2 in Python is slow
_WATCHDOG_STATUS = 1  # faulthandler's; a crash gives a signal
_FACTORY = partial(resolve_name, "glyphparts.fonts.helper:answer")

_idle: deque[Helper] = deque()


def call_reader(function: str, path: Path, *arguments: object) -> Any:
    """Call a function of `fonts.reader` on a font file. Raises FontError."""
    if not os.path.isfile(path):
        raise FontError("not a readable file" if os.path.exists(path) else "no such file")
    seconds = _SECONDS + _SECONDS_PER_BYTE * path.stat().st_size
    # The font may be innocent (a kill, a pause with Ctrl-Z), so a new helper tries again.
    for attempt in (_idle_helper, Helper):
        helper = attempt()
        try:
            if not helper.ready:
                helper.prepare(_FACTORY)
            answer = helper(function, (path.absolute(), *arguments), seconds)
        except BaseException as error:
            helper.stop()
            if not isinstance(error, GONE):
                raise
        else:
            _idle.append(helper)
            if isinstance(answer, FontError):
                raise answer
            return answer
    if not helper.ready:
        raise GlyphpartsError(
            "the font reader does not start; `python -m glyphparts.fonts.helper` says why"
        )
    if helper.process.returncode == _WATCHDOG_STATUS:
        raise FontError(f"reading it took more than {seconds:.0f} s")
    raise FontError("it crashes the font library")


def _idle_helper() -> Helper:
    try:
        return _idle.pop()
    except IndexError:
        return Helper()


@atexit.register
def stop_helpers() -> None:
    """Free the helpers' memory. Later calls start new ones."""
    with suppress(IndexError):
        while True:
            _idle.pop().stop()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_idle.clear)  # two processes cannot share a pipe
