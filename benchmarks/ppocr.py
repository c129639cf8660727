"""Models on PP-OCR's network, beside PP-OCR itself and our own network."""

import numpy as np

import glyphparts
from benchmarks.harness import Bench
from benchmarks.models import model
from benchmarks.pages import ask_rapidocr
from benchmarks.scenes import scene_sets
from benchmarks.table import Table
from benchmarks.teaching import some_icons
from benchmarks.text import (
    WHOLE_IMAGES,
    ask_ppocr,
    both_scores,
    draw_line,
    load_set,
    read_set,
    score,
    scores,
)

_READY = "PP-OCR's ASCII"
_TRIALS = (
    *((name, "bundled", _READY, "loose") for name in ("iiit5k", "svtp", "icdar2015", "wires")),
    ("iiit5k", "one font's ASCII", "PP-OCR, one font's ASCII", "loose"),
    ("meter-lines", "fonts and meter-lines", "PP-OCR, fonts and meter-lines", "loose"),
    ("greek", "fonts and greek", "PP-OCR, fonts and greek", "cer"),
    ("meter-photos", "fonts and meter-photos", "PP-OCR, fonts and meter-photos", "contained"),
    ("screens", "bundled", _READY, "lines"),
)


def table(bench: Bench) -> Table:
    result = Table(
        "Figures in brackets are for the odd-numbered images. On lines, PP-OCR is limited to "
        "each set's characters and the others are not; on whole images it is RapidOCR. Time is "
        "that of `--network ppocr`, over PP-OCR's own.",
        ["Set", "Model", "Measure", "Our network", "`--network ppocr`", "PP-OCR itself", "Time"],
    )
    for name, ours, taught, measure in _TRIALS:
        with result.optional():
            peer = (ask_rapidocr if name in WHOLE_IMAGES else ask_ppocr)(bench, name)
            theirs = both_scores(
                load_set(bench, name)[2], [x["text"] for x in peer.records], measure
            )
            both = (scores(bench, name, x, measure) for x in (ours, taught))
            time = f"{read_set(bench, name, taught)[1] / peer.cpu_seconds:.2f}"
            result.add(name, taught, measure, *both, theirs, time)
    with result.optional():
        for photos in (each for each in scene_sets(bench) if each.name == "photos"):
            records = [
                x.record() for x in glyphparts.Spotter(model(bench, _READY)).stream(photos.paths)
            ]
            whole, odd = photos.score(records), photos.score(records, slice(1, None, 2))
            for key in ("f1", "corner_error"):
                result.add("photos", _READY, key, None, f"{whole[key]} ({odd[key]})", None, None)
    with result.optional():
        _add_icons(bench, result)
    return result


def _add_icons(bench: Bench, result: Table) -> None:
    font, rng = bench.font("FontAwesome.otf"), np.random.default_rng(0)
    icons, out = some_icons(font), bench.scratch / "icons.model"
    taught = glyphparts.teach(font, chars=icons, base=model(bench, _READY), out=out)
    labels = [each.label for each in taught.classes if each.label in icons]
    lines = ["".join(rng.choice(labels, size)) for size in rng.integers(2, 7, 200)]
    _, words, truth = load_set(bench, "iiit5k")
    reader = glyphparts.LineReader(out)
    for name, texts, images, measure in (
        ("iiit5k", truth, words, "loose"),
        ("lines of icons", lines, [np.asarray(draw_line(font, x, rng)) for x in lines], "exact"),
    ):
        rate = score(texts, [each.text or "" for each in reader.stream(images)], measure)
        result.add(name, f"{_READY} and {len(labels)} icons", measure, None, rate, None, None)
