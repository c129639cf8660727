"""A Prefect server with its UI and scheduler, and the flows served from this process."""

import asyncio
import os
import time
from collections.abc import Callable
from contextlib import ExitStack
from datetime import datetime
from typing import Any
from uuid import UUID

from glyphparts.config import CRON_ADVICE, Config
from glyphparts.errors import UsageError
from glyphparts.flows.server import Server, ServerError, check_room, quieten_prefect, start_server
from glyphparts.flows.server_process import PAGES_ROUTE
from glyphparts.runtime.progress import log
from glyphparts.storage.workspace import Workspace

_POLL_SECONDS = 5
_RESTART_SECONDS = 5
_ABANDONED = "The dashboard stopped during this run."


def serve_dashboard(
    config: Config, parameters: dict[str, Any], port: int, on_ready: Callable[[str], None]
) -> None:
    """Serve until interrupted. `parameters` are those of the flows that take a configuration."""
    quieten_prefect()
    workspace = Workspace.at(config.workspace)
    workspace.claim()
    with ExitStack() as stack:
        try:
            stack.enter_context(workspace.lock("dashboard", wait=False))
        except BlockingIOError:
            raise UsageError(f"another dashboard is serving {workspace.root}") from None
        was_ready, last_fault = False, None
        while True:
            try:
                with start_server(workspace, port, dashboard=True) as server:
                    port, deployments = server.port, _deployments(config, parameters)
                    with server.connect():
                        runner = _deploy(server, deployments)
                        if not was_ready:
                            on_ready(server.url)
                        elif last_fault:
                            log.info("the schedule is running again")
                        was_ready, last_fault = True, None
                        return asyncio.run(_run_while_served(runner, server))
            except (ServerError, OSError) as error:
                if not was_ready:
                    raise
                if str(error) != last_fault:
                    log.warning("%s; the dashboard starts again as soon as it can", error)
                last_fault = str(error)
                time.sleep(_RESTART_SECONDS)


def check_schedule(cron: str, timezone: str) -> datetime:
    """The next date, by the scheduler's own code, so that no other reading of it can differ."""
    from prefect.server.schemas.schedules import CronSchedule

    try:
        (date,) = asyncio.run(CronSchedule(cron=cron, timezone=timezone).get_dates(1))
    except ValueError:
        raise UsageError(f"schedule: {cron!r} never comes in {timezone}; {CRON_ADVICE}") from None
    return date


def _deploy(server: Server, deployments: list[Any]) -> Any:
    from prefect.runner import Runner

    from glyphparts.flows.deployed import DASHBOARD_VARIABLE
    from glyphparts.tasks.reporting import PAGES_VARIABLE

    os.environ[PAGES_VARIABLE] = PAGES_ROUTE
    os.environ[DASHBOARD_VARIABLE] = str(os.getpid())
    runner: Any = Runner(name="glyphparts", query_seconds=_POLL_SECONDS)
    _close_abandoned_runs([runner.add_deployment(each) for each in deployments])
    return runner


def _close_abandoned_runs(deployments: list[UUID]) -> None:
    """Prefect would show the runs that ended with the last dashboard as running for ever."""
    from prefect import get_client
    from prefect.client.schemas.filters import FlowRunFilter
    from prefect.states import Crashed

    unfinished = {"type": {"any_": ["PENDING", "RUNNING", "CANCELLING"]}}
    wanted = FlowRunFilter.model_validate(
        {"deployment_id": {"any_": deployments}, "state": unfinished}
    )
    with get_client(sync_client=True) as client:
        for run in client.read_flow_runs(flow_run_filter=wanted):
            client.set_flow_run_state(run.id, Crashed(message=_ABANDONED), force=True)


async def _run_while_served(runner: Any, server: Server) -> None:
    """Raises ServerError as soon as no run could start, which Prefect would not say."""
    running = asyncio.create_task(runner.start())
    try:
        while not (await asyncio.wait([running], timeout=_POLL_SECONDS))[0]:
            check_room(server.home)
            if server.process.poll() is not None:
                raise ServerError
    except ServerError:
        runner.pause_on_shutdown = False
        raise
    finally:
        running.cancel()
        await asyncio.wait([running])  # it ends its runs
    if (error := running.exception()) and not runner.stopping:
        raise ServerError from error


def _deployments(config: Config, parameters: dict[str, Any]) -> list[Any]:
    check_schedule(config.schedule, config.timezone)
    from prefect.schedules import Cron
    from prefect.types.entrypoint import EntrypointType

    from glyphparts.flows.evaluate import evaluate
    from glyphparts.flows.rebuild import rebuild, rebuild_dataset, rebuild_model
    from glyphparts.flows.sweep import sweep

    def deploy(flow: Any, name: str, **options: Any) -> Any:
        options = {"parameters": parameters} | options
        return flow.to_deployment(name, entrypoint_type=EntrypointType.MODULE_PATH, **options)

    where = {"settings": {"workspace": config.workspace}, "workers": parameters["workers"]}
    return [
        deploy(rebuild, "scheduled", schedule=Cron(config.schedule, timezone=config.timezone)),
        deploy(rebuild_dataset, "on-demand"),
        deploy(rebuild_model, "on-demand"),
        deploy(sweep, "on-demand"),
        deploy(evaluate, "on-demand", parameters=where | {"models": ["current"]}),
    ]
