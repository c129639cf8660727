"""A picture of why a crop got its answer: its parts beside the taught parts that they matched."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont, ImageOps

from glyphparts.glyph import Floats, Pixels
from glyphparts.inputs.images import Page
from glyphparts.parts.cells import STRIDE, describe_crops
from glyphparts.parts.normalise import grey_levels, normalise
from glyphparts.runtime.publish import publish_file
from glyphparts.storage.model_file import Model
from glyphparts.synthesis.distortions import on_paper
from glyphparts.words import templates
from glyphparts.words.lexicon import SECTION, Lexicon
from glyphparts.words.matching import match_words
from glyphparts.words.projection import PART_CELLS, PART_OFFSET, PART_STRIDE, PARTS

_ACROSS = 4
_TILE, _GAP, _CAPTION, _MARGIN = 72, 8, 18, 24
_PANEL = _ACROSS * (_TILE + _GAP)
_TOP = _MARGIN + _TILE + 16  # where the grids of parts begin
_NEARER, _FARTHER = "#12803c", "#777777"


class Explainer:
    """A model keeps words and not its samples, so a word is shown by the taught part nearest it."""

    def __init__(self, model: Model, folder: Path) -> None:
        self._classes, self._folder = model.classes, folder
        self._lexicon = Lexicon.from_arrays(model.sections[SECTION])
        self._templates = templates.Templates(**model.sections[templates.SECTION])
        self._font = ImageFont.load_default(14)

    def save(self, page: Page, classes: Sequence[int], confidences: Sequence[float]) -> None:
        """Write the picture for a page's winner and runner-up, unless it has no answer."""
        shown = [(c, share) for c, share in zip(classes, confidences, strict=True) if c >= 0]
        if shown and page.pixels is not None:
            path = self._folder / explanation_name(page, page.pixels)
            with publish_file(path, sync=False) as file:
                self.draw(page.pixels, shown).save(file, "PNG")

    def match(self, pixels: Pixels, number: int) -> tuple[Floats, list[Pixels]]:
        """Each part's term of a class's distance, and the taught glyph that shows its word."""
        lexicon = self._lexicon
        own = np.flatnonzero(lexicon.owners == number).astype(np.int32)
        taught = [on_paper(self._templates.ink(row)) for row in self._templates.of_class(number)]
        parts = lexicon.projection(describe_crops([pixels, *taught]))
        distances, nearest = (each[0] for each in match_words(parts[:1], lexicon.words, own[None]))
        best = distances.sum(axis=1).argmin()
        words = lexicon.words[own[best]][:, nearest[best].astype(int) * PARTS + np.arange(PARTS)]
        return distances[best], [taught[i] for i in ((parts[1:] - words) ** 2).sum(1).argmin(0)]

    def draw(self, pixels: Pixels, answers: Sequence[tuple[int, float]]) -> Image.Image:
        width = (_PANEL + _MARGIN) * (1 + len(answers)) + _MARGIN
        sheet = Image.new("RGB", (width, _TOP + _ACROSS * (_TILE + _CAPTION + _GAP) + 32), "white")
        self._panel(sheet, 0, pixels, "The query\nand its 16 parts", [pixels] * PARTS)
        matches = [self.match(pixels, number) for number, _ in answers]
        least = np.min([distances for distances, _ in matches], axis=0)
        for place, (number, confidence) in enumerate(answers):
            distances, glyphs = matches[place]
            title = (
                f"{('Winner', 'Runner-up')[place]}: {self._spell(number)}\n"
                f"confidence {confidence:.3f}\ndistance {distances.sum():.1f}"
            )
            typical = on_paper(self._templates.ink(self._templates.of_class(number)[0]))
            captions = [
                (f"{term:.2f}", _NEARER if term == low else _FARTHER)
                for term, low in zip(distances, least, strict=True)
            ]
            self._panel(sheet, place + 1, typical, title, glyphs, captions)
        legend = (
            "A class's distance is the sum of the figures under its parts. Green is the nearer."
        )
        if matches[0][0].sum() > matches[-1][0].sum():
            legend += " A closer look at this doubtful crop decided for the winner."
        ImageDraw.Draw(sheet).text((_MARGIN, sheet.height - 30), legend, _FARTHER, self._font)
        return sheet

    def _panel(
        self,
        sheet: Image.Image,
        column: int,
        whole: Pixels,
        title: str,
        sources: Sequence[Pixels],
        captions: Sequence[tuple[str, str]] = (),
    ) -> None:
        pen, left = ImageDraw.Draw(sheet), _MARGIN + column * (_PANEL + _MARGIN)
        sheet.paste(
            ImageOps.pad(Image.fromarray(whole), (_TILE, _TILE), color="white"), (left, _MARGIN)
        )
        pen.text((left + _TILE + _GAP, _MARGIN + 8), title, "black", self._font)
        for part, source in enumerate(sources):
            x = left + part % _ACROSS * (_TILE + _GAP)
            y = _TOP + part // _ACROSS * (_TILE + _CAPTION + _GAP)
            sheet.paste(_part_picture(source, part), (x, y))
            pen.rectangle((x, y, x + _TILE, y + _TILE), outline="#cccccc")
            if captions:
                pen.text((x, y + _TILE + 2), *captions[part], self._font)

    def _spell(self, number: int) -> str:
        """The built-in font has ASCII alone; the glyph itself stands beside the title."""
        answer = self._classes[number]
        if answer.label.isascii():
            return answer.label[:20]
        return (answer.name or " ".join(f"U+{ord(each):04X}" for each in answer.label))[:20]


def _part_picture(pixels: Pixels, part: int) -> Image.Image:
    patch = normalise(grey_levels(pixels))
    ink = Image.fromarray((255 * np.clip(patch / (patch.max() + 1e-6), 0, 1)).astype(np.uint8))
    y, x = ((each * PART_STRIDE + PART_OFFSET) * STRIDE for each in divmod(part, _ACROSS))
    window = ink.crop((x, y, x + PART_CELLS * STRIDE, y + PART_CELLS * STRIDE))
    return ImageOps.invert(window).resize((_TILE, _TILE), Image.Resampling.BICUBIC)


def explanation_name(page: Page, pixels: Pixels) -> str:
    """The hash keeps apart files of one name in different folders, and each call's image #0."""
    stem = re.sub(r"[^\w-]", "_", Path(page.name).stem)[:48]
    mark = hashlib.sha256(ascii((page.name, page.page)).encode() + pixels.tobytes()).hexdigest()[:8]
    return f"{stem}.{mark}.png"
