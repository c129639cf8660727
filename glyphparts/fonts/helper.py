"""The helper process: it answers calls to `fonts.reader` until its standard input closes."""

import faulthandler
import os
import pickle
import signal
import sys

from glyphparts.errors import FontError
from glyphparts.fonts import reader


def serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C means
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # what a library prints is no answer
    answer: object = "ready"
    while True:
        pickle.dump(answer, answers)
        answers.flush()
        try:
            function, arguments, seconds = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        # This watchdog is a C thread, so it ends a hang inside a library too.
        faulthandler.dump_traceback_later(seconds, exit=True)
        answer = _call(function, arguments)
        faulthandler.cancel_dump_traceback_later()


def _call(function: str, arguments: tuple[object, ...]) -> object:
    try:
        return getattr(reader, function)(*arguments)
    except FontError as error:
        return error
    except Exception as error:  # noqa: BLE001 (parsers raise a dozen types on damaged data)
        if isinstance(error, OSError) and error.strerror:
            return FontError(error.strerror.lower())
        cause = " ".join(str(error).split()) or type(error).__name__
        return FontError(f"the file is damaged: {cause}")


if __name__ == "__main__":
    serve()
