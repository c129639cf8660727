"""The commands that run a flow: run, sweep, evaluate, pretrain and dashboard."""

from contextlib import suppress
from typing import Annotated, Any

from typer import Argument, Exit, Option

from glyphparts.cli.options import (
    Chars,
    Charset,
    ConfigName,
    Fonts,
    Images,
    Json,
    Lines,
    Network,
    Workers,
    WorkspaceLocation,
    with_options,
)
from glyphparts.cli.summary import print_summary

Methods = Annotated[
    list[str] | None, Option("--method", metavar="NAME", help="A method to score. Repeatable.")
]
Baselines = Annotated[
    list[str] | None,
    Option("--baseline", metavar="NAME", help="Also score tesseract or rapidocr. Repeatable."),
]
Split = Annotated[
    str | None,
    Option(metavar="family|none", help="Test on held-out families, or on distorted taught glyphs."),
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Compute on the workers of this Dask scheduler.")
]

_SHARED = {
    "chars": Chars,
    "charset": Charset,
    "workspace": WorkspaceLocation,
    "scheduler": Scheduler,
    "workers": Workers,
}


@with_options(
    fonts=Fonts,
    images=Images,
    lines=Lines,
    network=Network,
    methods=Methods,
    baselines=Baselines,
    split=Split,
    **_SHARED,
)
def run(config: ConfigName = None, as_json: Json = False, **options: Any) -> None:
    """Build a data set and a model, evaluate it, and write a report."""
    from glyphparts.api import flows

    print_summary(flows.run(config, **options), as_json)


@with_options(fonts=Fonts, network=Network, **_SHARED)
def sweep(config: ConfigName = "sweep", as_json: Json = False, **options: Any) -> None:
    """Compare models, methods, settings and distortions on one data set."""
    from glyphparts.api import flows

    print_summary(flows.sweep(config, **options), as_json)


@with_options(methods=Methods, baselines=Baselines, **_SHARED)
def evaluate(
    data: Annotated[
        list[str] | None,
        Argument(
            metavar="[LABELS.csv | FOLDER | TRUTH.jsonl]...", help="Labelled crops or scenes."
        ),
    ] = None,
    lines: Lines = None,
    model: Annotated[
        list[str] | None,
        Option(
            "--model",
            metavar="MODEL",
            help="A file, or `current` for the workspace's. Repeatable.  "
            "[default: the bundled model]",
        ),
    ] = None,
    predictions: Annotated[
        list[str] | None,
        Option(metavar="FILE", help="Another program's answers, as JSON Lines or CSV. Repeatable."),
    ] = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Score models, or another program's answers, on labelled data."""
    from glyphparts.api import flows

    summary = flows.evaluate(
        data or (), lines=lines or (), models=model or (), predictions=predictions or (), **options
    )
    print_summary(summary, as_json)
    if summary.skipped:
        raise Exit(1)


@with_options(fonts=Fonts, workspace=WorkspaceLocation, workers=Workers)
def pretrain(config: ConfigName = "pretrain", as_json: Json = False, **options: Any) -> None:
    """Train the line network on generated lines. It takes hours, and can be stopped and resumed."""
    from glyphparts.api import flows

    print_summary(flows.pretrain(config, **options), as_json)


@with_options(fonts=Fonts, workspace=WorkspaceLocation, workers=Workers)
def dashboard(
    config: ConfigName = None,
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="0 takes a free one.")] = 4200,
    **options: Any,
) -> None:
    """Serve Prefect's UI on this machine, and rebuild on the configured schedule."""
    from glyphparts.api import flows

    def on_ready(address: str) -> None:
        print(f"Dashboard  {address}/v2/dashboard")
        print(f"History    {address}/glyphparts/history.html")
        print(f"API        {address}/api")
        print("Press Ctrl-C to stop.", flush=True)

    with suppress(KeyboardInterrupt):
        flows.dashboard(config, port=port, on_ready=on_ready, **options)
