"""Progress bars and warnings, both on standard error."""

import logging
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

log = logging.getLogger("glyphparts")

_one_bar = threading.Lock()
Watcher = Callable[[str, int, int | None], None]  # is told a title, the steps done, and their total
_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@contextmanager
def watching_progress(watcher: Watcher) -> Iterator[None]:
    """The enclosed work's progress goes to `watcher`, in place of a bar."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


@contextmanager
def progress_bar(
    title: str, total: int | None, hidden: bool = False
) -> Iterator[Callable[[int], None]]:
    """Yield `advance(steps)`. Only a terminal gets a bar, and only the outermost is drawn."""
    if watcher := _watcher.get():
        done = 0

        def advance(steps: int) -> None:
            nonlocal done
            watcher(title, done := done + steps, total)

        advance(0)
        yield advance
        return
    if hidden or not sys.stderr.isatty() or not _one_bar.acquire(blocking=False):
        yield lambda steps: None
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.SpinnerColumn(),
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
    )
    console = Console(stderr=True)
    bars = progress.Progress(*columns, console=console, transient=True, redirect_stdout=False)
    try:
        with bars:
            bar = bars.add_task(title, total=total)
            yield lambda steps: bars.advance(bar, steps)
    finally:
        _one_bar.release()
