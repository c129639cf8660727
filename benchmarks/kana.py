"""Why the second paper's method finds fewer kana here than there: one change at a time."""

import json
from dataclasses import replace
from unittest import mock

import cv2
import numpy as np

import glyphparts
from benchmarks.harness import Bench
from benchmarks.local_ransac import METHOD, SLANTS, sheets_at
from benchmarks.models import model
from benchmarks.scenes import SceneSet
from benchmarks.table import Table
from glyphparts.fonts.render import read_faces, render_glyphs
from glyphparts.glyph import Pixels
from glyphparts.inputs.images import read_image
from glyphparts.parts.sift import Sift
from glyphparts.spotting import local_ransac
from glyphparts.spotting.local_references import DESCRIBER, SECTION
from glyphparts.storage.model_file import read_model, write_model
from glyphparts.synthesis.scenes.truth import Marks

_KANA = 2  # of the first sheets
_BLUR = 2.0  # in pixels, about that of the sheets


def table(bench: Bench) -> Table:
    result = Table(
        "Recall in per cent.",
        ["Change", *(f"{x}, {slant}°" for slant in SLANTS for x in ("Hiragana", "Katakana"))],
    )
    sets = [sheets_at(bench, slant) for slant in SLANTS]
    sheets = [(each, place) for each in sets for place in range(_KANA)]
    photographs = [read_image(each.paths[place]) for each, place in sheets]
    redrawn = [
        _on_paper(bench, each.truth[place], image.shape)
        for (each, place), image in zip(sheets, photographs, strict=True)
    ]

    def row(title: str, images: list[Pixels], **settings: int) -> None:
        spotter = _spotter(bench, settings)
        result.add(title, *(_recall(spotter, x, *at) for x, at in zip(images, sheets, strict=True)))

    row("None", photographs)
    row("The query shrunk to 970 pixels", photographs, longest_side=970)
    row("The query shrunk to 2,184 pixels", photographs, longest_side=2184)
    for threshold in (0.02, 0.1):
        sift = Sift(upright=False, contrast_threshold=threshold)
        with mock.patch.object(local_ransac, "DESCRIBER", replace(DESCRIBER, extractor=sift)):
            row(f"SIFT's contrast threshold at {threshold}, not 0.04", photographs)
    row("Four matches for a box, not five", photographs, evaluated=1)
    row("The same characters on plain paper", redrawn)
    result.add("The paper", 71.8, 66.2, 63.4, 76.5)
    return result


def _spotter(bench: Bench, settings: dict[str, int]) -> glyphparts.Spotter:
    taught = read_model(model(bench, "IPAGothic for local-ransac"))
    section = dict(taught.sections[SECTION])
    changed = json.loads(section["settings"].tobytes()) | settings
    section["settings"] = np.frombuffer(json.dumps(changed).encode(), np.uint8)
    with (path := bench.scratch / "kana.model").open("wb") as file:
        write_model(replace(taught, sections={**taught.sections, SECTION: section}), file)
    return glyphparts.Spotter(path, method=METHOD)


def _recall(spotter: glyphparts.Spotter, image: Pixels, sheets: SceneSet, place: int) -> str:
    one = SceneSet(sheets.name, [sheets.paths[place]], [sheets.truth[place]])
    return str(one.score([each.record() for each in spotter.stream([image])])["recall"])


def _on_paper(bench: Bench, truth: Marks, shape: tuple[int, ...]) -> Pixels:
    """Each character where the sheet has it, black on white."""
    face = read_faces(bench.font("ipag.ttf"))[0]
    inks = {each.label: each.ink for each in render_glyphs(face, truth.labels, 256)[0]}
    ink = np.zeros(shape[:2], np.uint8)
    for label, quad in zip(truth.labels, truth.quads, strict=True):
        height, width = inks[label].shape
        box = np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32)
        pose = cv2.getPerspectiveTransform(box, quad)
        ink = np.maximum(ink, cv2.warpPerspective(inks[label], pose, ink.shape[::-1]))
    return np.asarray(255 - cv2.GaussianBlur(ink, (0, 0), _BLUR), np.uint8)
