"""The child process of `start_server`: Prefect's API, and for a dashboard its UI and our pages."""

import asyncio
import gc
import os
import socket
import sys
import threading
import time
from typing import IO, Any

from glyphparts.runtime.helpers import take_pipes
from glyphparts.storage.workspace import Workspace

HOST = "127.0.0.1"
PAGES_ROUTE = "/glyphparts"
_LAST_EVENTS_SECONDS = 0.5  # task runs reach the database through a queue


def _exit_with_parent(pipe: IO[bytes]) -> None:
    os.read(pipe.fileno(), 1)
    time.sleep(_LAST_EVENTS_SECONDS)
    os._exit(0)  # SQLite's journal makes this safe, and an orderly stop takes seconds


def _create_app(workspace: Workspace, dashboard: bool) -> Any:
    from prefect.server.api.collections import KNOWN_VIEWS
    from prefect.server.api.server import create_app
    from starlette.requests import Request
    from starlette.responses import HTMLResponse, Response
    from starlette.routing import Route

    def page(request: Request) -> Response:
        run = request.path_params.get("run")
        name = f"runs/{run}/report.html" if run else "history.html"
        if run == ".." or not workspace.exists(name):
            return Response("No run has written this page yet.", 404)
        return HTMLResponse(workspace.read(name))

    # The UI has the server download these. With no address, it serves the copies that it ships.
    KNOWN_VIEWS.update(dict.fromkeys(KNOWN_VIEWS, ""))
    app = create_app(ephemeral=not dashboard, final=True)
    if dashboard:
        app.router.routes[:0] = [
            Route(f"{PAGES_ROUTE}/history.html", page),
            Route(f"{PAGES_ROUTE}/runs/{{run}}/report.html", page),
        ]
    return app


async def _prepare_database(workspace: Workspace) -> None:
    from prefect.server.database import provide_database_interface

    home = workspace.local_folder("prefect")
    with workspace.lock("prefect"):  # two runs may start at once
        if not (home / "created").exists():  # a kill may have left half of the tables
            for path in home.glob("prefect.db*"):
                path.unlink()
        await provide_database_interface().create_db()
        (home / "created").touch()


async def _serve(workspace: Workspace, listener: socket.socket, dashboard: bool) -> None:
    import uvicorn

    await _prepare_database(workspace)
    app = _create_app(workspace, dashboard)
    gc.freeze()
    gc.enable()
    await uvicorn.Server(uvicorn.Config(app, log_level="warning")).serve([listener])


def _listen(port: int, to_parent: IO[bytes]) -> socket.socket:
    """Tells the parent the port, or why it cannot be had."""
    with to_parent:
        try:
            listener = socket.create_server((HOST, port))
        except OSError as error:
            to_parent.write(str(error.strerror).partition(" (while")[0].lower().encode())
            sys.exit(1)
        to_parent.write(b"%d\n" % listener.getsockname()[1])
    return listener


if __name__ == "__main__":
    root, port, mode = sys.argv[1:]
    from_parent, to_parent = take_pipes()
    listener = _listen(int(port), to_parent)
    threading.Thread(target=_exit_with_parent, args=[from_parent], daemon=True).start()
    gc.disable()  # start-up makes a million objects and next to no garbage
    os.environ["PREFECT_SERVER_DATABASE_MIGRATE_ON_START"] = "false"
    os.environ["PREFECT_API_URL"] = f"http://{HOST}:{listener.getsockname()[1]}/api"
    os.chdir(os.environ["PREFECT_HOME"])  # away from the user's .env and prefect.toml
    asyncio.run(_serve(Workspace(root), listener, mode == "dashboard"))
