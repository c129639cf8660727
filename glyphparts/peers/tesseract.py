"""Tesseract on single characters: binarised, dark on white, and limited to the allowed labels."""

import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from glyphparts.glyph import Pixels
from glyphparts.peers.program import PeerAnswer, PeerError, run_program, saved_crops

_NAME = "Tesseract"
_HEIGHT = 32  # of the ink, in pixels
_MARGIN = 10
_RAW_LINE = "13"  # this page segmentation mode reads more characters than 10, "single character"
_FIRST_JAPANESE = "\u3000"


def version() -> str:
    return run_program(_NAME, ["tesseract", "--version"]).split()[1]


def identify(labels: Sequence[str]) -> str:
    """The language's data is installed apart from the program, and comes in several qualities."""
    data = _language_data(labels)  # Tesseract 4 does not say in which folder
    return f"{version()} {zlib.crc32(data.read_bytes()) if data.is_absolute() else ''}"


def _language_data(labels: Sequence[str]) -> Path:
    language = "jpn" if max(labels) >= _FIRST_JAPANESE else "eng"
    heading, *installed = run_program(_NAME, ["tesseract", "--list-langs"]).splitlines()
    if language not in installed:
        raise PeerError(f"Tesseract's language {language!r} is not installed")
    return Path(*heading.split('"')[1:2], f"{language}.traineddata")


def classify(images: Sequence[Pixels], labels: Sequence[str]) -> list[PeerAnswer]:
    if not len(images):
        return []
    language = _language_data(labels).stem
    settings = {
        "tessedit_char_whitelist": "".join(labels),
        "tessedit_do_invert": 0,  # the polarity is settled, and a second try doubles the time
        "tessedit_create_tsv": 1,
    }
    command = ["tesseract", "stdin", "stdout", "-l", language, "--psm", _RAW_LINE]
    command += [part for key, value in settings.items() for part in ("-c", f"{key}={value}")]
    with saved_crops(map(binarise, images)) as paths:
        table = run_program(_NAME, command, "".join(f"{path}\n" for path in paths))
    return parse_answers(table, len(images))


def parse_answers(table: str, count: int) -> list[PeerAnswer]:
    """The first character on each page of Tesseract's TSV."""
    answers: dict[int, PeerAnswer] = {}
    for row in table.splitlines()[1:]:
        _, page, *_, confidence, text = row.split("\t")
        if text.strip():
            answers.setdefault(int(page) - 1, PeerAnswer(text.strip()[0], float(confidence) / 100))
    return [answers.get(page, PeerAnswer(None, 0.0)) for page in range(count)]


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
