"""Call a function in a child process: for work that holds the GIL, or that may crash or hang.

Unlike multiprocessing, this needs no `__main__` guard in the user's script, a crash fails only the
call that caused it, and a child ends when its parent does, even after SIGKILL.
"""

import os
import pickle
import queue
import select
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

TIME_LIMIT_SECONDS = 300

_idle: queue.SimpleQueue[subprocess.Popen[bytes]] = queue.SimpleQueue()


class CrashError(Exception):
    """The call killed or hung two fresh processes, so its input is at fault."""


def isolated(
    function: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
) -> Result:
    """Return `function(*args, **kwargs)`, or raise what it raised. Children are reused."""
    request = pickle.dumps((function, args, kwargs))
    for attempt in range(3):
        child = _take_child() if attempt == 0 else _start_child()
        try:
            raised, value = _ask(child, request)
        except TimeoutError:
            _stop(child)
            raise CrashError(f"it took over {TIME_LIMIT_SECONDS} s") from None
        except (EOFError, BrokenPipeError, pickle.UnpicklingError):
            _stop(child)
            continue
        _idle.put(child)
        if raised:
            raise value
        result: Result = value
        return result
    raise CrashError(f"it crashed its process (status {child.returncode})")


def release_children() -> None:
    """Give back the memory of idle children."""
    with suppress(queue.Empty):
        while True:
            _stop(_idle.get_nowait())


def _take_child() -> subprocess.Popen[bytes]:
    try:
        return _idle.get_nowait()
    except queue.Empty:
        return _start_child()


def _start_child() -> subprocess.Popen[bytes]:
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env={**os.environ, "OPENBLAS_NUM_THREADS": "1", "PYTHONPATH": os.pathsep.join(sys.path)},
        process_group=0,  # Ctrl-C is the parent's to handle
    )


def _ask(child: subprocess.Popen[bytes], request: bytes) -> Any:
    assert child.stdin and child.stdout
    child.stdin.write(request)
    child.stdin.flush()
    if not select.select([child.stdout], [], [], TIME_LIMIT_SECONDS)[0]:
        raise TimeoutError
    return pickle.load(child.stdout)


def _stop(child: subprocess.Popen[bytes]) -> None:
    with suppress(BrokenPipeError), child:
        child.kill()


def call_when_orphaned(action: Callable[[], object]) -> None:
    """Act once the parent, which holds the other end of our standard input, is gone."""

    def watch() -> None:
        hang_up = select.poll()
        hang_up.register(0, select.POLLHUP)
        hang_up.poll()
        action()

    threading.Thread(target=watch, daemon=True).start()


def _serve() -> None:
    call_when_orphaned(lambda: os._exit(0))
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a stray print must not corrupt an answer
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
        while True:
            function, args, kwargs = pickle.load(sys.stdin.buffer)
            try:
                answer = (False, function(*args, **kwargs))
            except Exception as error:
                answer = (True, error)
            pickle.dump(answer, answers)
            answers.flush()


if __name__ == "__main__":
    _serve()
