"""What every table needs: the user's data, measured commands, and Markdown."""

import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import psutil

from glyphparts.fonts.catalogue import find_font_files
from glyphparts.peers.program import PeerError

_SAMPLE_SECONDS = 0.1


class NotRun(Exception):
    """Some data or font that a figure needs was not given."""


@dataclass(frozen=True, slots=True)
class Measured:
    output: str
    seconds: float
    cpu_seconds: float
    peak_megabytes: float  # of the process and its children together

    @property
    def records(self) -> list[dict[str, Any]]:
        return [json.loads(line) for line in self.output.split("\n") if line]


@dataclass
class Table:
    title: str
    note: str
    header: Sequence[str]
    rows: list[Sequence[object]] = field(default_factory=list)
    omitted: dict[str, None] = field(default_factory=dict)  # reasons, in order

    def add(self, *cells: object) -> None:
        self.rows.append(cells)

    @contextmanager
    def optional(self) -> Iterator[None]:
        """Note it under the table if the enclosed figures lack their data or their peer."""
        try:
            yield
        except (NotRun, PeerError) as reason:
            self.omitted[str(reason)] = None

    def __str__(self) -> str:
        rows = [self.header, ["---"] * len(self.header), *self.rows]
        lines = ["| " + " | ".join(map(_cell, row)) + " |" for row in rows]
        omitted = "".join(f"\nNot run: {reason}\n" for reason in self.omitted)
        return f"### {self.title}\n\n{self.note}\n\n" + "\n".join(lines) + "\n" + omitted


def _cell(value: object) -> str:
    if value is None:
        return "-"
    if isinstance(value, float):
        return f"{value:.1f}"
    return f"{value:,}" if isinstance(value, int) else str(value).replace("|", r"\|")


@dataclass
class Bench:
    data: Path
    font_folders: Sequence[Path]
    scratch: Path

    def path(self, *parts: str) -> Path:
        path = self.data.joinpath(*parts)
        if not path.exists():
            raise NotRun(f"--data has no {'/'.join(parts)}")
        return path

    def sets(self, kind: str, listing: str) -> dict[str, Path]:
        """Each data set of a kind, by name, with the file that lists its truth."""
        return {path.parent.name: path for path in sorted(self.path(kind).glob(f"*/{listing}"))}

    @cached_property
    def _fonts(self) -> dict[str, list[Path]]:
        by_name: dict[str, list[Path]] = {}
        for folder in self.font_folders:
            for path in find_font_files(folder):
                by_name.setdefault(path.name, []).append(path)
        return by_name

    def font(self, listed: str) -> Path:
        """A font by its file name, or by its path in a Debian package."""
        found = self._fonts.get(Path(listed).name)
        if not found:
            raise NotRun(f"--fonts has no {Path(listed).name}")
        return max(found, key=lambda path: path.as_posix().endswith(listed))


def glyphparts(*arguments: object, variables: Mapping[str, str] | None = None) -> Measured:
    return measure([sys.executable, "-m", "glyphparts", *arguments], variables)


def measure(command: Sequence[object], variables: Mapping[str, str] | None = None) -> Measured:
    """Run a whole process. Status 1 passes, since it only says that an image was refused."""
    words, samples, ended = list(map(str, command)), [0], threading.Event()
    with TemporaryFile() as output, TemporaryFile() as errors:
        cpu_before, started = _children_cpu_seconds(), time.perf_counter()
        environment = {**os.environ, **(variables or {})}
        process = subprocess.Popen(words, stdout=output, stderr=errors, env=environment)
        watched = psutil.Process(process.pid), samples, ended
        threading.Thread(target=_sample_memory, args=watched, daemon=True).start()
        status, seconds = process.wait(), time.perf_counter() - started
        ended.set()
        output.seek(0)
        errors.seek(0)
        text, complaints = output.read().decode(), errors.read().decode()
    if status not in (0, 1) or "Traceback" in complaints:
        print(complaints, file=sys.stderr)
        raise subprocess.CalledProcessError(status, words[:8])
    return Measured(text, seconds, _children_cpu_seconds() - cpu_before, max(samples) / 1e6)


def _children_cpu_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


@contextmanager
def cpu_clock() -> Iterator[list[float]]:
    """Yields a list that receives the CPU seconds of the enclosed work, children included."""
    seconds: list[float] = []
    before = time.process_time() + _children_cpu_seconds()
    yield seconds
    seconds.append(time.process_time() + _children_cpu_seconds() - before)


def _sample_memory(process: psutil.Process, samples: list[int], ended: threading.Event) -> None:
    while not ended.wait(_SAMPLE_SECONDS):
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            samples.append(sum(each.memory_info().rss for each in family))
