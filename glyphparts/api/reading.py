"""What the three readers share: many images in, results out in order, on bounded cores."""

import inspect
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain, islice
from typing import Any, ClassVar, Protocol

import cv2
import numpy as np
from threadpoolctl import ThreadpoolController

from glyphparts.classification.results import CropResult
from glyphparts.inputs.images import (
    ImageSource,
    ImageSources,
    Page,
    Sampling,
    is_single_image,
    name_sources,
    source_pages,
)
from glyphparts.lines import calibration, network, quick, words
from glyphparts.lines.results import ReadResult
from glyphparts.runtime.helpers import Factory
from glyphparts.runtime.process_pool import ProcessPool
from glyphparts.runtime.workers import (
    one_thread_each,
    rebound_workers,
    thread_map,
    use_workers,
    worker_count,
)
from glyphparts.spotting import text_maps
from glyphparts.spotting.results import SpotResult
from glyphparts.storage.model_file import Model
from glyphparts.words import lexicon, templates

Batch = list[tuple[str, ImageSource]]

_BATCH_BYTES = 2**22  # of what is in memory already, so that frames do not pile up


class Reader[Job, Result: CropResult | ReadResult | SpotResult](ABC):
    _ROUND: ClassVar[int]  # jobs for each further worker: enough that they seldom wait for the last
    _workers: int | None
    # The keywords that make an equal reader in a helper process; None keeps the work in this one.
    _twin: dict[str, Any] | None
    _sampling: Sampling
    model: Model

    @abstractmethod
    def _jobs(self, images: ImageSources) -> Iterator[Job]:
        """The shares of work that one thread takes at a time."""

    @abstractmethod
    def _sources(self, job: Job) -> Iterable[ImageSource]: ...

    @abstractmethod
    def _read(self, job: Job) -> list[Result]: ...

    def __call__(self, images: ImageSources) -> Result | list[Result]:
        """One result for one image; a list for a batch, a folder, several pages or a video."""
        with self.reading(images) as answers:
            results = list(answers)
        is_one = is_single_image(images) and len(results) == 1 and results[0].time is None
        return results[0] if is_one else results

    def read_now(self, image: ImageSource, most: int | None = None) -> list[Result]:
        """The first pages of one image, in this thread, for a caller that has its own threads."""
        pages = islice(source_pages("-", image, self._sampling), most)
        return [each for page in pages for job in self._jobs([page]) for each in self._read(job)]

    def stream(self, images: ImageSources) -> Iterator[Result]:
        """Results in order, in constant memory. A bad image gives a result with an `error`.

        The limit on BLAS's threads is process-wide, and would slow the caller's own code. So images
        are read in rounds, between which nothing runs and nothing is limited. The rounds
        start short, so that the first results come soon.
        """
        return self._wanted(self._rounds(self._jobs(images)))

    def _rounds(self, jobs: Iterator[Job]) -> Iterator[Result]:
        further, most = 0, self._ROUND * max((self._workers or worker_count()) - 1, 0)
        with self._crew() as read:
            for first in jobs:
                with self._running(read, chain([first], islice(jobs, further))) as answers:
                    results = list(answers)
                yield from results
                further = min(2 * further + 1, most)

    @contextmanager
    def reading(self, images: ImageSources) -> Iterator[Iterator[Result]]:
        """Like `stream`, without its pauses: the limits on threads hold for the whole block."""
        with self._crew() as read, self._running(read, self._jobs(images)) as answers:
            yield self._wanted(answers)

    def _wanted(self, results: Iterator[Result]) -> Iterator[Result]:
        return _changes(results) if self._sampling.changes else results

    def _batches(self, images: ImageSources, count: int) -> Iterator[Batch]:
        batch: Batch = []
        size = 0
        for name, source in name_sources(images, self._sampling):
            batch.append((name, source))
            if isinstance(source, Page) and source.pixels is not None:
                size += source.pixels.nbytes
            elif isinstance(source, bytes):
                size += len(source)
            if len(batch) == count or size > _BATCH_BYTES:
                yield batch
                batch, size = [], 0
        if batch:
            yield batch

    @contextmanager
    def _crew(self) -> Iterator[Callable[[Job], list[Result]]]:
        workers = 1 if self._twin is None else self._workers or worker_count()
        with closing(ProcessPool(self._read, self._factory, workers)) as pool:
            yield lambda job: (pool if all(map(_travels, self._sources(job))) else self._read)(job)

    def _factory(self) -> Factory:
        """It holds the model itself, whose file may have been replaced since it was opened."""
        wanted = {x.SECTION for x in (lexicon, templates, network, words, calibration, text_maps)}
        names = wanted.union(quick.SECTIONS.values()).intersection(self.model.sections)
        model = replace(self.model, sections={n: dict(self.model.sections[n]) for n in names})
        return partial(_read_of, type(self), model, self._twin or {})

    @contextmanager
    def _running(
        self, read: Callable[[Job], list[Result]], jobs: Iterator[Job]
    ) -> Iterator[Iterator[Result]]:
        first = list(islice(jobs, 2))
        alone = len(first) < 2
        with self._bounded(alone):
            spread = map if alone else thread_map  # one job has all the workers
            yield (each for results in spread(read, chain(first, jobs)) for each in results)

    @cached_property
    def _libraries(self) -> ThreadpoolController:
        cv2.setNumThreads(1)
        return ThreadpoolController()  # finding them takes longer than reading a line

    @contextmanager
    def _bounded(self, alone: bool) -> Iterator[None]:
        if alone and (self._workers is None or self._workers >= 1):
            with one_thread_each(self._libraries), rebound_workers(self._workers or worker_count()):
                yield
        else:
            with use_workers(self._workers):
                yield


def timed[Result: CropResult | ReadResult | SpotResult](result: Result, page: Page) -> Result:
    return result if page.time is None else replace(result, time=page.time)


def _changes[Result: CropResult | ReadResult | SpotResult](
    results: Iterator[Result],
) -> Iterator[Result]:
    """Errors, the first frame of each video, and each text that differs from the one before."""
    last: object = ()
    for result in results:
        text = result.label if isinstance(result, CropResult) else result.text
        if result.error is not None or text != last or result.time == 0:
            yield result
        last = text if result.error is None else last


def _read_of(reader: Any, model: Model, options: dict[str, Any]) -> Any:
    return reader(model, **options, workers=1)._read


def _travels(source: ImageSource) -> bool:
    """Pickling loses a Pillow image's tags, and a path such as /dev/fd/3 is this process's own."""
    if isinstance(source, str | os.PathLike):
        return not os.fspath(source).startswith(("/dev/", "/proc/"))
    if isinstance(source, Page):
        return not source.stills  # which frames share
    return isinstance(source, bytes) or (type(source) is np.ndarray and source.dtype != object)


class ReadOnce[**Options, Answer](Protocol):
    def __call__(
        self, images: ImageSources, *args: Options.args, **kwargs: Options.kwargs
    ) -> Answer: ...


class _Declare[**Options](Protocol):
    def __call__[Answer](self, function: Callable[..., Answer]) -> ReadOnce[Options, Answer]: ...


def with_options_of[**Options](
    reader: Callable[Options, object],
) -> _Declare[Options]:
    """Show type checkers and `help` that a function takes the images, then a class's arguments."""

    def declare(function: Any) -> Any:
        own = inspect.signature(function)
        parameters = [own.parameters["images"], *inspect.signature(reader).parameters.values()]
        function.__signature__ = own.replace(parameters=parameters)
        return function

    return declare
