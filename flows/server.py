"""A Prefect server of our own, on loopback, that cannot outlive this process.

Prefect's temporary server is orphaned by signals, and migrates the user's own database.
"""

import http.client
import os
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from glyphparts.errors import GlyphpartsError, UsageError
from glyphparts.storage.workspace import Workspace

_HOST = "127.0.0.1"
_START_SECONDS = 180
_STOP_SECONDS = 5


@dataclass(frozen=True)
class Server:
    port: int
    log: Path

    @property
    def url(self) -> str:
        return f"http://{_HOST}:{self.port}"

    def wait(self) -> None:
        """The port has listened from the start, so one request lasts until the server is up."""
        connection = http.client.HTTPConnection(_HOST, self.port, timeout=_START_SECONDS)
        try:
            connection.request("GET", "/api/health")
            connection.getresponse()
        except OSError as error:
            raise GlyphpartsError(f"Prefect's server did not start; see {self.log}") from error
        finally:
            connection.close()


@contextmanager
def start_server(workspace: Workspace, port: int = 0, dashboard: bool = False) -> Iterator[Server]:
    """Start a server without waiting for it. A dashboard has the UI and the scheduler too."""
    workspace.claim()
    home = workspace.local_folder("prefect")
    try:
        listener = socket.create_server((_HOST, port))
    except OSError as error:
        cause = os.strerror(error.errno or 0).lower()
        raise UsageError(f"cannot use port {port}: {cause}; choose another with --port") from None
    server = Server(listener.getsockname()[1], home / "server.log")
    command = [sys.executable, "-P", "-m", "glyphparts.flows.server_process", workspace.root]
    with listener, server.log.open("ab") as log:
        process = subprocess.Popen(
            [*command, str(listener.fileno()), "dashboard" if dashboard else "private"],
            stdin=subprocess.PIPE,  # the server stops when this closes, however we end
            stdout=log,
            stderr=log,
            pass_fds=[listener.fileno()],
            env=os.environ | _settings(home, server),
            process_group=0,  # Ctrl-C must leave it up, to record how the run ended
        )
    with process:
        try:
            yield server
        finally:
            assert process.stdin
            process.stdin.close()
            try:
                process.wait(_STOP_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()


def _settings(home: Path, server: Server) -> dict[str, str]:
    return {
        "PREFECT_HOME": str(home),
        "PREFECT_API_URL": f"{server.url}/api",
        "PREFECT_SERVER_API_MAX_PARAMETER_SIZE": "0",  # thousands of fonts may be named one by one
        "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
        "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
        "PREFECT_UI_STATIC_DIRECTORY": str(home / "ui"),  # the installation may be read-only
        "PREFECT_SERVER_SERVICES_SCHEDULER_LOOP_SECONDS": "20",
    }


def quieten_prefect() -> None:
    """Keep Prefect's log off the screen; it still reaches the server. Call before importing it."""
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")


@contextmanager
def prefect_api(workspace: Workspace) -> Iterator[None]:
    """Use the server in PREFECT_API_URL, or else a private one."""
    quieten_prefect()
    if address := os.environ.get("PREFECT_API_URL"):
        with connect(address):
            yield
        return
    with start_server(workspace) as server:
        import glyphparts.flows.rebuild  # noqa: F401  (seconds of imports, while the server starts)

        server.wait()
        with connect(f"{server.url}/api"):
            yield


@contextmanager
def connect(address: str) -> Iterator[None]:
    from prefect import get_client
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker
    from prefect.settings import PREFECT_API_URL, temporary_settings

    with temporary_settings({PREFECT_API_URL: address}):
        if error := get_client(sync_client=True).api_healthcheck():
            raise UsageError(
                f"no Prefect server answers at {address} ({error}); start it, or unset "
                "PREFECT_API_URL"
            )
        try:
            yield
        finally:
            APILogWorker.drain_all(timeout=2)
            EventsWorker.drain_all(timeout=2)
