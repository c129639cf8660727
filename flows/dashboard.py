"""A Prefect server with its UI and scheduler, and the flows served from this process."""

import asyncio
import os
from collections.abc import Callable
from typing import Any

from glyphparts.config import Config
from glyphparts.flows.server import connect, quieten_prefect, start_server
from glyphparts.flows.server_process import PAGES_ROUTE
from glyphparts.storage.workspace import Workspace


def serve_dashboard(
    config: Config, parameters: dict[str, Any], port: int, on_ready: Callable[[str], None]
) -> None:
    """Serve until interrupted. `parameters` are those of the flows that take a configuration."""
    quieten_prefect()
    with start_server(Workspace.at(config.workspace), port, dashboard=True) as server:
        from prefect.runner import Runner

        from glyphparts.tasks.reporting import PAGES_VARIABLE

        os.environ[PAGES_VARIABLE] = server.url + PAGES_ROUTE
        deployments = _deployments(config, parameters)
        server.wait()
        with connect(f"{server.url}/api"):
            runner = Runner(name="glyphparts", query_seconds=5)
            for deployment in deployments:
                runner.add_deployment(deployment)
            on_ready(server.url)
            asyncio.run(runner.start())


def _deployments(config: Config, parameters: dict[str, Any]) -> list[Any]:
    from prefect.client.schemas.objects import ConcurrencyLimitConfig, ConcurrencyLimitStrategy
    from prefect.schedules import Cron
    from prefect.types.entrypoint import EntrypointType

    from glyphparts.flows.evaluate import evaluate
    from glyphparts.flows.rebuild import rebuild, rebuild_dataset, rebuild_model
    from glyphparts.flows.sweep import sweep

    def deploy(flow: Any, name: str, **options: Any) -> Any:
        alone = ConcurrencyLimitConfig(
            limit=1, collision_strategy=ConcurrencyLimitStrategy.CANCEL_NEW
        )
        options = {"parameters": parameters, "concurrency_limit": alone} | options
        return flow.to_deployment(name, entrypoint_type=EntrypointType.MODULE_PATH, **options)

    where = {"settings": {"workspace": config.workspace}, "workers": parameters["workers"]}
    return [
        deploy(rebuild, "scheduled", schedule=Cron(config.schedule, timezone=config.timezone)),
        deploy(rebuild_dataset, "on-demand"),
        deploy(rebuild_model, "on-demand"),
        deploy(sweep, "on-demand"),
        deploy(evaluate, "on-demand", parameters=where | {"models": ["current"]}),
    ]
