"""The runner of the flows: it makes Prefect tasks of batches of jobs, on threads or on Dask."""

import errno
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, as_completed, wait
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from prefect import task
from prefect.artifacts import create_progress_artifact, update_progress_artifact
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import State
from prefect.settings import PREFECT_API_URL
from prefect.task_runners import ThreadPoolTaskRunner

from glyphparts.errors import GlyphpartsError, UsageError
from glyphparts.progress import log
from glyphparts.stages.runner import Runner
from glyphparts.stages.stage import Job
from glyphparts.storage.shards import InputFile
from glyphparts.storage.workspace import Workspace
from glyphparts.workers import until, use_workers, worker_count

_BATCHES_PER_WORKER = 40  # enough to even out the load; a task costs 5 to 100 ms
_WIND_DOWN_SECONDS = 3
_LASTING = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EACCES, errno.EROFS, errno.ENOTDIR}


def is_transient(error: BaseException) -> bool:
    """Whether trying again could help. It cannot mend bad input or a full disk."""
    lasting = isinstance(error, OSError) and error.errno in _LASTING
    return not lasting and not isinstance(error, GlyphpartsError | PermissionError)


class Batch:
    """Not a dataclass, because Prefect would search every field of every job for futures."""

    def __init__(self, jobs: Sequence[Job[Any]], workspace: Workspace, cores: int | None) -> None:
        self.jobs = jobs
        self.workspace = workspace
        self.cores = cores
        self.abandoned = False

    def build(self) -> None:
        with use_workers(self.cores), until(lambda: self.abandoned), suppress(CancelledError):
            for job in self.jobs:
                if not self.abandoned:
                    job.build(self.workspace)


def _should_retry(task: Any, task_run: Any, state: State[Any]) -> bool:
    return is_transient(state.data) if isinstance(state.data, BaseException) else False


@task(
    task_run_name="{title}",
    retries=2,
    retry_delay_seconds=[1, 5],
    retry_condition_fn=_should_retry,
    cache_policy=NO_CACHE,  # the shard on disk is the cache; a second one could disagree
)
def build_shards(title: str, batch: Batch) -> None:
    batch.build()


class PrefectRunner(Runner):
    def __init__(self, workspace: Workspace, threads: Any, cluster: Any = None) -> None:
        super().__init__(workspace)
        self._threads = threads
        self._cluster = cluster
        self._running: list[Any] = []

    def share(self, path: Path) -> InputFile:
        local = super().share(path)
        if self._cluster is None:
            return local
        name = f"shards/fonts/{local.fingerprint}"
        self.logs["catalogue"].used.add(name)
        if not self.workspace.exists(name):
            self.workspace.upload(path, name)
        return InputFile(local.fingerprint, name, self.workspace)

    def _build(self, jobs: Sequence[Job[Any]], advance: Callable[[int], None]) -> None:
        stage = jobs[0].stage
        remote = self._cluster is not None and not stage.local
        slots = max(1, sum(self._cluster.client.nthreads().values())) if remote else worker_count()
        count = min(len(jobs), _BATCHES_PER_WORKER * slots)
        # A job that runs alone may use every core of the machine that it lands on.
        cores = 1 if count > 1 else None if remote else slots
        cuts = [len(jobs) * place // count for place in range(count + 1)]
        batches = [Batch(jobs[a:b], self.workspace, cores) for a, b in pairwise(cuts)]
        progress = create_progress_artifact(0, description=f"{stage.name}: {len(jobs)} shards")
        finish = self._finish_on_cluster if remote else self._finish_on_threads
        try:
            for done, batch in enumerate(finish(stage.name, batches), 1):
                advance(len(batch.jobs))
                if done % slots == 0 or done == count:
                    update_progress_artifact(progress, 100 * done / count)  # type: ignore[arg-type]
        finally:
            for batch in batches:
                batch.abandoned = True
            wait([each for each in self._running if not each.cancel()], _WIND_DOWN_SECONDS)

    def _finish_on_threads(self, name: str, batches: Sequence[Batch]) -> Iterator[Batch]:
        futures = {self._submit(self._threads, name, batches, each): each for each in batches}
        self._running = list(futures)
        for future in as_completed(futures):
            future.result().result()
            yield futures[future]

    def _finish_on_cluster(self, name: str, batches: Sequence[Batch]) -> Iterator[Batch]:
        import distributed

        client = self._cluster.client
        # Workers on other machines cannot report to a server on our loopback, and need not.
        reports = _is_loopback(client.scheduler.address) or not _is_loopback(
            PREFECT_API_URL.value()
        )
        futures = {
            self._submit(self._cluster, name, batches, each)
            if reports
            else client.submit(each.build, pure=False, retries=2): each
            for each in batches
        }
        for future in distributed.as_completed(futures, loop=client.loop):  # type: ignore[no-untyped-call]
            if isinstance(state := future.result(), State):
                state.result()
            yield futures[future]

    def _submit(self, task_runner: Any, name: str, batches: Sequence[Batch], batch: Batch) -> Any:
        title = f"{name} {batches.index(batch) + 1} of {len(batches)}"
        parameters = {"title": title, "batch": batch}
        return task_runner.submit(_named_task(name), parameters).wrapped_future


@cache
def _named_task(name: str) -> Any:
    return build_shards.with_options(name=name)


def _is_loopback(address: str) -> bool:
    host = urlsplit(address).hostname or ""
    return host in ("localhost", "::1") or host.startswith("127.")


@contextmanager
def open_runner(workspace: Workspace, scheduler: str | None) -> Iterator[PrefectRunner]:
    with ExitStack() as stack:
        cluster = _connect(stack, scheduler) if scheduler else None
        threads = stack.enter_context(ThreadPoolTaskRunner[None](worker_count()))
        try:
            yield PrefectRunner(workspace, threads, cluster)
        except BaseException as error:
            if not isinstance(error, Exception):
                stack.pop_all()  # on a signal, do not wait for a job that is deep in a kernel
            raise


def _connect(stack: ExitStack, scheduler: str) -> Any:
    try:
        from prefect_dask.task_runners import DaskTaskRunner
    except ImportError:
        raise UsageError("a Dask scheduler needs the `dask` extra to be installed") from None
    cluster = stack.enter_context(DaskTaskRunner(address=scheduler, client_kwargs={"timeout": 10}))
    try:
        workers = cluster.client.nthreads()
    except (OSError, ValueError) as error:
        raise UsageError(f"no Dask scheduler answers at {scheduler}: {error}") from None
    if not workers:
        log.warning("the Dask scheduler has no worker yet; waiting for one")
    return cluster
