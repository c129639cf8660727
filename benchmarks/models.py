"""The models that the tables are measured with."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.harness import Bench, NotRun, once
from benchmarks.processes import Measured
from benchmarks.runs import LEAST_WORDS, warm_glyphparts
from glyphparts.baselines import rapidocr
from glyphparts.inputs.tables import read_table
from glyphparts.storage.model_file import BUNDLED_MODEL

JAPANESE = ["--charset", "hiragana", "--charset", "katakana", "--charset", "joyo-kanji"]
LATIN_AND_DIGITS = ["--charset", "latin", "--charset", "digits"]
SIGN_CHARACTERS = "ABCDEFGHIJKLMNOPQRSTUVWXYZ23456789"


@once
def listed_faces(bench: Bench) -> list[Path]:
    listing = bench.path("crops", "decorative", "train-fonts.tsv")
    return [bench.font(row.cells[0]) for row in read_table(listing, {"path": ()})]


def _listed(bench: Bench) -> list[object]:
    return [*listed_faces(bench), "--charset", "latin"]


def _rye(bench: Bench) -> list[object]:
    return [bench.path("scenes", "latin", "Rye-Regular.ttf"), "--chars", SIGN_CHARACTERS]


def _gothic(bench: Bench) -> list[object]:
    return [bench.font("ipag.ttf"), *JAPANESE]


def _only(bench: Bench, method: str) -> list[object]:
    return [
        "--method",
        method,
        "--config",
        bench.config(words=LEAST_WORDS, lines={"samples": 1, "passes": 0}),
    ]


# Each model's name, with the arguments of `teach` that make it.
RECIPES: dict[str, Callable[[Bench], list[object]]] = {
    "one Latin font": lambda bench: [bench.font("DejaVuSans.ttf"), *LATIN_AND_DIGITS],
    "one font's ASCII": lambda bench: [bench.font("DejaVuSans.ttf"), "--charset", "ascii"],
    "IPAGothic": _gothic,
    "IPAGothic and IPAMincho": lambda bench: [bench.font("ipam.ttf"), *_gothic(bench)],
    "the listed faces": _listed,
    "handwritten-train": lambda b: ["--images", b.path("crops", "handwritten-train", "labels.csv")],
    "Rye": _rye,
    "seven-segment": lambda bench: [bench.path("fonts", "seven-segment")],
    "pixel-game": lambda b: [b.path("fonts", "pixel-game", "curses_8x12.ttf"), "--charset", "all"],
    "greek": lambda b: [
        b.path("fonts", "greek"),
        "--charset",
        b.path("text", "greek", "characters.txt"),
    ],
}


def _own_lines(bench: Bench, name: str) -> list[object]:
    return ["--lines", bench.path("text", name, "teach.csv")]


def _ppocr() -> list[object]:
    """RapidOCR's copy of the network, so that both read with the same weights."""
    found = sorted(Path(rapidocr.python()).parents[1].glob("lib/*/site-packages/rapidocr/models"))
    if not found:
        raise NotRun(f"{rapidocr.PYTHON_VARIABLE} names no Python with RapidOCR")
    return ["--network", found[0]]


_TAUGHT_WITH = {"greek": "greek", "meter-lines": "seven-segment", "meter-photos": "seven-segment"}


def _with_lines(name: str, on_ppocr: bool, bench: Bench) -> list[object]:
    return [
        *RECIPES[_TAUGHT_WITH[name]](bench),
        *_own_lines(bench, name),
        *(_ppocr() if on_ppocr else ()),
    ]


RECIPES |= {f"fonts and {x}": partial(_with_lines, x, False) for x in _TAUGHT_WITH}
RECIPES |= {
    "greek lines alone": lambda bench: _own_lines(bench, "greek"),
    "pixel-game sheet": lambda bench: [
        bench.path("fonts", "pixel-game", "curses_640x300.png"),
        *("--cell", "8x12", "--order", "cp437"),
    ],
    "screens": lambda bench: [bench.path("fonts", "screens"), "--charset", "ascii"],
    "Roboto's alphabets": lambda bench: [bench.path("fonts", "screens", "Roboto-Regular.ttf")],
    "PP-OCR's ASCII": lambda bench: _ppocr(),
    "PP-OCR, one font's ASCII": lambda bench: [*RECIPES["one font's ASCII"](bench), *_ppocr()],
}
RECIPES |= {f"PP-OCR, fonts and {x}": partial(_with_lines, x, True) for x in _TAUGHT_WITH}
# These serve the papers' methods alone, so they spend no time on words.
_PART_RECIPES: dict[str, Callable[[Bench], list[object]]] = {
    "the listed parts": lambda b: [*_listed(b), *_only(b, "class-distance")],
    "IPAGothic for local-ransac": lambda b: [*_gothic(b), *_only(b, "local-ransac")],
}


@once
def teach(bench: Bench, name: str) -> Measured:
    arguments = (RECIPES | _PART_RECIPES)[name](bench)
    return warm_glyphparts(bench, "teach", *arguments, "--out", _path(bench, name))


def model(bench: Bench, name: str) -> Path:
    """A model by name, taught on first use."""
    if name == "bundled":
        return BUNDLED_MODEL
    if not _path(bench, name).exists():
        teach(bench, name)
    return _path(bench, name)


def _path(bench: Bench, name: str) -> Path:
    return bench.models / f"{name.replace(' ', '-')}.model"
