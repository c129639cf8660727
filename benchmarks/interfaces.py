"""Each feature through each way in, on small and large inputs."""

import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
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
    line_folder,
    scene_folder,
)
from benchmarks.harness import Bench
from benchmarks.processes import CommandFailed, Measured, measure
from benchmarks.runs import fresh_flow, warm_glyphparts
from benchmarks.table import Table
from benchmarks.workloads import (
    MANY_CLASSES,
    MANY_CROPS,
    MANY_FONTS,
    MANY_LINES,
    MANY_SCENES,
    evaluate_folder,
    read_folder,
    run_on_classes,
    run_on_fonts,
)
from glyphparts.synthesis.scenes.settings import SceneSettings
from tests.served import Client, serving

_FEW_CLASSES = 10
_HUGE = SceneSettings("scattered", 8660, 5774, 160, 80, 300)
_SHEET = SceneSettings("sheet", 1600, 1066, 77)

_LONG_LINE, _CLIENTS = 800, 4

Row = tuple[Measured | None, Measured | None, Measured, float | None]


def table(bench: Bench) -> Table:
    result = Table(
        "Seconds and peak MB of a whole process on all cores, start-up included. The flow for "
        "`teach` is `run`, and for the others `evaluate`, in a new workspace with a private "
        "server; they also score the answers and write a report. The two longest cases go through "
        "the flow alone, as `teach` chains the same stages. Python returns all results as one "
        "list. The model is the bundled one unless classes are named. The service is already "
        f"running, and {_CLIENTS} clients on the same cores send it one file a request.",
        [
            *("Feature", "Input", "Command line, s", "MB", "Python, s", "MB", "Flow, s", "MB"),
            "Service, s",
        ],
    )
    for (feature, name), work in _cases(bench).items():
        with result.optional():
            *whole, served = work()
            pairs = [(_seconds(d.seconds), d.peak_megabytes) if d else (None, None) for d in whole]
            cells = (cell for pair in pairs for cell in pair)
            result.add(f"`{feature}`", name, *cells, served and _seconds(served))
    return result


def _seconds(seconds: float) -> str:
    return f"{seconds:.{2 if seconds < 10 else 1}f}"


def _cases(bench: Bench) -> dict[tuple[str, str], Callable[[], Row]]:
    def teach_few_classes() -> Row:
        direct = _teach(bench, JAPANESE_FONT, kanji(bench, _FEW_CLASSES))
        return *direct, run_on_classes(bench, _FEW_CLASSES).process, None

    def teach_one_font() -> Row:
        flow = fresh_flow(bench, "run", "--fonts", bench.font(LATIN_FONT), "--split", "none")
        return *_teach(bench, LATIN_FONT, ALPHANUMERIC), flow.process, None

    def large_model() -> Path:
        return Path(run_on_classes(bench, MANY_CLASSES).summary["model"])

    classify, read, spot = (partial(_read, bench, each) for each in ("classify", "read", "spot"))
    huge = f"{_HUGE.width * _HUGE.height / 1e6:.0f} megapixels"
    classes, small = f"{MANY_CLASSES:,} classes", f"{THUMBNAIL.width} x {THUMBNAIL.height}"
    return {
        ("teach", "1 font"): teach_one_font,
        ("teach", f"{MANY_FONTS:,} fonts"): lambda: (
            (None, None, run_on_fonts(bench, MANY_FONTS).process, None)
        ),
        ("teach", f"{_FEW_CLASSES} classes"): teach_few_classes,
        ("teach", classes): lambda: (None, None, run_on_classes(bench, MANY_CLASSES).process, None),
        ("classify", "1 crop"): lambda: classify(crop_folder(bench, 1)),
        ("classify", f"{MANY_CROPS:,} crops"): lambda: classify(crop_folder(bench, MANY_CROPS)),
        ("classify", huge): lambda: classify(letter_folder(bench, _HUGE.width, _HUGE.height)),
        ("classify", f"{MANY_CROPS // 100:,} crops, {classes}"): lambda: classify(
            crop_folder(bench, MANY_CROPS // 100), large_model()
        ),
        ("read", "1 line"): lambda: read(line_folder(bench, 1, 12)),
        ("read", f"{MANY_LINES:,} lines"): lambda: read(line_folder(bench, MANY_LINES, 12)),
        ("read", f"1 line of {_LONG_LINE} characters"): lambda: read(
            line_folder(bench, 1, _LONG_LINE)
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
        evaluate_folder(bench, folder, model, *["--lines"] * (command == "read")).process,
        _serve(command, folder, model),
    )


def _serve(command: str, folder: Path, model: Path | None) -> float | None:
    bodies = sorted(x for x in folder.iterdir() if x.stem not in ("labels", "truth"))
    if len(bodies) > MANY_LINES:
        return None
    with serving(*(["--model", model] if model else [])) as address:

        def send(paths: list[Path]) -> None:
            ask = Client(address)
            if any(ask(f"/{command}", each.read_bytes())[0] != 200 for each in paths):
                raise CommandFailed(f"the service refused a file of {folder}")

        send(bodies[:1])
        started = time.perf_counter()
        with ThreadPoolExecutor(_CLIENTS) as pool:
            list(pool.map(send, (bodies[i::_CLIENTS] for i in range(_CLIENTS))))
        return time.perf_counter() - started


def _call_in_python(call: str) -> Measured:
    return measure([sys.executable, "-c", f"import glyphparts; glyphparts.{call}"])
