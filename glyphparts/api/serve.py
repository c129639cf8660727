"""Serve a model over HTTP, on this machine alone."""

import os
import socket
from collections.abc import Callable
from pathlib import Path

import uvicorn

from glyphparts.errors import UsageError
from glyphparts.inputs.files import PathName
from glyphparts.runtime.workers import use_workers, worker_count
from glyphparts.service.app import make_app
from glyphparts.service.readers import ServedModel
from glyphparts.service.review import Review

_HOST = "127.0.0.1"


def serve(
    folder: PathName | None = None,
    model: PathName | None = None,
    *,
    port: int = 8420,
    on_ready: Callable[[str], None] = print,
    workers: int | None = None,
) -> None:
    """Answer requests until interrupted. `folder` holds images whose readings are to be checked."""
    with use_workers(workers):
        served = ServedModel(None if model is None else Path(model).absolute())
        review = None if folder is None else Review(Path(folder), served)
        app = make_app(served, review, worker_count())
        try:
            listener = socket.create_server((_HOST, port))
        except OSError as error:
            cause = os.strerror(error.errno or 0).lower()
            raise UsageError(
                f"cannot use port {port}: {cause}; choose another with --port"
            ) from None
        with listener:
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            on_ready(f"http://{_HOST}:{listener.getsockname()[1]}")
            settings = uvicorn.Config(app, log_level="error", access_log=False, proxy_headers=False)
            uvicorn.Server(settings).run([listener])
