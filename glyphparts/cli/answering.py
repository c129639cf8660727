"""What the reading commands do around their results: input, progress, errors and exit status."""

import sys
from collections.abc import Iterable, Iterator
from typing import IO

from glyphparts.errors import UsageError
from glyphparts.inputs.origins import Origin, origin_name
from glyphparts.runtime.progress import log, progress_bar


def with_stdin(names: list[str]) -> list[str | IO[bytes]]:
    """The arguments, with standard input in place of `-`."""
    if names.count("-") > 1:
        raise UsageError("- can be given only once")
    if "-" in names and (sys.stdin is None or sys.stdin.isatty()):
        raise UsageError("- reads an image from standard input, but nothing is piped in")
    return [sys.stdin.buffer if name == "-" else name for name in names]


class Answering[Result: Origin]:
    """Passes results on. `quiet` says that nothing is printed until the last has come."""

    def __init__(self, results: Iterable[Result], quiet: bool = False) -> None:
        self._results = results
        self._hidden = sys.stdout.isatty() and not quiet  # the answers themselves show progress
        self.status, self.has_text = 0, False

    def __iter__(self) -> Iterator[Result]:
        with progress_bar("Reading", None, self._hidden) as advance:
            for result in self._results:
                if result.error is not None:
                    self.status = 1
                    log.error("%s: %s", origin_name(result), result.error)
                self.has_text |= bool(getattr(result, "lines", ()))
                advance(1)
                yield result
                if result.time is not None:  # a program that follows a video wants each change now
                    sys.stdout.flush()
