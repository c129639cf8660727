"""Spotting at the ends of its range: tiny characters, crowded pages and huge photographs."""

from collections.abc import Sequence
from itertools import cycle, islice

import cv2
import numpy as np
from PIL import Image

from benchmarks.harness import Bench
from benchmarks.models import model
from benchmarks.runs import warm_glyphparts
from benchmarks.scenes import SceneSet
from benchmarks.table import Table
from glyphparts.fonts.render import read_faces, render_glyphs
from glyphparts.glyph import Pixels
from glyphparts.inputs.charsets import charset
from glyphparts.inputs.images import find_images, read_image
from glyphparts.synthesis.scenes.generate import generate_scene
from glyphparts.synthesis.scenes.settings import SceneSettings
from glyphparts.synthesis.scenes.truth import Marks

_SEED = 977
_TINY = SceneSettings("scattered", 4368, 2912, count=200, min_size=18, max_size=26)
# Each scene's settings, and what lies behind.
_SCENES = {
    "Characters of 16 to 24 pixels, on clutter": (_TINY, "generated"),
    "The same, on a photograph": (_TINY, "photograph"),
    "The same, on a mosaic of the four busiest photographs": (_TINY, "mosaic"),
    "A page of small characters": (SceneSettings("sheet", 1000, 750, 500, clutter=0), "generated"),
    "Four times the page": (SceneSettings("sheet", 2000, 1500, 2000, clutter=0), "generated"),
    "A photograph": (SceneSettings("scattered", 4368, 2912, 40, 80, 300), "photograph"),
    "Four times the photograph": (
        SceneSettings("scattered", 8736, 5824, 160, 80, 300),
        "photograph",
    ),
}


def table(bench: Bench) -> Table:
    result = Table(
        "`spot` as a whole process on one core, on one generated scene in IPAGothic a row.",
        ["Scene", "Megapixels", "Characters", "Recall", "Precision", "CPU s", "Peak MB"],
    )
    labels = charset("hiragana") + charset("katakana") + charset("joyo-kanji")
    glyphs, _ = render_glyphs(read_faces(bench.font("ipag.ttf"))[0], labels, 128)
    photographs = [read_image(each) for each in find_images([bench.path("backgrounds")])]
    backgrounds = {"generated": [], "photograph": photographs, "mosaic": [_mosaic(photographs)]}
    path = bench.scratch / "sized.jpg"
    options = ["--model", model(bench, "IPAGothic"), "--workers", 1, "--format", "jsonl"]
    for name, (settings, behind) in _SCENES.items():
        scene = generate_scene([glyphs], settings, _SEED, backgrounds[behind])
        Image.fromarray(scene.pixels).save(path, quality=92)
        done = warm_glyphparts(bench, "spot", path, *options)
        scores = SceneSet(name, [path], [Marks.from_record(scene.record(""))]).score(done.records)
        size = settings.width * settings.height / 1e6, len(scene.labels)
        costs = done.cpu_seconds, done.peak_megabytes
        result.add(name, *size, scores["recall"], scores["precision"], *costs)
    return result


def _mosaic(photographs: Sequence[Pixels]) -> Pixels:
    """Two by two of those with the most fine detail."""
    size = _TINY.width // 2, _TINY.height // 2
    busiest = sorted(photographs, key=_detail, reverse=True)
    four = (Image.fromarray(each).convert("RGB") for each in islice(cycle(busiest), 4))
    tiles = [np.asarray(each.resize(size)) for each in four]
    return np.vstack([np.hstack(tiles[:2]), np.hstack(tiles[2:])])


def _detail(photograph: Pixels) -> float:
    small = cv2.resize(photograph, (480, 320), interpolation=cv2.INTER_AREA)
    return float(cv2.Laplacian(small, cv2.CV_32F).std())
