"""The runner of the flows: it makes Prefect tasks of batches of jobs, on threads or on Dask."""

import errno
import time
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, wait
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cache, partial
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
from glyphparts.runtime.process_pool import ProcessPool
from glyphparts.runtime.progress import log
from glyphparts.runtime.workers import until, use_workers, worker_count
from glyphparts.stages.runner import Runner
from glyphparts.stages.stage import Job
from glyphparts.storage.shards import InputFile
from glyphparts.storage.workspace import Workspace

_BATCHES_PER_THREAD = 10  # of a cluster; enough to even out the load, as a task costs 0.1 s there
_POLL_SECONDS, _PROGRESS_SECONDS = 0.25, 3
_WIND_DOWN_SECONDS = 3
_LASTING = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EACCES, errno.EROFS, errno.ENOTDIR}


def is_transient(error: BaseException) -> bool:
    """Whether trying again could help. It cannot mend bad input or a full disk."""
    lasting = isinstance(error, OSError) and error.errno in _LASTING
    return not lasting and not isinstance(error, GlyphpartsError | PermissionError)


class Batch:
    """The jobs that one task takes from a queue, which tasks on one machine share.

    Not a dataclass, because Prefect would search every field of every job for futures.
    """

    def __init__(
        self,
        queue: deque[Job[Any]],
        build: Callable[[Job[Any]], None],
        cores: int | None,
        shared: bool = False,
    ) -> None:
        self.queue = queue
        self.build_job = build
        self.cores = cores
        self.shared = shared
        self.built = 0
        self.abandoned = False
        self._job: Job[Any] | None = None  # one that fails waits here for the task's next try

    def build(self) -> None:
        """Until the queue is empty. A task that shares it ends once a retry has succeeded, so that
        the next fault meets a new task with all of its tries."""
        retrying = self._job is not None and self.shared
        with use_workers(self.cores), until(lambda: self.abandoned), suppress(CancelledError):
            while not self.abandoned and (job := self._job or self._take()):
                self._job = job
                self.build_job(job)
                self._job, self.built = None, self.built + 1
                if retrying:
                    return

    def _take(self) -> Job[Any] | None:
        try:
            return self.queue.popleft()
        except IndexError:
            return None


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
        self._progress: Any = None  # one card for all stages, or they would bury the report's link

    def share(self, path: Path) -> InputFile:
        local = super().share(path)
        if self._cluster is None:
            return local
        name = f"shards/fonts/{local.fingerprint}"
        self.logs["catalogue"].used.add(name)
        if not self.workspace.exists(name):
            local.upload(self.workspace, name)
        return InputFile(local.fingerprint, name, self.workspace)

    def _build(self, jobs: Sequence[Job[Any]], advance: Callable[[int], None]) -> None:
        stage = jobs[0].stage
        remote = self._cluster is not None and not stage.local
        title = f"{stage.name}: {len(jobs)} shards"
        if self._progress:
            update_progress_artifact(self._progress, 0, title)
        else:
            self._progress = create_progress_artifact(0, description=title)
        shown, built = time.monotonic(), 0
        with closing((self._on_cluster if remote else self._on_threads)(jobs)) as counts:
            for count in counts:
                advance(count - built)
                built = count
                if built == len(jobs) or time.monotonic() > shown + _PROGRESS_SECONDS:
                    update_progress_artifact(self._progress, 100 * built / len(jobs), title)
                    shown = time.monotonic()

    def _on_threads(self, jobs: Sequence[Job[Any]]) -> Generator[int]:
        """Yield how many jobs are done, now and then.

        One task for each worker keeps them all busy to the end, and the server nearly idle.
        """
        queue, count = deque(jobs), min(len(jobs), worker_count())
        cores = 1 if count > 1 else worker_count()  # a job that runs alone may use every core
        stage, build = jobs[0].stage, partial(Job.build, workspace=self.workspace)
        pool = ProcessPool(build, lambda: partial(partial, build), count if stage.holds_gil else 1)
        batches = [Batch(queue, pool, cores, shared=True) for _ in range(count)]
        submit = partial(self._submit, self._threads, stage.name, batches)
        running: dict[Any, Batch] = {}
        try:
            running.update((submit(batch), batch) for batch in batches)
            while running:
                for future in wait(running, _POLL_SECONDS, FIRST_COMPLETED).done:
                    batch = running.pop(future)
                    future.result().result()
                    if queue:
                        running[submit(batch)] = batch
                yield sum(batch.built for batch in batches)
        finally:
            for batch in batches:
                batch.abandoned = True
            wait(running, _WIND_DOWN_SECONDS)
            pool.close()

    def _on_cluster(self, jobs: Sequence[Job[Any]]) -> Generator[int]:
        import distributed

        client, name = self._cluster.client, jobs[0].stage.name
        count = min(len(jobs), _BATCHES_PER_THREAD * max(1, sum(client.nthreads().values())))
        cuts = [len(jobs) * place // count for place in range(count + 1)]
        cores, build = 1 if count > 1 else None, partial(Job.build, workspace=self.workspace)
        batches = [Batch(deque(jobs[a:b]), build, cores) for a, b in pairwise(cuts)]
        # Workers on other machines cannot report to a server on our loopback, and need not.
        reports = _is_loopback(client.scheduler.address) or not _is_loopback(
            PREFECT_API_URL.value()
        )
        sizes = {
            self._submit(self._cluster, name, batches, each)
            if reports
            else client.submit(each.build, pure=False, retries=2): len(each.queue)
            for each in batches
        }
        built = 0
        for future in distributed.as_completed(sizes, loop=client.loop):  # type: ignore[no-untyped-call]
            if isinstance(state := future.result(), State):
                state.result()
            built += sizes[future]
            yield built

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
