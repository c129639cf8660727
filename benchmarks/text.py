"""`read` on real words and lines beside the peers, its speed, and scripts new to the network."""

import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image, ImageDraw, ImageFilter, ImageFont

import glyphparts
from benchmarks.harness import Bench, once
from benchmarks.models import model
from benchmarks.processes import cpu_clock
from benchmarks.table import Table
from benchmarks.teaching import some_icons
from glyphparts.baselines import rapidocr, tesseract
from glyphparts.glyph import Pixels
from glyphparts.inputs.images import read_image
from glyphparts.inputs.labels import read_transcribed_images
from glyphparts.inputs.text import normalised
from glyphparts.reports.line_scores import summarise_lines
from glyphparts.reports.metrics import fold

# Each set's model and measure
SETS = {
    "iiit5k": ("bundled", "loose"),
    "svtp": ("bundled", "loose"),
    "icdar2015": ("bundled", "loose"),
    "wires": ("bundled", "loose"),
    "meter-lines": ("seven-segment", "loose"),
    "pixel-game": ("pixel-game", "exact"),
    "greek": ("greek", "cer"),
}
WHOLE_IMAGES = ("screens", "meter-photos", "japanese-game")
_RUNES = "NotoSansRunic-Regular.ttf"
_NEW_SCRIPTS = {
    "The Elder Futhark": (_RUNES, "ᚠᚢᚦᚨᚱᚲᚷᚹᚺᚾᛁᛃᛇᛈᛉᛊᛏᛒᛖᛗᛚᛜᛞᛟ"),
    "Every rune, some of them nearly alike": (_RUNES, "U+16A0-U+16EA"),
    "Glagolitic": ("NotoSansGlagolitic-Regular.ttf", "U+2C30-U+2C5E"),
    "Icons, which touch each other": ("FontAwesome.otf", ""),
}
_LINES = 400


def loosened(text: str) -> str:
    """Its letters and digits, with case and the two kinds of kana folded."""
    kept = filter(str.isalnum, fold(unicodedata.normalize("NFKC", text)))
    return "".join(chr(ord(each) - 0x60) if "ァ" <= each <= "ヶ" else each for each in kept)


def score(truth: Sequence[str], answers: Sequence[str], measure: str) -> float:
    pairs = list(zip(truth, answers, strict=True))
    if measure == "contained":
        found = [any(loosened(a) in loosened(x) for x in b.split("\n")) for a, b in pairs]
        return 100 * float(np.mean(found))
    if measure == "lines":
        found = [
            f" {normalised(x)} " in f" {normalised(b)} " for a, b in pairs for x in a.split("\n")
        ]
        return 100 * float(np.mean(found))
    form = loosened if measure.startswith("loose") else normalised
    table = pd.DataFrame({"label": list(map(form, truth)), "answer": list(map(form, answers))})
    table["exact"] = table["label"] == table["answer"]
    return summarise_lines(table)["cer" if measure.endswith("cer") else "exact"]


@once
def read_set(bench: Bench, name: str, taught: str) -> tuple[list[Any], float]:
    """The results of `read`, or of `spot` for whole images, and their CPU seconds."""
    kind = glyphparts.Spotter if name in WHOLE_IMAGES else glyphparts.LineReader
    reader, (_, images, _) = kind(model(bench, taught), workers=1), load_set(bench, name)
    reader(images[:2])  # loads the kernels
    with cpu_clock() as clock:
        results = list(reader.stream(images))
    return results, clock[0]


def both_scores(truth: Sequence[str], answers: Sequence[str], measure: str) -> str:
    """On all of a set, and in brackets on its odd-numbered images."""
    return (
        f"{score(truth, answers, measure):.1f} ({score(truth[1::2], answers[1::2], measure):.1f})"
    )


def scores(bench: Bench, name: str, taught: str, measure: str) -> str:
    answers = [each.text or "" for each in read_set(bench, name, taught)[0]]
    return both_scores(load_set(bench, name)[2], answers, measure)


@once
def load_set(bench: Bench, name: str) -> tuple[list[Path], list[Pixels], list[str]]:
    rows = read_transcribed_images(bench.path("text", name, "labels.csv"))
    paths = [row.path for row in rows]
    return paths, list(map(read_image, paths)), [row.label for row in rows]


