"""Parallel work within the user's bound on cores.

All parallelism is ours: threads over code that releases the GIL. BLAS, OpenMP and OpenCV get one
thread each, so that results do not depend on the number of workers.
"""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from threadpoolctl import ThreadpoolController, threadpool_limits

from glyphparts.errors import UsageError

_bound: ContextVar[int | None] = ContextVar("workers", default=None)
_abandoned: ContextVar[Callable[[], bool]] = ContextVar("abandoned", default=lambda: False)


def worker_count() -> int:
    """The cores that the calling code may use."""
    if bound := _bound.get():
        return bound
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


@contextmanager
def use_workers(count: int | None) -> Iterator[None]:
    """Bound the cores of the enclosed work; None keeps the present bound."""
    import cv2

    if count is not None and count < 1:
        raise UsageError(f"workers must be at least 1, not {count}")
    cv2.setNumThreads(1)
    with one_thread_each(ThreadpoolController()), rebound_workers(count or _bound.get()):
        yield


class _BlasLimit:
    """It is process-wide, so the last of overlapping calls restores what the first one found."""

    def __init__(self) -> None:
        self._lock, self._users = threading.Lock(), 0
        self._before: dict[str, tuple[Any, int]] = {}

    @contextmanager
    def __call__(self, libraries: Iterable[Any]) -> Iterator[None]:
        with self._lock:
            self._users += 1
            for library in libraries:
                self._before.setdefault(library.filepath, (library, library.num_threads))
                library.set_num_threads(1)
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                while self._before and not self._users:
                    library, threads = self._before.popitem()[1]
                    library.set_num_threads(threads)


_limit_blas = _BlasLimit()


@contextmanager
def one_thread_each(libraries: ThreadpoolController) -> Iterator[None]:
    blas, openmp = (libraries.select(user_api=api) for api in ("blas", "openmp"))
    with openmp.limit(limits=1), _limit_blas(blas.lib_controllers):
        yield


@contextmanager
def rebound_workers(count: int | None) -> Iterator[None]:
    """Change the bound inside `use_workers`, without its search of the loaded libraries."""
    token = _bound.set(count)
    try:
        yield
    finally:
        _bound.reset(token)


@contextmanager
def until(abandoned: Callable[[], bool]) -> Iterator[None]:
    """Make the enclosed maps raise CancelledError once `abandoned()`, as threads get no signals."""
    token = _abandoned.set(abandoned)
    try:
        yield
    finally:
        _abandoned.reset(token)


def _while_wanted[Item](items: Iterable[Item]) -> Iterator[Item]:
    abandoned = _abandoned.get()
    for item in items:
        if abandoned():
            raise CancelledError
        yield item


def _start_thread() -> None:
    _bound.set(1)  # a map inside a map runs serially
    threadpool_limits(1, user_api="openmp")  # OpenMP keeps its limit for each thread


@contextmanager
def thread_pool() -> Iterator[Callable[..., Iterator[Any]]]:
    """An ordered map on threads that outlive each call, for many rounds of short work."""
    if worker_count() == 1:
        yield lambda function, items: map(function, _while_wanted(items))
        return
    with ThreadPoolExecutor(worker_count(), initializer=_start_thread) as pool:
        yield lambda function, items: pool.map(function, _while_wanted(items))


def thread_map[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[Result]:
    """A lazy, ordered map that reads only a few items ahead, so memory stays flat."""
    workers, items = worker_count(), _while_wanted(items)
    if workers == 1:
        yield from map(function, items)
        return
    pool = ThreadPoolExecutor(workers, initializer=_start_thread)
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > 4 * workers:  # enough to pass one slow item
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
