"""A Prefect server of our own, on loopback, that cannot outlive this process.

Prefect's temporary server is orphaned by signals, and migrates the user's own database.
"""

import http.client
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from glyphparts.errors import GlyphpartsError, UsageError
from glyphparts.flows.server_process import HOST, PAGES_ROUTE
from glyphparts.storage.workspace import Workspace
from glyphparts.tasks import NO_TELEMETRY

_START_SECONDS = 180
_STOP_SECONDS = 5
_ROOM_BYTES = 1_000_000
_PASSWORDS = ("PREFECT_SERVER_API_AUTH_STRING", "PREFECT_API_AUTH_STRING")


class ServerError(GlyphpartsError):
    """Prefect's server did not start, has stopped, or cannot do what it is asked."""


@dataclass(frozen=True)
class Server:
    port: int
    home: Path
    process: subprocess.Popen[bytes]

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.port}"

    def wait(self) -> None:
        """The port has listened from the start, so one request lasts until the server is up."""
        connection = http.client.HTTPConnection(HOST, self.port, timeout=_START_SECONDS)
        try:
            connection.request("GET", "/api/health")
            connection.getresponse()
        except OSError as error:
            raise self.failure("did not start") from error
        finally:
            connection.close()

    def failure(self, what: str) -> ServerError:
        try:
            check_room(self.home)
        except ServerError as error:
            return error
        return ServerError(f"Prefect's server {what}; see {self.home / 'server.log'}")

    @contextmanager
    def connect(self) -> Iterator[None]:
        from glyphparts.tasks.reporting import pages_served_at

        self.wait()
        try:
            # Without a port, so that the links hold in any later dashboard of this workspace
            with connect(f"{self.url}/api"), pages_served_at(PAGES_ROUTE):
                yield
        except ServerError as error:
            raise self.failure("failed") from error


def check_room(home: Path) -> None:
    """Only a write can tell whether the database can grow, as free space does not show a quota."""
    try:
        with tempfile.TemporaryFile(dir=home) as file:
            file.write(bytes(_ROOM_BYTES))
    except OSError as error:
        raise ServerError(f"cannot write to {home}: {error.strerror}") from error


@contextmanager
def start_server(workspace: Workspace, port: int = 0, dashboard: bool = False) -> Iterator[Server]:
    """Start a server without waiting for it. A dashboard has the UI and the scheduler too."""
    workspace.claim()
    home = workspace.local_folder("prefect")
    check_room(home)
    command = [sys.executable, "-P", "-m", "glyphparts.flows.server_process", workspace.root]
    with (home / "server.log").open("ab") as log:
        process = subprocess.Popen(
            [*command, str(port), "dashboard" if dashboard else "private"],
            stdin=subprocess.PIPE,  # the server stops when this closes, however we end
            stdout=subprocess.PIPE,
            stderr=log,
            env=_environment(home),
            # Ctrl-C must leave it up, to record how the run ended. Each system heeds one of these.
            process_group=0,
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        )
    with process:
        try:
            assert process.stdout
            answer = process.stdout.readline().decode().strip()  # the port, or why it has none
            if not answer:
                raise Server(port, home, process).failure("did not start")
            if not answer.isdigit():
                raise UsageError(f"cannot use port {port}: {answer}; choose another with --port")
            yield Server(int(answer), home, process)
        finally:
            assert process.stdin
            process.stdin.close()
            try:
                process.wait(_STOP_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()


def _environment(home: Path) -> dict[str, str]:
    """The user's Prefect settings are for their own server: one would point ours at its database.

    Only a password is kept, if the client has one too, as they expect a dashboard to ask for it.
    """
    kept = _PASSWORDS if all(map(os.environ.get, _PASSWORDS)) else ()
    inherited = {
        name: value
        for name, value in os.environ.items()
        if name in kept or not name.upper().startswith("PREFECT_")
    }
    return {
        **inherited,
        **NO_TELEMETRY,
        "PREFECT_HOME": str(home),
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

        with server.connect():
            yield


@contextmanager
def connect(address: str) -> Iterator[None]:
    import httpx
    from prefect import get_client
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker
    from prefect.settings import PREFECT_API_URL, temporary_settings

    with temporary_settings({PREFECT_API_URL: address}):
        try:
            client = get_client(sync_client=True)
        except (ValueError, httpx.InvalidURL) as cause:
            raise UsageError(f"check PREFECT_API_URL and the proxy variables: {cause}") from None
        if error := client.api_healthcheck():
            raise UsageError(
                f"no Prefect server answers at {address} ({error}); start it, or unset "
                "PREFECT_API_URL"
            )
        try:
            yield
        except httpx.HTTPError as cause:
            reason = str(cause).partition("\n")[0] or type(cause).__name__
            raise ServerError(f"the Prefect server at {address} failed: {reason}") from cause
        finally:
            APILogWorker.drain_all(timeout=2)
            EventsWorker.drain_all(timeout=2)
