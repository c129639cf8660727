"""What every flow does around its steps: settings, runner, repairs, the record and the report."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from glyphparts.config import Config, load_config
from glyphparts.flows.deployed import alone_in_deployment, print_failure
from glyphparts.flows.parameters import Settings
from glyphparts.operation.cleaning import IN_USE
from glyphparts.operation.history import publish_bad_settings
from glyphparts.operation.report import RunSummary, publish_failure, read_specimens
from glyphparts.reports.results import Results
from glyphparts.runtime.progress import log
from glyphparts.runtime.workers import use_workers
from glyphparts.stages.catalogue import with_default_fonts
from glyphparts.stages.evaluate import check_methods
from glyphparts.stages.runner import Runner
from glyphparts.storage.runs import RunKind, RunRecord
from glyphparts.storage.shards import ChangedInputError, DamagedShardError
from glyphparts.storage.workspace import Workspace
from glyphparts.tasks.reporting import announce, publish_report
from glyphparts.tasks.shards import is_transient, open_runner

Steps = Callable[[Runner, Config, RunRecord], Results]

_RETRY_SECONDS = (1, 10)


def run_in_session(
    kind: RunKind, steps: Steps, source: str | None, settings: Settings, workers: int | None
) -> RunSummary:
    record = RunRecord(kind=kind)
    runner = None
    try:
        # Read now, not when deployed, so that a scheduled run sees today's file.
        config = load_config(source).updated(**settings or {})
        workspace = Workspace.at(config.workspace)
        workspace.claim()
        runner = Runner(workspace)
        check_methods(config)
        config = config if kind == "evaluate" else with_default_fonts(config)
        record.settings = config.model_dump(mode="json")
        with (
            alone_in_deployment(workspace),
            use_workers(workers),
            runner.workspace.lock(IN_USE, shared=True),
            open_runner(runner.workspace, config.scheduler) as runner,
        ):
            return _persevere(steps, runner, config, record)
    except Exception as error:
        announce("run.failed", record, str(error))
        if runner is None:
            publish_bad_settings(kind, source, settings or {}, error)
        else:
            with suppress(OSError):  # the workspace itself may be what failed
                publish_failure(runner, record, error)
        print_failure(error)
        raise


def _persevere(steps: Steps, runner: Runner, config: Config, record: RunRecord) -> RunSummary:
    """Start over after a passing fault. Finished shards are reused, so that costs little."""
    delays = list(_RETRY_SECONDS)
    while True:
        try:
            results = steps(runner, config, record)
            results = replace(results, specimens=read_specimens(runner.workspace, record))
            return publish_report(runner, results)
        except (ChangedInputError, DamagedShardError, OSError) as error:
            damaged = isinstance(error, DamagedShardError)
            if not delays or (isinstance(error, OSError) and not is_transient(error)):
                raise
            log.warning("%s; trying again", error)
            runner.thorough |= damaged  # one damaged shard is seldom alone
            delay = delays.pop(0)
            time.sleep(0 if damaged else delay)
