"""Work that the tables of interfaces and of growth share, so that the long runs are made once."""

from pathlib import Path

from benchmarks.generated import JAPANESE_FONT, font_folder, kanji
from benchmarks.harness import Bench, once
from benchmarks.processes import Measured
from benchmarks.runs import FlowRun, fresh_flow, warm_glyphparts

MANY_FONTS = 2000
MANY_CLASSES = 7000
MANY_CROPS = 100_000
MANY_LINES = 10_000
MANY_SCENES = 500


@once
def run_on_fonts(bench: Bench, count: int) -> FlowRun:
    return fresh_flow(bench, "run", "--fonts", font_folder(bench, count))


@once
def run_on_classes(bench: Bench, count: int) -> FlowRun:
    data = ["--fonts", bench.font(JAPANESE_FONT), "--chars", kanji(bench, count)]
    return fresh_flow(bench, "run", *data, "--split", "none", "--method", "words")


@once
def evaluate_folder(bench: Bench, folder: Path, model: Path | None, *kind: str) -> FlowRun:
    listing = next(path for path in folder.iterdir() if path.stem in ("labels", "truth"))
    return fresh_flow(bench, "evaluate", *kind, listing, *_model_option(model))


@once
def read_folder(
    bench: Bench, command: str, folder: Path, model: Path | None, workers: int | None
) -> Measured:
    options = [*_model_option(model), *(["--workers", workers] if workers else [])]
    return warm_glyphparts(bench, command, folder, *options, "--format", "jsonl")


def _model_option(model: Path | None) -> list[object]:
    return ["--model", model] if model else []
