"""Read cropped characters."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from glyphparts.api.models import ModelSource, load_model
from glyphparts.api.reading import Batch, Reader, timed, with_options_of
from glyphparts.classification import CROP_METHODS, DEFAULT_CROP_METHOD
from glyphparts.classification.results import Alternative, CropResult
from glyphparts.errors import UsageError
from glyphparts.inputs.charsets import resolve_characters
from glyphparts.inputs.files import PathName
from glyphparts.inputs.images import (
    ImageSource,
    ImageSources,
    Page,
    Sampling,
    source_pages,
)
from glyphparts.runtime.registry import look_up

_TOP = 4
_BATCH = 128  # sources that one thread takes at a time
_BATCH_BYTES = 2**24  # of decoded pixels, so that large images do not pile up


class Classifier(Reader[Batch, CropResult]):
    """A model made ready once, for many calls. It may be shared between threads."""

    _ROUND = 32

    def __init__(
        self,
        model: ModelSource = None,
        *,
        method: str = DEFAULT_CROP_METHOD,
        chars: str | Sequence[str] = (),
        charset: PathName | Sequence[PathName] = (),
        min_confidence: float = 0.0,
        explain: str | Path | None = None,
        dpi: float | None = None,
        fps: float | None = None,
        changes: bool = False,
        workers: int | None = None,
    ) -> None:
        if not 0 <= min_confidence <= 1:
            raise UsageError("--min-confidence must be from 0 to 1")
        if explain is not None and method != DEFAULT_CROP_METHOD:
            raise UsageError(f"--explain shows the parts of --method {DEFAULT_CROP_METHOD} only")
        self._sampling = Sampling(dpi, fps, changes)
        self.model = load_model(model)
        characters = resolve_characters(chars, charset)
        allowed = characters.allowed(self.model.classes)
        self._method = look_up("method", method, CROP_METHODS)(self.model, allowed)
        self._labels = [
            list(filter(characters.allows, each.labels)) if wanted else []
            for each, wanted in zip(self.model.classes, allowed, strict=True)
        ]
        self._min_confidence, self._workers = min_confidence, workers
        twin = {"chars": characters, "min_confidence": min_confidence}
        self._twin = twin if method == DEFAULT_CROP_METHOD and explain is None else None
        self._explainer = None
        if explain is not None:
            from glyphparts.classification.explanation import Explainer

            self._explainer = Explainer(self.model, Path(explain))

    def _jobs(self, images: ImageSources) -> Iterator[Batch]:
        return self._batches(images, _BATCH)

    def _sources(self, job: Batch) -> list[ImageSource]:
        return [source for _, source in job]

    def _read(self, job: Batch) -> list[CropResult]:
        results: list[CropResult] = []
        pages, size = [], 0
        for page in (page for source in job for page in source_pages(*source)):
            pages.append(page)
            size += 0 if page.pixels is None else page.pixels.nbytes
            if size > _BATCH_BYTES:
                results += self._answer(pages)
                pages, size = [], 0
        return results + self._answer(pages)

    def _answer(self, pages: Sequence[Page]) -> list[CropResult]:
        ranking = self._method.rank([p.pixels for p in pages if p.pixels is not None], _TOP)
        confidence = ranking.confidence.astype(np.float64).round(4)
        rows = zip(ranking.classes.tolist(), confidence.tolist(), strict=True)
        results = []
        for page in pages:
            if page.pixels is None:
                results.append(timed(CropResult(page.name, page.page, error=page.error), page))
                continue
            classes, confidences = next(rows)
            results.append(timed(self._result(page, classes, confidences), page))
            if self._explainer:
                self._explainer.save(page, classes[:2], confidences[:2])
        return results

    def _result(self, page: Page, classes: list[int], confidences: list[float]) -> CropResult:
        readings = tuple(
            Alternative(label, confidence, self.model.classes[number].name)
            for number, confidence in zip(classes, confidences, strict=True)
            if number >= 0
            for label in self._labels[number]
        )
        if not readings:
            return CropResult(page.name, page.page)
        best = readings[0]
        if best.confidence < self._min_confidence:
            return CropResult(page.name, page.page, None, best.confidence, alternatives=readings)
        return CropResult(page.name, page.page, *best, readings[1:])


@with_options_of(Classifier)
def classify(images: ImageSources, *args: Any, **options: Any) -> CropResult | list[CropResult]:
    """Read paths, folders, Pillow images or arrays. For many calls, keep a `Classifier`."""
    return Classifier(*args, **options)(images)
