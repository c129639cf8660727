"""`glyphparts serve`"""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from glyphparts.cli.options import ModelPath, Workers


def serve(
    folder: Annotated[
        Path | None, Argument(metavar="[FOLDER]", help="Images whose readings are to be checked.")
    ] = None,
    model: ModelPath = None,
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="0 takes a free one.")] = 8420,
    workers: Workers = None,
) -> None:
    """Read images over HTTP, with a page to correct readings and teach from them."""
    from glyphparts.api.serve import serve

    def on_ready(address: str) -> None:
        print(f"Page     {address}\nOpenAPI  {address}/openapi.json")
        print("Press Ctrl-C to stop.", flush=True)

    with suppress(KeyboardInterrupt):
        serve(folder, model, port=port, on_ready=on_ready, workers=workers)
