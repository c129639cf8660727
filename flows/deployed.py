"""What a run needs when a deployment has started it, and nobody is watching."""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

import psutil
from prefect import get_client
from prefect.client.schemas.objects import FlowRun
from prefect.context import FlowRunContext
from prefect.exceptions import Abort
from prefect.states import Cancelled

from glyphparts.storage.workspace import Workspace

DASHBOARD_VARIABLE = "GLYPHPARTS_DASHBOARD_PID"  # a run ends with it, as its server does

_OVERLAP = "An earlier run of this deployment is still working."


@contextmanager
def alone_in_deployment(workspace: Workspace) -> Iterator[None]:
    """Cancel this run if it would overlap another of its deployment.

    The system frees a file lock however its holder ends. A slot of Prefect's own concurrency limit
    stays taken for ever if the server stops during a run, and every later run is then cancelled.
    """
    if (run := _deployed_run()) is None:
        yield
        return
    if dashboard := os.environ.get(DASHBOARD_VARIABLE):
        threading.Thread(target=_exit_with, args=[int(dashboard)], daemon=True).start()
    with ExitStack() as stack:
        try:
            stack.enter_context(workspace.lock(f"deployment-{run.deployment_id}", wait=False))
        except BlockingIOError:
            with get_client(sync_client=True) as client:
                client.set_flow_run_state(run.id, Cancelled(message=_OVERLAP), force=True)
            raise Abort(_OVERLAP) from None
        yield


def print_failure(error: Exception) -> None:
    """On a full disk, neither the history page nor Prefect can say why a deployed run failed."""
    if _deployed_run():
        print(f"glyphparts: a run failed: {error}", file=sys.stderr)


def _deployed_run() -> FlowRun | None:
    context = FlowRunContext.get()
    run = context.flow_run if context else None
    return run if run and run.deployment_id else None


def _exit_with(pid: int) -> None:
    with suppress(psutil.NoSuchProcess):
        psutil.Process(pid).wait()
    os._exit(1)
