"""How long teaching takes, and how well a taught font is read."""

import string
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont, ImageOps

from benchmarks.crops import CropSet, classify, crop_sets, per_cent
from benchmarks.harness import Bench
from benchmarks.models import RECIPES, model, teach
from benchmarks.processes import glyphparts
from benchmarks.table import Table
from glyphparts.fonts.render import read_faces, render_glyphs
from glyphparts.storage.model_file import read_model

_ICON_FONT = "FontAwesome.otf"
_ICONS = 50
_ALPHANUMERIC = string.ascii_letters + string.digits
_TAUGHT_FONTS = {
    "DejaVuSans.ttf": _ALPHANUMERIC,
    "DSEG7Classic-Regular.ttf": string.digits,
    "edundot.ttf": string.ascii_uppercase + string.digits,
    _ICON_FONT: "",
}
_SAMPLES = 1000


def time_table(bench: Bench) -> Table:
    table = Table(
        "`glyphparts teach` as a whole process on all cores, with compiled kernels cached.",
        ["Taught", "Classes", "Seconds", "CPU seconds", "Peak MB", "Model MB"],
    )
    for name in RECIPES:
        with table.optional():
            done, path = teach(bench, name), model(bench, name)
            costs = done.seconds, done.cpu_seconds, done.peak_megabytes
            table.add(name, len(read_model(path).classes), *costs, path.stat().st_size / 1e6)
    return table


def some_icons(font: Path) -> str:
    """Some of a font's icons, evenly spread over it."""
    face = read_faces(font)[0]
    labels = [glyph.label for glyph in render_glyphs(face, face.coverage)[0]]
    return "".join(labels[:: max(1, len(labels) // _ICONS)][:_ICONS])


def _degraded(font: ImageFont.FreeTypeFont, label: str, rng: np.random.Generator) -> Image.Image:
    """Drawn by FreeType, so that neither the renderer nor the noise is the one used in teaching."""
    canvas = Image.new("L", (3 * int(font.size),) * 2)
    ImageDraw.Draw(canvas).text((font.size, 2 * font.size), label, 255, font, "ls")
    ink = canvas.crop(canvas.getbbox())
    ink = ImageOps.expand(ink, round(max(ink.size) * rng.uniform(0.05, 0.3)))
    side = round(np.exp(rng.uniform(np.log(24), np.log(200))))
    ink = ImageOps.contain(ink, (side, side), Image.Resampling.BOX)
    cover = np.asarray(ink.filter(ImageFilter.GaussianBlur(side * rng.uniform(0.005, 0.025)))) / 255
    paper, pen = rng.permutation([rng.uniform(0, 80), rng.uniform(175, 255)])
    noisy = paper + (pen - paper) * cover + rng.normal(0, rng.uniform(2, 12), cover.shape)
    return Image.fromarray(noisy.clip(0, 255).astype(np.uint8))


def _degraded_set(bench: Bench, font_path: Path, labels: Sequence[str]) -> CropSet:
    folder = bench.scratch / f"{font_path.stem}-crops"
    folder.mkdir(exist_ok=True)
    font, rng = ImageFont.truetype(font_path, 240), np.random.default_rng(0)
    truth = [labels[number % len(labels)] for number in range(_SAMPLES)]
    paths = [folder / f"{number:04}.png" for number in range(_SAMPLES)]
    for path, label in zip(paths, truth, strict=True):
        _degraded(font, label, rng).save(path)
    return CropSet(font_path.stem, paths, truth)


def taught_font_table(bench: Bench) -> Table:
    table = Table(
        f"Per cent right on {_SAMPLES:,} blurred, noisy crops of 24 to 200 pixels, with case "
        "folded. Of characters that the font draws identically, one is asked. The last column "
        "leaves out I and l, which a sans-serif font draws as bars of nearly one shape.",
        ["Font", "Classes", "Right", "Without I and l"],
    )
    out = bench.scratch / "taught-font.model"
    for name, characters in _TAUGHT_FONTS.items():
        with table.optional():
            font = bench.font(name)
            glyphparts("teach", font, "--chars", characters or some_icons(font), "--out", out)
            labels = [each.label for each in read_model(out).classes]
            crops = _degraded_set(bench, font, labels)
            right, _ = classify(crops, out, limited=False)
            distinct = [label not in ("I", "l") for label in crops.truth]
            table.add(name, len(labels), per_cent(right), per_cent(np.compress(distinct, right)))
    return table


def extension_table(bench: Bench) -> Table:
    table = Table(
        f"Per cent right before and after `teach --base` adds {_ICONS} icons to the bundled model, "
        "with every class allowed.",
        ["Set", "Before", "After"],
    )
    font, base, out = bench.font(_ICON_FONT), model(bench, "bundled"), bench.scratch / "more.model"
    icons = some_icons(font)
    glyphparts("teach", font, "--chars", icons, "--base", base, "--out", out)
    for crops in crop_sets(bench):
        if crops.is_latin:
            rates = (per_cent(classify(crops, each, limited=False)[0]) for each in (base, out))
            table.add(crops.name, *rates)
    right, _ = classify(_degraded_set(bench, font, icons), out, limited=False)
    table.add("the icons, blurred and noisy", None, per_cent(right))
    return table
