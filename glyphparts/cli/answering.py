"""What `classify` and `spot` do around their results: progress, errors and the exit status."""

import sys
from collections.abc import Iterable, Iterator
from typing import Generic, Protocol, TypeVar

from glyphparts.progress import log, progress_bar


class _Result(Protocol):
    @property
    def image(self) -> str: ...

    @property
    def error(self) -> str | None: ...


Result = TypeVar("Result", bound=_Result)


class Answering(Generic[Result]):
    """Passes results on. `quiet` says that nothing is printed until the last has come."""

    def __init__(self, results: Iterable[Result], quiet: bool = False) -> None:
        self._results = results
        self._hidden = sys.stdout.isatty() and not quiet  # the answers themselves show progress
        self.status = 0

    def __iter__(self) -> Iterator[Result]:
        with progress_bar("Reading", None, self._hidden) as advance:
            for result in self._results:
                if result.error is not None:
                    self.status = 1
                    log.error("%s: %s", result.image, result.error)
                advance(1)
                yield result
