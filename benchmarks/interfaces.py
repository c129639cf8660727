"""Each feature through the command line, Python and a flow, on small and large inputs."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.generated import (
    ALPHANUMERIC,
    JAPANESE_FONT,
    LATIN_FONT,
    THUMBNAIL,
    crop_folder,
    kanji,
    letter_folder,
    scene_folder,
)
from benchmarks.harness import Bench
from benchmarks.processes import Measured, measure
from benchmarks.runs import fresh_flow, warm_glyphparts
from benchmarks.table import Table
from benchmarks.workloads import (
    MANY_CLASSES,
    MANY_CROPS,
    MANY_FONTS,
    MANY_SCENES,
    evaluate_folder,
    read_folder,
    run_on_classes,
    run_on_fonts,
)
from glyphparts.synthesis.scenes.settings import SceneSettings

_FEW_CLASSES = 10
_HUGE = SceneSettings("scattered", 8660, 5774, 160, 80, 300)
_SHEET = SceneSettings("sheet", 1600, 1066, 77)

Row = tuple[Measured | None, Measured | None, Measured]


def table(bench: Bench) -> Table:
    result = Table(
        "Seconds and peak MB of a whole process on all cores, start-up included. The flow for "
        "`teach` is `run`, and for the others `evaluate`, in a new workspace with a private "
        "server; they also score the answers and write a report. The two longest cases go through "
        "the flow alone, as `teach` chains the same stages. Python's `classify` and `spot` return "
        "all their results as one list. Their model is the bundled one unless classes are named.",
        ["Feature", "Input", "Command line, s", "MB", "Python, s", "MB", "Flow, s", "MB"],
    )
    for (feature, name), work in _cases(bench).items():
        with result.optional():
            pairs = [(_seconds(d), d.peak_megabytes) if d else (None, None) for d in work()]
            result.add(f"`{feature}`", name, *(cell for pair in pairs for cell in pair))
    return result


def _seconds(done: Measured) -> str:
    return f"{done.seconds:.{2 if done.seconds < 10 else 1}f}"


def _cases(bench: Bench) -> dict[tuple[str, str], Callable[[], Row]]:
    def teach_few_classes() -> Row:
        direct = _teach(bench, JAPANESE_FONT, kanji(bench, _FEW_CLASSES))
        return *direct, run_on_classes(bench, _FEW_CLASSES).process

    def teach_one_font() -> Row:
        flow = fresh_flow(bench, "run", "--fonts", bench.font(LATIN_FONT), "--split", "none")
        return *_teach(bench, LATIN_FONT, ALPHANUMERIC), flow.process

    def large_model() -> Path:
        return Path(run_on_classes(bench, MANY_CLASSES).summary["model"])

    classify, spot = partial(_read, bench, "classify"), partial(_read, bench, "spot")
    huge = f"{_HUGE.width * _HUGE.height / 1e6:.0f} megapixels"
    classes, small = f"{MANY_CLASSES:,} classes", f"{THUMBNAIL.width} x {THUMBNAIL.height}"
    return {
        ("teach", "1 font"): teach_one_font,
        ("teach", f"{MANY_FONTS:,} fonts"): lambda: (
            (None, None, run_on_fonts(bench, MANY_FONTS).process)
        ),
        ("teach", f"{_FEW_CLASSES} classes"): teach_few_classes,
        ("teach", classes): lambda: (None, None, run_on_classes(bench, MANY_CLASSES).process),
        ("classify", "1 crop"): lambda: classify(crop_folder(bench, 1)),
        ("classify", f"{MANY_CROPS:,} crops"): lambda: classify(crop_folder(bench, MANY_CROPS)),
        ("classify", huge): lambda: classify(letter_folder(bench, _HUGE.width, _HUGE.height)),
        ("classify", f"{MANY_CROPS // 100:,} crops, {classes}"): lambda: classify(
            crop_folder(bench, MANY_CROPS // 100), large_model()
        ),
        ("spot", f"1 thumbnail of {small}"): lambda: spot(scene_folder(bench, THUMBNAIL, 1)),
        ("spot", f"{MANY_SCENES:,} thumbnails"): lambda: spot(
            scene_folder(bench, THUMBNAIL, MANY_SCENES)
        ),
        ("spot", huge): lambda: spot(scene_folder(bench, _HUGE, 1)),
        ("spot", f"{_SHEET.count} kanji, {classes}"): lambda: spot(
            scene_folder(bench, _SHEET, 1, JAPANESE_FONT, kanji(bench, _SHEET.count)), large_model()
        ),
    }


def _teach(bench: Bench, font_name: str, labels: str) -> tuple[Measured, Measured]:
    font, out = str(bench.font(font_name)), str(bench.new_folder() / "taught.model")
    return (
        warm_glyphparts(bench, "teach", font, "--chars", labels, "--out", out),
        _call_in_python(f"teach({font!r}, chars={labels!r}, out={out!r})"),
    )


def _read(bench: Bench, command: str, folder: Path, model: Path | None = None) -> Row:
    return (
        read_folder(bench, command, folder, model, None),
        _call_in_python(f"{command}({str(folder)!r}, {model and str(model)!r})"),
        evaluate_folder(bench, folder, model).process,
    )


def _call_in_python(call: str) -> Measured:
    return measure([sys.executable, "-c", f"import glyphparts; glyphparts.{call}"])
