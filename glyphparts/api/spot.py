"""Find and read the characters of whole images."""

import operator
import os
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from functools import partial
from numbers import Real
from pathlib import Path
from typing import Any

from PIL import Image

from glyphparts.api.drawings import Drawings
from glyphparts.api.grammars import WordSource, make_grammar, read_words
from glyphparts.api.models import ModelSource, load_line_model, load_model
from glyphparts.api.reading import Reader, timed, with_options_of
from glyphparts.errors import ImageError, UsageError
from glyphparts.glyph import CharacterClass, Pixels
from glyphparts.inputs.charsets import resolve_characters
from glyphparts.inputs.files import PathName
from glyphparts.inputs.images import (
    ImageSource,
    ImageSources,
    Page,
    Sampling,
    name_sources,
    source_pages,
)
from glyphparts.runtime.workers import worker_count
from glyphparts.spotting import DEFAULT_SCENE_METHOD
from glyphparts.spotting.drawing import draw_spotted
from glyphparts.spotting.reader import SceneReader
from glyphparts.spotting.regions import RegionReader
from glyphparts.spotting.results import Box, Region, SpotResult
from glyphparts.spotting.search import Search, ranked
from glyphparts.spotting.types import SpotOptions
from glyphparts.spotting.warm_up import compiling_fit_aside
from glyphparts.storage.model_file import Model
from glyphparts.words.templates import SECTION, Templates

RegionSource = str | Sequence[int]  # "X,Y,W,H", or the four numbers
Job = tuple[str, ImageSource, str]  # a name, its image, and the stem of its drawing


