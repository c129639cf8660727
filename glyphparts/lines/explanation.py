"""A picture of why a line got its text: each look at it, and the best word at every step."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from glyphparts.classification.explanation import explanation_name
from glyphparts.glyph import Pixels
from glyphparts.inputs.images import Page
from glyphparts.lines.decoding import SPACE
from glyphparts.lines.looks import Look
from glyphparts.lines.reader import Reading
from glyphparts.lines.strip import HEIGHT, STEP
from glyphparts.runtime.publish import publish_file

_MARGIN, _CAPTION, _BARS = 20, 22, 40
_ZOOM, _WIDEST, _NARROWEST = 3, 4000, 640
_CHOSEN, _OTHER, _BOX, _BLANK = "#12803c", "#777777", "#ff285a", "#dde2e8"
_LEGEND = (
    "Each strip is one look at the line. A bar is the probability of a character at that step.\n"
    "Under it stand the character and its nearest rival. The green look gave the answer."
)


def save_explanation(folder: Path, page: Page, pixels: Pixels, reading: Reading) -> None:
    with publish_file(folder / explanation_name(page, pixels), sync=False) as file:
        draw_explanation(pixels, reading).save(file, "PNG")


def draw_explanation(pixels: Pixels, reading: Reading) -> Image.Image:
    zoom = min(_ZOOM, _WIDEST / max(look.frame.width for look in reading.looks))
    title = f"{_spell(reading.text)}    confidence {reading.confidence:.3f}"
    panels = [(title if reading.text else "No text", "black", _source(pixels, reading))]
    for number, look in enumerate(reading.looks, 1):
        caption = (
            f"Look {number}: {_spell(look.text)}    {look.decoded.probability(look.decoded):.3f}"
        )
        panels.append((caption, _CHOSEN if look is reading.best else _OTHER, _steps(look, zoom)))
    width = max(_NARROWEST, *(picture.width for *_, picture in panels)) + 2 * _MARGIN
    height = sum(_CAPTION + picture.height + _MARGIN for *_, picture in panels) + 4 * _MARGIN
    sheet = Image.new("RGB", (width, height), "white")
    pen, font, top = ImageDraw.Draw(sheet), ImageFont.load_default(14), _MARGIN
    for caption, colour, picture in panels:
        pen.text((_MARGIN, top), caption, colour, font)
        sheet.paste(picture, (_MARGIN, top + _CAPTION))
        top += _CAPTION + picture.height + _MARGIN
    pen.text((_MARGIN, top), _LEGEND, _OTHER, font)
    return sheet


def _source(pixels: Pixels, reading: Reading) -> Image.Image:
    """The image, with the outline of the chosen look and of each character."""
    height, width = pixels.shape[:2]
    scale = min(5 * HEIGHT / height, _WIDEST / width)
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    picture = Image.fromarray(pixels).convert("RGB").resize(size, Image.Resampling.BICUBIC)
    pen, frame = ImageDraw.Draw(picture), reading.best.frame
    middle, down = np.hsplit(frame.ribbon, 2)
    edges = np.concatenate([middle - down / 2, (middle + down / 2)[::-1]])
    pen.polygon((scale * edges).ravel().tolist(), outline=_CHOSEN, width=2)
    for character in reading.line.characters if reading.line else ():
        pen.polygon([(scale * x, scale * y) for x, y in character.quad], outline=_BOX)
    return picture


def _steps(look: Look, zoom: float) -> Image.Image:
    width, top = round(zoom * look.frame.width), max(round(zoom * HEIGHT), 1)
    picture = Image.new("RGB", (width, top + _BARS + 2 * _CAPTION - 6), "white")
    picture.paste(Image.fromarray(look.strip).resize((width, top), Image.Resampling.BICUBIC))
    pen, step, floor = ImageDraw.Draw(picture), zoom * STEP, top + _BARS + 2
    font, small = ImageFont.load_default(14), ImageFont.load_default(10)
    for place, share in enumerate((1 - look.decoded.probabilities[:, 0]).clip(0, 1).tolist()):
        left, right = place * step, place * step + max(step - 2, 0)
        pen.rectangle((left, floor - _BARS, right, floor), _BLANK)
        pen.rectangle((left, floor - _BARS * share, right, floor), _OTHER)
    for each in look.decoded.characters:
        middle, label = (each.step + 0.5) * step, "gap" if each.label == SPACE else each.label
        is_plain = len(label) == 1 and label.isascii()
        pen.text((middle, floor + 3), _spell(label), "black", font if is_plain else small, "ma")
        for rival, _ in each.rivals[:1]:
            pen.text((middle, floor + _CAPTION), _spell(rival), _OTHER, small, "ma")
    return picture


def _spell(text: str) -> str:
    """The built-in font has ASCII alone."""
    return "".join(each if each.isascii() else f"<{ord(each):X}>" for each in text)
