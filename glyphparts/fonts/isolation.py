"""Helper processes that read fonts, so that one which crashes a C library costs only itself.

Each thread that is reading has a helper of its own, so threads read in parallel. A helper ends
when its pipe closes, and so never outlives this process, however that ends.
"""

import atexit
import os
import pickle
import subprocess
import sys
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import Any

from glyphparts.errors import FontError, GlyphpartsError

_SECONDS = 15.0
_SECONDS_PER_BYTE = 20e-6  # unpacking a WOFF2 in Python is slow
_WATCHDOG_STATUS = 1  # faulthandler's; a crash gives a signal
_PIPE_FAULTS = (EOFError, OSError, pickle.UnpicklingError)


class _Helper:
    def __init__(self) -> None:
        # The helper must import the same package as we did, and nothing from the user's folder.
        paths = {"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "OPENBLAS_NUM_THREADS": "1"}
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "glyphparts.fonts.helper"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | paths,
        )
        self.ready = False

    def ask(self, request: object) -> Any:
        assert self.process.stdin and self.process.stdout
        if not self.ready:
            self.ready = pickle.load(self.process.stdout) == "ready"
        pickle.dump(request, self.process.stdin)
        self.process.stdin.flush()
        return pickle.load(self.process.stdout)

    def stop(self) -> None:
        with suppress(OSError), self.process:  # which closes the pipes and waits
            self.process.kill()


_idle: deque[_Helper] = deque()


def call_reader(function: str, path: Path, *arguments: object) -> Any:
    """Call a function of `fonts.reader` on a font file. Raises FontError."""
    if not os.path.isfile(path):
        raise FontError("not a readable file" if os.path.exists(path) else "no such file")
    seconds = _SECONDS + _SECONDS_PER_BYTE * path.stat().st_size
    # The font may be innocent (a kill, a pause with Ctrl-Z), so a new helper tries again.
    for attempt in (_idle_helper, _Helper):
        helper = attempt()
        try:
            answer = helper.ask((function, (path.absolute(), *arguments), seconds))
        except BaseException as error:
            helper.stop()
            if not isinstance(error, _PIPE_FAULTS):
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


def _idle_helper() -> _Helper:
    try:
        return _idle.pop()
    except IndexError:
        return _Helper()


@atexit.register
def stop_helpers() -> None:
    """Free the helpers' memory. Later calls start new ones."""
    with suppress(IndexError):
        while True:
            _idle.pop().stop()


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_idle.clear)  # two processes cannot share a pipe
