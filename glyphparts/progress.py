"""Progress bars and warnings, both on standard error."""

import logging
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

log = logging.getLogger("glyphparts")

_one_bar = threading.Lock()


@contextmanager
def progress_bar(
    title: str, total: int | None, hidden: bool = False
) -> Iterator[Callable[[int], None]]:
    """Yield `advance(steps)`. Only a terminal gets a bar, and only the outermost is drawn."""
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