class Spotter(Reader[Job, SpotResult]):
    """A model made ready once, for many calls. It may be shared between threads.

    In a search, each streamed result's lines are its hits, and it may have none.
    """

    _ROUND = 7

    def __init__(
        self,
        model: ModelSource = None,
        *,
        method: str = DEFAULT_SCENE_METHOD,
        chars: str | Sequence[str] = (),
        charset: PathName | Sequence[PathName] = (),
        pattern: str | None = None,
        word_list: WordSource = None,
        min_size: float = 0.0,
        max_angle: float = 180.0,
        min_confidence: float = 0.0,
        regions: RegionSource | Sequence[RegionSource] = (),
        find: str | None = None,
        draw: str | Path | None = None,
        dpi: float | None = None,
        fps: float | None = None,
        changes: bool = False,
        workers: int | None = None,
    ) -> None:
        self._regions = _boxes(regions)
        self._sampling = Sampling(dpi, fps, changes, self._regions or [None])
        characters = resolve_characters(chars, charset)
        if not 0 <= min_confidence <= 1:
            raise UsageError("--min-confidence must be from 0 to 1")
        reads_lines = method == DEFAULT_SCENE_METHOD
        self.model = load_line_model(model, workers) if reads_lines else load_model(model)
        options, self._min_confidence = SpotOptions(min_size, max_angle), min_confidence
        with compiling_fit_aside(workers or worker_count()):
            self._reader = SceneReader(self.model, method, characters, options)
        lines, words = self._reader.lines, read_words(word_list)
        taught = (x for each in self.model.classes for x in filter(characters.allows, each.labels))
        self.labels = list(dict.fromkeys([*taught, *(lines.labels if lines else ())]))
        self._grammar = make_grammar(pattern, words, self.labels)
        self._read_region = RegionReader(self._reader, self._grammar)
        self._search = None
        if find is not None:
            base = "MODEL" if isinstance(model, Model) else os.fspath(model or "bundled")
            known = [*self.model.classes, *map(CharacterClass, lines.labels if lines else ())]
            self._search = Search(find, known, characters, base)
        self._drawings, self._workers = None if draw is None else Drawings(draw), workers
        twin: dict[str, Any]
        twin = {"chars": characters, "min_confidence": min_confidence, "find": find}
        twin |= {"pattern": pattern, "word_list": words}
        twin |= {"regions": self._regions, "draw": draw and Path(draw).absolute()}
        self._twin = twin | asdict(options) if method == DEFAULT_SCENE_METHOD else None

    def __call__(self, images: ImageSources) -> SpotResult | list[SpotResult]:
        """One result for one image; a list for a batch, a folder, several pages or a search."""
        if not self._search:
            return super().__call__(images)
        with self.reading(images) as results:
            return ranked(results)

    def draw(self, image: ImageSource, result: SpotResult) -> Image.Image:
        """The image with a result's boxes, and the glyphs that were read laid over it."""
        pages = source_pages(result.image, image, self._sampling)
        page = next(each for each in pages if each.page in (None, result.page or 1))
        if page.pixels is None:
            raise ImageError(page.error)
        return self._picture(page.pixels, result)

    def _jobs(self, images: ImageSources) -> Iterator[Job]:
        stem = ""
        for name, source in name_sources(images, self._sampling):
            if not self._drawings:
                yield name, source, ""
            elif not self._drawings.holds(Path(name)):  # their folder may be among those searched
                continues = stem and isinstance(source, Page) and (source.page or 1) > 1
                stem = stem if continues else self._drawings.new_stem(name)
                yield name, source, stem

    def _sources(self, job: Job) -> list[ImageSource]:
        return [job[1]]

    def _read(self, job: Job) -> list[SpotResult]:
        name, source, stem = job
        results = []
        for page in source_pages(name, source):
            result = timed(self._read_page(page), page)
            results.append(result)
            wanted = result.error is None and (result.lines or result.query is None)
            if self._drawings and page.pixels is not None and wanted:
                self._drawings.save(self._picture(page.pixels, result), stem, page)
        return results

    def _read_page(self, page: Page) -> SpotResult:
        result = SpotResult(page.name, page.page, error=page.error)
        if page.pixels is None:
            return result
        try:
            regions = tuple(
                page.read_once(partial(self._read_region, box=box), box) for box in self._regions
            )
        except ImageError as error:
            return replace(result, error=str(error))
        lines = [line for region in regions for line in region.lines]
        if regions:
            regions = tuple(map(self._sure_region, regions))
            kept = [line for region in regions for line in region.lines]
        else:
            lines, _ = page.read_once(partial(self._reader.read, grammar=self._grammar))
            kept = [each for each in lines if each.confidence >= self._min_confidence]
        height, width = page.pixels.shape[:2]
        result = replace(result, width=width, height=height, lines=tuple(kept), regions=regions)
        sure = set(map(id, kept))
        refused = tuple(each for each in lines if id(each) not in sure)
        result = replace(result, refused=refused, is_matched=self._grammar is not None)
        return self._search(result) if self._search else result

    def _sure_region(self, region: Region) -> Region:
        is_sure = region.confidence >= self._min_confidence or not region.lines
        return region if is_sure else Region(region.box, (), region.text)

    def _picture(self, pixels: Pixels, result: SpotResult) -> Image.Image:
        templates = Templates(**self.model.sections[SECTION])
        return Image.fromarray(draw_spotted(pixels, result, templates))


@with_options_of(Spotter)
def spot(images: ImageSources, *args: Any, **options: Any) -> SpotResult | list[SpotResult]:
    """Read paths, folders, Pillow images or arrays. For many calls, keep a `Spotter`."""
    return Spotter(*args, **options)(images)


def _boxes(regions: RegionSource | Sequence[RegionSource]) -> list[Box]:
    is_one = isinstance(regions, str) or any(isinstance(each, Real) for each in regions)
    return [_box(each) for each in ([regions] if is_one else regions)]


def _box(region: Any) -> Box:
    try:
        numbers = (
            map(int, region.split(",")) if isinstance(region, str) else map(operator.index, region)
        )
        box = Box(*numbers)
    except TypeError, ValueError:
        raise UsageError(f"a region is four whole numbers X,Y,W,H, not {region!r}") from None
    if min(box.x, box.y) < 0 or min(box.width, box.height) < 1:
        raise UsageError(f"the region {region!r} needs X and Y from 0, and W and H from 1")
    return box
