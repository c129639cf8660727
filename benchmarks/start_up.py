"""How long a command takes on a small input, and on its very first call."""

import compileall
import os
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from importlib import resources
from pathlib import Path
from statistics import median

from benchmarks.generated import ALPHANUMERIC, LATIN_FONT, text_image
from benchmarks.harness import Bench, NotRun
from benchmarks.processes import CommandFailed, Measured, glyphparts, measure
from benchmarks.runs import demo_run
from benchmarks.table import Table
from glyphparts.baselines import rapidocr

_REPEATS = 5
# Root writes wherever it likes, unless it gives up this capability.
_OBEY_PERMISSIONS = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]


def table(bench: Bench) -> Table:
    result = Table(
        f"Seconds for a whole process: the median of {_REPEATS}, and one `run`. Each first call is "
        "to a read-only copy of the package, with an empty user cache, and its excess over the "
        "usual time is counted as compiling. The crop is 64 x 64 pixels, the line 200 x 48, the "
        "scene 320 x 240, and `teach` learns 62 characters of one font.",
        ["Command", "Usually", "First call", "Compiling", "Says so", "`rapidocr -img`"],
    )
    crop, scene = bench.scratch / "crop.png", bench.scratch / "scene.png"
    text_image("EXIT 24", 200, 48, 40).save(word := bench.scratch / "word.png")
    text_image("R", 64, 64, 48).save(crop)
    text_image("EXIT 24", 320, 240, 48).save(scene)
    with _read_only_copy(bench) as installation:

        def add(name: str, usual: float, *arguments: object, peer: str | None = None) -> None:
            first = _first_call(installation, bench.new_folder(), *arguments)
            says = "yes" if first.compiled else "no"
            result.add(name, f"{usual:.2f}", first.seconds, first.seconds - usual, says, peer)

        result.add("`--help`", f"{_median(partial(glyphparts, '--help')):.2f}", *[None] * 4)
        for command, image in (("classify", crop), ("read", word), ("spot", scene)):
            peer = None
            with result.optional():
                peer = f"{_median(partial(measure, [_peer_command(), '-img', image])):.2f}"
            usual = _median(partial(glyphparts, command, image))
            add(f"`{command}`", usual, command, image, peer=peer)
        with result.optional():
            out = bench.new_folder() / "first.model"
            teach = "teach", bench.font(LATIN_FONT), "--chars", ALPHANUMERIC, "--out", out
            add("`teach`", _median(partial(glyphparts, *teach)), *teach)
        usual = demo_run(bench).process.seconds
        add("`run demo`", usual, "run", "demo", "--workspace", bench.new_folder())
    return result


def _median(run: Callable[[], Measured]) -> float:
    return median(run().seconds for _ in range(_REPEATS))


def _peer_command() -> Path:
    command = Path(rapidocr.python()).with_name("rapidocr")
    if not os.access(command, os.X_OK):
        raise NotRun(f"RapidOCR's command is not installed; set {rapidocr.PYTHON_VARIABLE}")
    return command


@contextmanager
def _read_only_copy(bench: Bench) -> Iterator[Path]:
    """The package as pip leaves it: with byte code, and without compiled kernels."""
    root = bench.new_folder()
    source = str(resources.files("glyphparts"))
    shutil.copytree(source, root / "glyphparts", ignore=shutil.ignore_patterns("__pycache__"))
    compileall.compile_dir(root, quiet=1)
    folders = [folder for folder, _, _ in os.walk(root)]
    for folder in folders:
        os.chmod(folder, 0o555)
    try:
        yield root
    finally:
        for folder in folders:
            os.chmod(folder, 0o755)


def _first_call(installation: Path, cache: Path, *arguments: object) -> Measured:
    prefix = _OBEY_PERMISSIONS if os.geteuid() == 0 else []
    variables = {"PYTHONPATH": installation, "XDG_CACHE_HOME": cache, "NUMBA_CACHE_DIR": ""}
    done = measure(
        [*prefix, sys.executable, "-m", "glyphparts", *arguments],
        {name: str(value) for name, value in variables.items()} | {"PYTHONSAFEPATH": "1"},
    )
    if not any(cache.rglob("*.nbi")) or any(installation.rglob("*.nbi")):
        raise CommandFailed("the first call did not compile into the empty user cache")
    return done
