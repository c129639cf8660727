"""Read images of one line each."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from glyphparts.api.grammars import WordSource, make_grammar, read_words
from glyphparts.api.models import ModelSource, load_line_model
from glyphparts.api.reading import Batch, Reader, timed, with_options_of
from glyphparts.errors import ImageError, UsageError
from glyphparts.inputs.charsets import resolve_characters
from glyphparts.inputs.files import PathName
from glyphparts.inputs.images import ImageSource, ImageSources, Page, Sampling, source_pages
from glyphparts.lines import reader
from glyphparts.lines.results import ReadResult

_BATCH = 16  # sources that one thread takes at a time


class LineReader(Reader[Batch, ReadResult]):
    """A model made ready once, for many calls. It may be shared between threads."""

    _ROUND = 16

    def __init__(
        self,
        model: ModelSource = None,
        *,
        chars: str | Sequence[str] = (),
        charset: PathName | Sequence[PathName] = (),
        pattern: str | None = None,
        word_list: WordSource = None,
        min_confidence: float = 0.0,
        explain: str | Path | None = None,
        dpi: float | None = None,
        fps: float | None = None,
        changes: bool = False,
        workers: int | None = None,
    ) -> None:
        if not 0 <= min_confidence <= 1:
            raise UsageError("--min-confidence must be from 0 to 1")
        self._sampling = Sampling(dpi, fps, changes, [None])
        characters = resolve_characters(chars, charset)
        self.model = load_line_model(model, workers)
        self._reader = reader.LineReader(self.model, characters)
        words = read_words(word_list)
        self._grammar = make_grammar(pattern, words, self._reader.labels)
        self._min_confidence, self._workers = min_confidence, workers
        self._explain = None if explain is None else Path(explain)
        twin = {"chars": characters, "min_confidence": min_confidence}
        self._twin = None if explain else twin | {"pattern": pattern, "word_list": words}

    def _jobs(self, images: ImageSources) -> Iterator[Batch]:
        return self._batches(images, _BATCH)

    def _sources(self, job: Batch) -> list[ImageSource]:
        return [source for _, source in job]

    def _read(self, job: Batch) -> list[ReadResult]:
        pages = (page for source in job for page in source_pages(*source))
        return [timed(self._read_page(page), page) for page in pages]

    def _read_page(self, page: Page) -> ReadResult:
        if page.pixels is None:
            return ReadResult(page.name, page.page, error=page.error)
        try:
            reading = page.read_once(self._reader)
        except ImageError as error:
            return ReadResult(page.name, page.page, error=str(error))
        if self._explain:
            from glyphparts.lines.explanation import save_explanation

            save_explanation(self._explain, page, page.pixels, reading)
        if self._grammar:
            if (matched := self._reader.match(reading, self._grammar)) is None:
                return ReadResult(page.name, page.page, None, 0.0, guess=reading.text)
            reading = matched
        text, confidence = reading.text, round(reading.confidence, 4)
        if confidence < self._min_confidence:
            return ReadResult(page.name, page.page, None, confidence, guess=text)
        characters = reading.line.characters if reading.line else ()
        return ReadResult(page.name, page.page, text, confidence, characters)


@with_options_of(LineReader)
def read(images: ImageSources, *args: Any, **options: Any) -> ReadResult | list[ReadResult]:
    """Read paths, folders, Pillow images or arrays. For many calls, keep a `LineReader`."""
    return LineReader(*args, **options)(images)
