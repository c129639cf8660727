"""Crops a second, beside the peers."""

from pathlib import Path

import glyphparts as library
from benchmarks.generated import crop_folder
from benchmarks.harness import Bench
from benchmarks.processes import Measured, cpu_clock, glyphparts
from benchmarks.table import Table
from glyphparts.baselines import rapidocr, tesseract
from glyphparts.inputs.charsets import charset
from glyphparts.inputs.images import read_image
from glyphparts.inputs.labels import read_labelled_images

_FILES = 10_000


def _classify_folder(folder: Path) -> Measured:
    return glyphparts("classify", folder, "--charset", "latin", "--workers", 1, "--format", "jsonl")


def table(bench: Bench) -> Table:
    result = Table(
        f"Crops for each CPU second on one core, over {_FILES:,} crops of the Latin sets. A whole "
        "process includes start-up and decoding. Tesseract has no figure in memory.",
        [
            "Engine",
            "In memory",
            "glyphparts is faster by",
            "Whole process",
            "glyphparts is faster by",
        ],
    )
    folder, letters = crop_folder(bench, _FILES), list(charset("latin"))
    paths = [each.path for each in read_labelled_images(folder)]
    images = [read_image(path) for path in paths]
    library.classify(images[:100], charset="latin", workers=1)  # which compiles and loads kernels
    _classify_folder(crop_folder(bench, 100))
    with cpu_clock() as clock:
        library.classify(images, charset="latin", workers=1)
    in_memory, whole = clock[0], _classify_folder(folder).cpu_seconds
    result.add("glyphparts", round(_FILES / in_memory), None, round(_FILES / whole), None)
    with result.optional():
        with cpu_clock() as clock:
            seconds = rapidocr.run("crops", paths, letters).cpu_seconds
        memory_cells = round(_FILES / seconds), seconds / in_memory
        result.add("PP-OCR", *memory_cells, round(_FILES / clock[0]), clock[0] / whole)
    with result.optional():
        with cpu_clock() as clock:
            tesseract.classify([read_image(path) for path in paths], letters)
        result.add("Tesseract", None, None, round(_FILES / clock[0]), clock[0] / whole)
    return result
