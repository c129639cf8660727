"""Tesseract on characters and lines: dark on white, in the language of the allowed labels."""

import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from glyphparts.baselines.program import PeerAnswer, PeerError, run_program, saved_crops
from glyphparts.fonts.scripts import script_of
from glyphparts.glyph import Pixels
from glyphparts.lines.strip import resize, to_grey

_NAME = "Tesseract"
_HEIGHT = 32  # of the ink, in pixels
_MARGIN = 10
_RAW_LINE = "13"  # this page segmentation mode reads more characters than 10, "single character"
_ONE_LINE = "7"
_LINE_HEIGHT = 48
_LANGUAGES = {
    "kanji": "jpn",
    "hiragana": "jpn",
    "katakana": "jpn",
    "greek": "grc",
    "cyrillic": "rus",
}


def version() -> str:
    return run_program(_NAME, ["tesseract", "--version"]).split()[1]


def identify(labels: Sequence[str]) -> str:
    """The language's data is installed apart from the program, and comes in several qualities."""
    data = _language_data(labels)  # Tesseract 4 does not say in which folder
    return f"{version()} {zlib.crc32(data.read_bytes()) if data.is_absolute() else ''}"


def _language_data(labels: Sequence[str]) -> Path:
    language = next((_LANGUAGES[s] for s in map(script_of, labels) if s in _LANGUAGES), "eng")
    heading, *installed = run_program(_NAME, ["tesseract", "--list-langs"]).splitlines()
    if language not in installed:
        raise PeerError(f"Tesseract's language {language!r} is not installed")
    return Path(*heading.split('"')[1:2], f"{language}.traineddata")


def classify(images: Sequence[Pixels], labels: Sequence[str]) -> list[PeerAnswer]:
    table = _run(map(binarise, images), labels, _RAW_LINE) if len(images) else ""
    return parse_answers(table, len(images))


def read(images: Sequence[Pixels], labels: Sequence[str]) -> list[PeerAnswer]:
    table = _run(map(_on_white, images), labels, _ONE_LINE) if len(images) else ""
    return [
        PeerAnswer(" ".join(text for text, _ in words), min((c for _, c in words), default=0.0))
        for words in _words_by_page(table, len(images))
    ]


def _run(images: Iterable[Pixels], labels: Sequence[str], mode: str) -> str:
    language = _language_data(labels).stem
    settings = {
        # A whitelist costs a line its spaces.
        "tessedit_char_whitelist": "" if mode == _ONE_LINE else "".join(labels),
        "tessedit_do_invert": 0,  # the polarity is settled, and a second try doubles the time
        "tessedit_create_tsv": 1,
    }
    command = ["tesseract", "stdin", "stdout", "-l", language, "--psm", mode]
    command += [part for key, value in settings.items() for part in ("-c", f"{key}={value}")]
    with saved_crops(images) as paths:
        return run_program(_NAME, command, "".join(f"{path}\n" for path in paths))


def parse_answers(table: str, count: int) -> list[PeerAnswer]:
    """The first character on each page of Tesseract's TSV."""
    return [
        PeerAnswer(words[0][0][0], words[0][1]) if words else PeerAnswer(None, 0.0)
        for words in _words_by_page(table, count)
    ]


def _words_by_page(table: str, count: int) -> list[list[tuple[str, float]]]:
    pages: list[list[tuple[str, float]]] = [[] for _ in range(count)]
    for row in table.splitlines()[1:]:
        _, page, *_, confidence, text = row.split("\t")
        if text.strip():
            pages[int(page) - 1].append((text.strip(), float(confidence) / 100))
    return pages


def _on_white(pixels: Pixels) -> Pixels:
    grey = to_grey(pixels)
    grey = 255 - grey if grey.mean() > np.median(grey) else grey  # ink is the rarer level
    height = max(len(grey), _LINE_HEIGHT)
    sized = resize(grey, round(grey.shape[1] * height / len(grey)), height)
    return np.pad(sized, _MARGIN, constant_values=np.median(sized))


def binarise(pixels: Pixels) -> Pixels:
    import cv2

    grey = pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    level, ink = cv2.threshold(grey, 0, 255, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)
    light_ink = np.concatenate([ink[0], ink[-1], ink[:, 0], ink[:, -1]]).mean() > 127
    x, y, width, height = cv2.boundingRect(cv2.bitwise_not(ink) if light_ink else ink)
    if height:
        grey = grey[y : y + height, x : x + width]
    scale = _HEIGHT / max(grey.shape[0], grey.shape[1] / 2)
    size = [max(1, round(side * scale)) for side in grey.shape[::-1]]
    sized = cv2.resize(grey, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
    paper = (sized > level) != light_ink
    return np.pad(paper, _MARGIN, constant_values=True).astype(np.uint8) * np.uint8(255)
