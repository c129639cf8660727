"""`spot` on screens, meters and games, and on a full page, noise and halftone."""

import string
from collections import Counter

import numpy as np
from PIL import Image, ImageDraw, ImageFont

import glyphparts
from benchmarks.harness import Bench, once
from benchmarks.processes import cpu_clock
from benchmarks.table import Table
from benchmarks.text import both_scores, load_set, read_set, scores
from glyphparts.baselines import rapidocr

_TRIALS = (
    ("screens", "bundled", "lines"),
    ("screens", "screens", "lines"),
    ("meter-photos", "seven-segment", "contained"),
    ("japanese-game", "IPAGothic and IPAMincho", "loose_cer"),
)
_PAGE_CHARACTERS = 4600


@once
def ask_rapidocr(bench: Bench, name: str) -> rapidocr.RapidRun:
    return rapidocr.run("scenes", load_set(bench, name)[0])


def table(bench: Bench) -> Table:
    result = Table(
        "`lines` is the per cent of a screen's lines that the answer holds exactly, `contained` "
        "that of the readings which one line holds, and `loose_cer` the error rate of letters and "
        "digits. CPU time is for one image, and only RapidOCR's includes decoding it. Figures "
        "in brackets are for the odd-numbered images.",
        [
            "Set",
            "Model",
            "Measure",
            "glyphparts",
            "RapidOCR",
            "CPU s",
            "RapidOCR's",
        ],
    )
    for name, taught, measure in _TRIALS:
        with result.optional():
            truth, peer = load_set(bench, name)[2], ask_rapidocr(bench, name)
            theirs = both_scores(truth, [each["text"] for each in peer.records], measure)
            times = (
                f"{x / len(truth):.2f}"
                for x in (read_set(bench, name, taught)[1], peer.cpu_seconds)
            )
            result.add(name, taught, measure, scores(bench, name, taught, measure), theirs, *times)
    return result


def stress_table(bench: Bench) -> Table:
    result = Table(
        "The bundled model on one core, from images in memory. The page is this project's manual, "
        "set in 11-point Liberation Serif at 200 pixels an inch.",
        ["Image", "Megapixels", "Per cent of words right", "Characters found", "CPU s"],
    )
    page, words = _page(bench)
    rng, (y, x) = np.random.default_rng(0), np.indices((2600, 3900), np.float32)
    dots = np.cos((x + y) / 2) + np.cos((x - y) / 2) > np.sin(x / 150) + np.cos(y / 110)
    images = {
        "An A4 page": np.asarray(page),
        "Noise": rng.integers(256, size=(*x.shape, 3), dtype=np.uint8),
        "Halftone": dots * np.uint8(255),
    }
    spotter = glyphparts.Spotter(workers=1)
    spotter(page.crop((0, 0, 600, 400)))
    for name, image in images.items():
        with cpu_clock() as clock:
            (found,) = spotter.stream(image)
        right = 100 * (Counter(found.text.split()) & Counter(words)).total() / len(words)
        size = image.shape[0] * image.shape[1] / 1e6
        result.add(name, size, right if "page" in name else None, len(found.characters), clock[0])
    return result


def _page(bench: Bench) -> tuple[Image.Image, list[str]]:
    from benchmarks.__main__ import PAGE

    font = ImageFont.truetype(bench.font("LiberationSerif-Regular.ttf"), 30)
    prose = PAGE.with_name("methods.md").read_text(encoding="utf-8").split()
    words = [x for x in prose if set(x) <= set(string.ascii_letters + string.digits + ".,:()'-")]
    page, rows, shown = Image.new("L", (1654, 2339), 255), [""], list[str]()
    for word in (each for each in words if any(map(str.isalnum, each))):
        if sum(map(len, shown)) >= _PAGE_CHARACTERS:
            break
        rows += [""] * (font.getlength(f"{rows[-1]} {word}") > 1400)
        rows[-1] += f" {word}"
        shown.append(word)
    ImageDraw.Draw(page).multiline_text((120, 120), "\n".join(rows), 0, font, spacing=11)
    return page, shown
