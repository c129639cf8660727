"""The time and memory of whole processes."""

import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from tempfile import TemporaryFile
from typing import Any

import psutil

# Memory is sampled often at first, so that a short process is caught near its peak.
_FIRST_PAUSE, _LONGEST_PAUSE = 0.02, 0.2


class CommandFailed(Exception):
    """A measured process ended badly. Its own messages have been printed."""


@dataclass(frozen=True, slots=True)
class Measured:
    output: str
    messages: str
    seconds: float
    cpu_seconds: float
    peak_megabytes: int  # of the process and its children together

    @property
    def compiled(self) -> bool:
        """Whether it said that it was compiling kernels."""
        return "compiling" in self.messages

    @property
    def records(self) -> list[dict[str, Any]]:
        return [json.loads(line) for line in self.output.split("\n") if line]


def glyphparts(
    *arguments: object, variables: Mapping[str, str] | None = None, refusals: bool = False
) -> Measured:
    return measure([sys.executable, "-m", "glyphparts", *arguments], variables, refusals)


def measure(
    command: Sequence[object], variables: Mapping[str, str] | None = None, refusals: bool = False
) -> Measured:
    """Run a whole process. With `refusals`, status 1 passes: it says that an input was refused."""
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
        text, messages = output.read().decode(), errors.read().decode()
    if status not in (0, int(refusals)) or "Traceback" in messages:
        print(*words[:12], f"\n{messages}", file=sys.stderr)
        raise CommandFailed(f"a command ended with status {status}")
    cpu_seconds = _children_cpu_seconds() - cpu_before
    return Measured(text, messages, seconds, cpu_seconds, round(max(samples) / 1e6))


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
    pause = _FIRST_PAUSE
    while not ended.wait(pause):
        pause = min(1.05 * pause, _LONGEST_PAUSE)
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            samples.append(sum(each.memory_info().rss for each in family))
