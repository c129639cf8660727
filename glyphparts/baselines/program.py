"""What the adapters share: handing crops to another program, and running it."""

import os
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image

from glyphparts.errors import GlyphpartsError
from glyphparts.glyph import Pixels

ONE_CORE = {"OMP_THREAD_LIMIT": "1", "OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


class PeerError(GlyphpartsError):
    """A peer that is not installed, or that failed. A report shows it as not run."""


@dataclass(frozen=True, slots=True)
class PeerAnswer:
    label: str | None
    confidence: float


@contextmanager
def saved_crops(images: Iterable[Pixels]) -> Iterator[list[Path]]:
    with TemporaryDirectory(prefix="glyphparts-peer-") as folder:
        paths = []
        for place, pixels in enumerate(images):
            paths.append(Path(folder, f"{place}.pnm"))
            Image.fromarray(pixels).save(paths[-1], "PPM")
        yield paths


def run_program(name: str, command: Sequence[str], given: str = "") -> str:
    """A program's output, given its input."""
    try:
        done = subprocess.run(
            command,
            input=given,
            capture_output=True,
            encoding="utf-8",
            env=os.environ | ONE_CORE,
            check=False,
        )
    except OSError as error:
        raise PeerError(f"{name} is not installed ({command[0]}: {error.strerror})") from error
    if done.returncode:
        last_line = done.stderr.strip().rpartition("\n")[2]
        raise PeerError(f"{name}: {last_line or f'exit status {done.returncode}'}")
    return done.stdout