def _alphabet(truth: Sequence[str]) -> list[str]:
    return sorted(set("".join(truth)) - {" "})


@once
def ask_ppocr(bench: Bench, name: str) -> rapidocr.RapidRun:
    paths, _, truth = load_set(bench, name)
    return rapidocr.run("lines", paths, [*_alphabet(truth), " "])


def rate_table(bench: Bench) -> Table:
    table = Table(
        "`loose` is the per cent of texts whose letters and digits are right, with case folded, "
        "`exact` the per cent that are wholly right, and `cer` the character error rate, for which "
        "lower is better. PP-OCR is limited to each set's characters, and the others are not. "
        "Settings were chosen on the even-numbered images, so the odd-numbered are in brackets.",
        ["Set", "Images", "Model", "Measure", "glyphparts", "PP-OCR", "Tesseract"],
    )
    for name, (taught, measure) in SETS.items():
        with table.optional():
            _, images, truth = load_set(bench, name)
            peers: list[str | None] = [None, None]
            with table.optional():
                answers = [each["text"] for each in ask_ppocr(bench, name).records]
                peers[0] = both_scores(truth, answers, measure)
            with table.optional():
                found = tesseract.read(images, _alphabet(truth))
                peers[1] = both_scores(truth, [each.label or "" for each in found], measure)
            table.add(
                name, len(images), taught, measure, scores(bench, name, taught, measure), *peers
            )
    return table


def speed_table(bench: Bench) -> Table:
    table = Table(
        "Lines for each CPU second on one core, from images in memory. PP-OCR's recogniser gets "
        "each image at its own width, which is quicker than RapidOCR's padding.",
        ["Set", "glyphparts", "PP-OCR", "glyphparts is faster by"],
    )
    for name, (taught, _) in SETS.items():
        with table.optional():
            _, images, _ = load_set(bench, name)
            own = read_set(bench, name, taught)[1]
            peer = ask_ppocr(bench, name).cpu_seconds
            table.add(name, round(len(images) / own), round(len(images) / peer), peer / own)
    return table


def draw_line(font_path: Path, text: str, rng: np.random.Generator) -> Image.Image:
    """By Pillow, so that neither the renderer nor the noise is the one used in teaching."""
    em = int(rng.integers(20, 49))
    font = ImageFont.truetype(font_path, em)
    left, top, right, bottom = map(int, font.getbbox(text))
    before, above, after, below = rng.integers(1, em // 3, 4).tolist()
    ink = Image.new("L", (right - left + before + after, bottom - top + above + below))
    ImageDraw.Draw(ink).text((before - left, above - top), text, 255, font)
    cover = np.asarray(ink.filter(ImageFilter.GaussianBlur(em * rng.uniform(0, 0.02)))) / 255
    paper, pen = rng.permutation([rng.uniform(0, 80), rng.uniform(175, 255)])
    noisy = paper + (pen - paper) * cover + rng.normal(0, rng.uniform(0, 8), cover.shape)
    return Image.fromarray(noisy.clip(0, 255).astype(np.uint8))


def score_drawn(
    taught: Any, font: Path, truth: Sequence[str], rng: np.random.Generator
) -> tuple[float, float]:
    """The exact lines and the character error rate, on some texts drawn in a font."""
    images = [draw_line(font, text, rng) for text in truth]
    read = [each.text or "" for each in glyphparts.LineReader(taught).stream(images)]
    return score(truth, read, "exact"), score(truth, read, "cer")


def new_script_table(bench: Bench) -> Table:
    table = Table(
        f"{_LINES} lines of one to three random words in a script that pretraining never saw, "
        "taught from one font. Pillow draws them at 20 to 48 pixels an em, blurred and noisy.",
        ["Script", "Classes", "Exact", "Character error rate"],
    )
    for name, (file, characters) in _NEW_SCRIPTS.items():
        with table.optional():
            font, rng = bench.font(file), np.random.default_rng(0)
            taught = glyphparts.teach(
                font, chars=characters or some_icons(font), out=bench.scratch / "script.model"
            )
            labels = [each.label for each in taught.classes]
            truth = [
                " ".join("".join(rng.choice(labels, size)) for size in rng.integers(2, 7, words))
                for words in rng.integers(1, 4, _LINES)
            ]
            table.add(name, len(labels), *score_drawn(taught, font, truth, rng))
    return table
