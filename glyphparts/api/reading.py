"""What `Classifier` and `Spotter` share: many images in, results out in order, on bounded cores."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from itertools import chain, islice
from typing import Any, ClassVar, Generic, ParamSpec, Protocol, TypeVar

from glyphparts.inputs.images import ImageSources, is_single_image
from glyphparts.workers import thread_map, use_workers, worker_count

Job = TypeVar("Job")
Result = TypeVar("Result")
Answer_co = TypeVar("Answer_co", covariant=True)
Options = ParamSpec("Options")


class Reader(ABC, Generic[Job, Result]):
    _ROUND: ClassVar[int]  # jobs for each further worker: enough that they seldom wait for the last
    _workers: int | None

    @abstractmethod
    def _jobs(self, images: ImageSources) -> Iterator[Job]:
        """The shares of work that one thread takes at a time."""

    @abstractmethod
    def _read(self, job: Job) -> list[Result]: ...

    def __call__(self, images: ImageSources) -> Result | list[Result]:
        """One result for one image; a list for a batch, a folder or a file of several pages."""
        with self.reading(images) as answers:
            results = list(answers)
        return results[0] if is_single_image(images) and len(results) == 1 else results

    def stream(self, images: ImageSources) -> Iterator[Result]:
        """Results in order, in constant memory. A bad image gives a result with an `error`.

        The limit on BLAS's threads is process-wide, and would slow the caller's own code. So images
        are read in rounds, between which nothing runs and nothing is limited. The rounds
        start short, so that the first results come soon.
        """
        jobs = self._jobs(images)
        further, most = 0, self._ROUND * max((self._workers or worker_count()) - 1, 0)
        for first in jobs:
            with self._running(chain([first], islice(jobs, further))) as answers:
                results = list(answers)
            yield from results
            further = min(2 * further + 1, most)

    def reading(self, images: ImageSources) -> AbstractContextManager[Iterator[Result]]:
        """Like `stream`, without its pauses: the limits on threads hold for the whole block."""
        return self._running(self._jobs(images))

    @contextmanager
    def _running(self, jobs: Iterator[Job]) -> Iterator[Iterator[Result]]:
        first = list(islice(jobs, 2))
        alone = len(first) < 2
        with self._bounded(alone):
            spread = map if alone else thread_map  # one job has all the workers
            yield (each for results in spread(self._read, chain(first, jobs)) for each in results)

    def _bounded(self, alone: bool) -> AbstractContextManager[None]:
        return use_workers(self._workers)


class ReadOnce(Protocol[Options, Answer_co]):
    def __call__(
        self, images: ImageSources, *args: Options.args, **kwargs: Options.kwargs
    ) -> Answer_co: ...


def with_options_of(
    reader: Callable[Options, object],
) -> Callable[[Callable[..., Answer_co]], ReadOnce[Options, Answer_co]]:
    """Show type checkers and `help` that a function takes the images, then a class's arguments."""

    def declare(function: Any) -> Any:
        own = inspect.signature(function)
        parameters = [own.parameters["images"], *inspect.signature(reader).parameters.values()]
        function.__signature__ = own.replace(parameters=parameters)
        return function

    return declare
