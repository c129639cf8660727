"""A helper is a process that answers calls to one function.

It ends when its input closes, and so never outlives its parent, however that ends. Unlike the
processes of `multiprocessing`, it neither forks nor imports the user's main module.
"""

import gc
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from typing import IO, Any

Factory = Callable[[], Callable[..., Any]]  # picklable; the helper calls it once, for its function

GONE = (EOFError, OSError, pickle.UnpicklingError)  # what talking to a dead helper raises
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "OPENCV_FOR_THREADS_NUM": "1"}


class Helper:
    """An exception in its function ends it."""

    def __init__(self) -> None:
        # It must import the same package as we did, and nothing from the user's folder.
        paths = {
            "PYTHONPATH": os.pathsep.join(
                each for each in sys.path if each and isinstance(each, str)
            )
        }
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | paths | _ONE_THREAD,
        )
        self.ready = False

    def prepare(self, factory: Factory) -> None:
        self.ready = self._exchange(factory)

    def __call__(self, *arguments: object) -> Any:
        return self._exchange(arguments)

    def _exchange(self, request: object) -> Any:
        assert self.process.stdin and self.process.stdout
        _send(request, self.process.stdin)
        return pickle.load(self.process.stdout)

    def stop(self) -> None:
        with suppress(OSError), self.process:  # which closes the pipes and waits
            self.process.kill()


def _send(message: object, pipe: IO[bytes]) -> None:
    pickle.dump(message, pipe, protocol=5)  # which keeps an array read-only, as kernels expect
    pipe.flush()


def take_pipes() -> tuple[IO[bytes], IO[bytes]]:
    """A child's pipes from and to its parent, moved out of the reach of libraries.

    What one prints is no answer. And on Windows, loading one hangs while standard input is read.
    """
    from_parent, to_parent = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    return from_parent, to_parent


def _listen(pipe: IO[bytes], requests: SimpleQueue[Any]) -> None:
    try:
        while True:
            requests.put(pickle.load(pipe))
    finally:
        os._exit(0)


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C means
    gc.set_threshold(100_000)
    from_parent, answers = take_pipes()
    requests = SimpleQueue[Any]()
    threading.Thread(target=_listen, args=[from_parent, requests], daemon=True).start()
    function = requests.get()()
    _send(True, answers)
    while True:
        _send(function(*requests.get()), answers)


if __name__ == "__main__":
    try:
        _serve()
    finally:
        os._exit(0)  # the listener holds its pipe, which an orderly exit would wait for
