"""Crops a second, start-up, and growth with the number of images."""

import os
import shutil
from collections.abc import Callable
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image, ImageDraw, ImageFont

import glyphparts as library
from benchmarks.crops import crop_sets
from benchmarks.harness import Bench, Measured, NotRun, Table, cpu_clock, glyphparts, measure
from glyphparts.inputs.charsets import charset
from glyphparts.inputs.images import read_image
from glyphparts.peers import rapidocr, tesseract

_FILES = 10_000
_REPEATS = 5


def _crop_folder(bench: Bench, count: int) -> Path:
    """A folder of `count` files, drawn evenly from the Latin sets and repeated as needed."""
    folder = bench.scratch / f"{count}-crops"
    sets = [each.paths for each in crop_sets(bench) if each.is_latin]
    if not sets:
        raise NotRun("--data has no set of Latin crops")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    mixed = (path for group in zip(*map(cycle, sets), strict=False) for path in group)
    for number, path in enumerate(islice(mixed, count)):
        (folder / f"{number:06}{path.suffix}").symlink_to(path)
    return folder


def _classify_folder(folder: Path) -> Measured:
    return glyphparts("classify", folder, "--charset", "latin", "--workers", 1, "--format", "jsonl")


def crop_speed_table(bench: Bench) -> Table:
    table = Table(
        "Crop speed",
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
    folder, letters = _crop_folder(bench, _FILES), list(charset("latin"))
    paths = sorted(folder.iterdir())
    images = [read_image(path) for path in paths]
    library.classify(images[:100], charset="latin", workers=1)  # which compiles and loads kernels
    _classify_folder(_crop_folder(bench, 100))
    with cpu_clock() as clock:
        library.classify(images, charset="latin", workers=1)
    in_memory, whole = clock[0], _classify_folder(folder).cpu_seconds
    table.add("glyphparts", round(_FILES / in_memory), None, round(_FILES / whole), None)
    with table.optional():
        with cpu_clock() as clock:
            seconds = rapidocr.run("crops", paths, letters).cpu_seconds
        memory_cells = round(_FILES / seconds), seconds / in_memory
        table.add("PP-OCR", *memory_cells, round(_FILES / clock[0]), clock[0] / whole)
    with table.optional():
        with cpu_clock() as clock:
            tesseract.classify([read_image(path) for path in paths], letters)
        table.add("Tesseract", None, None, round(_FILES / clock[0]), clock[0] / whole)
    return table


def _small_image(path: Path, text: str, size: tuple[int, int]) -> Path:
    image = Image.new("RGB", size, "white")
    centre = size[0] / 2, size[1] / 2
    ImageDraw.Draw(image).text(centre, text, "black", ImageFont.load_default(48), "mm")
    image.save(path)
    return path


def _median_seconds(run: Callable[[], Measured]) -> str:
    return f"{sorted(run().seconds for _ in range(_REPEATS))[_REPEATS // 2]:.2f}"


def start_up_table(bench: Bench) -> Table:
    table = Table(
        "Start-up",
        f"Seconds for a whole process, the median of {_REPEATS}. The first call finds no compiled "
        "kernels. The crop is 64 x 64 pixels and the scene 320 x 240.",
        ["Command", "glyphparts", "Its first call", "`rapidocr -img`"],
    )
    table.add("`--help`", _median_seconds(lambda: glyphparts("--help")), None, None)
    images = {
        "classify": _small_image(bench.scratch / "crop.png", "R", (64, 64)),
        "spot": _small_image(bench.scratch / "scene.png", "EXIT 24", (320, 240)),
    }
    peer = Path(rapidocr.python()).with_name("rapidocr")
    for command, image in images.items():
        with TemporaryDirectory() as empty:
            first = glyphparts(command, image, variables={"NUMBA_CACHE_DIR": empty}).seconds
        theirs = None
        with table.optional():
            if not os.access(peer, os.X_OK):
                raise NotRun(f"RapidOCR's command is not installed; set {rapidocr.PYTHON_VARIABLE}")
            theirs = _median_seconds(partial(measure, [peer, "-img", image]))
        table.add(
            f"`{command}`", _median_seconds(partial(glyphparts, command, image)), first, theirs
        )
    return table


def scaling_table(bench: Bench) -> Table:
    table = Table(
        "Many images",
        "`classify` on a folder, as a whole process on one core.",
        ["Images", "CPU seconds", "Peak MB"],
    )
    _classify_folder(_crop_folder(bench, 100))  # which compiles the kernels
    for count in (1000, 10_000, 100_000):
        done = _classify_folder(_crop_folder(bench, count))
        table.add(count, done.cpu_seconds, round(done.peak_megabytes))
    return table
