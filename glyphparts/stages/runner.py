"""Runs stages' jobs on threads. The flows swap in a runner that makes them Prefect tasks."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import psutil

from glyphparts.runtime.progress import progress_bar
from glyphparts.runtime.workers import thread_map
from glyphparts.stages.stage import Job
from glyphparts.storage.shards import InputFile, Shard, hash_file
from glyphparts.storage.workspace import Workspace

_MEMORY_SAMPLE_SECONDS = 0.2


@dataclass
class StageLog:
    """What one stage cost in one run, and the names of the shards that the run needed of it."""

    used: set[str] = field(default_factory=set)
    computed: set[str] = field(default_factory=set)
    seconds: float = 0.0
    peak_bytes: int = 0


class Runner:
    def __init__(self, workspace: Workspace, temporary: bool = False) -> None:
        self.workspace = workspace
        self.temporary = temporary  # shards that end with the process need not follow the code
        self.logs: dict[str, StageLog] = {}
        self.thorough = False  # whether bulky shards are verified in full before they are reused

    def run[Value](self, jobs: Sequence[Job[Value]]) -> list[Shard[Value]]:
        """The shards of one stage's jobs, in order. Only the missing ones are computed."""
        if not jobs:
            return []
        if self.temporary:
            jobs = [replace(job, follows_code=False) for job in jobs]
        name = jobs[0].stage.name
        shards = [job.shard(self.workspace) for job in jobs]
        with self.measure(name) as log:
            distinct = dict(zip(shards, jobs, strict=True))
            missing = {s: job for s, job in distinct.items() if not s.is_intact(self.thorough)}
            log.used.update(shard.name for shard in distinct)
            log.computed.update(shard.name for shard in missing)
            if missing:
                with progress_bar(name, len(missing)) as advance:
                    self._build(list(missing.values()), advance)
            built = {shard: job.built_shard(self.workspace) for shard, job in missing.items()}
            for names in (log.used, log.computed):
                names.difference_update(shard.name for shard in built)
                names.update(shard.name for shard in built.values())
        return [built.get(shard, shard) for shard in shards]

    def run_one[Value](self, job: Job[Value]) -> Shard[Value]:
        """Run a job that needs no other beside it; it may use `thread_map` on every core."""
        return self.run([job])[0]

    def share(self, path: Path) -> InputFile:
        """Make a local file readable wherever the jobs run."""
        return InputFile(hash_file(path), str(path.absolute()))

    def _build(self, jobs: Sequence[Job[Any]], advance: Callable[[int], None]) -> None:
        spread = thread_map if len(jobs) > 1 else map
        for _ in spread(lambda job: job.build(self.workspace), jobs):
            advance(1)

    @contextmanager
    def measure(self, name: str) -> Iterator[StageLog]:
        """Add the enclosed work's time and peak memory, children included, to a stage's log."""
        log = self.logs.setdefault(name, StageLog())
        finished = threading.Event()

        def watch_memory() -> None:
            while not finished.wait(_MEMORY_SAMPLE_SECONDS):
                log.peak_bytes = max(log.peak_bytes, _resident_bytes())

        threading.Thread(target=watch_memory, daemon=True).start()
        started = time.perf_counter()
        try:
            yield log
        finally:
            finished.set()
            log.seconds += time.perf_counter() - started
            log.peak_bytes = max(log.peak_bytes, _resident_bytes())


def _resident_bytes() -> int:
    ours = psutil.Process()
    total = 0
    for process in (ours, *ours.children()):
        with suppress(psutil.Error):  # a child may end between the listing and the reading
            total += process.memory_info().rss
    return total
