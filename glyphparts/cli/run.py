"""The commands that run a flow: run, sweep, evaluate and dashboard."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from glyphparts.cli.options import Chars, Charset, Json, Workers, WorkspaceLocation

if TYPE_CHECKING:
    from glyphparts.stages.report import RunSummary

ConfigName = Annotated[
    str | None,
    Argument(metavar="PRESET|CONFIG.toml", help="A packaged preset such as demo, or a file."),
]
Fonts = Annotated[
    list[str] | None,
    Option("--fonts", metavar="PATH", help="A font, a folder or an installed family. Repeatable."),
]
Images = Annotated[
    list[str] | None,
    Option("--images", metavar="FOLDER|LABELS.csv", help="Labelled images. Repeatable."),
]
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


def run(
    config: ConfigName = None,
    fonts: Fonts = None,
    images: Images = None,
    chars: Chars = None,
    charset: Charset = None,
    method: Methods = None,
    baseline: Baselines = None,
    split: Split = None,
    workspace: WorkspaceLocation = None,
    scheduler: Scheduler = None,
    workers: Workers = None,
    as_json: Json = False,
) -> None:
    """Build a data set and a model, evaluate it, and write a report."""
    from glyphparts.api import flows

    summary = flows.run(
        config,
        fonts=fonts,
        images=images,
        chars=chars,
        charset=charset,
        methods=method,
        baselines=baseline,
        split=split,
        workspace=workspace,
        scheduler=scheduler,
        workers=workers,
    )
    _print(summary, as_json)


def sweep(
    config: ConfigName = "sweep",
    fonts: Fonts = None,
    chars: Chars = None,
    charset: Charset = None,
    workspace: WorkspaceLocation = None,
    scheduler: Scheduler = None,
    workers: Workers = None,
    as_json: Json = False,
) -> None:
    """Compare models, methods, settings and distortions on one data set."""
    from glyphparts.api import flows

    summary = flows.sweep(
        config,
        fonts=fonts,
        chars=chars,
        charset=charset,
        workspace=workspace,
        scheduler=scheduler,
        workers=workers,
    )
    _print(summary, as_json)


def evaluate(
    data: Annotated[
        list[str],
        Argument(
            metavar="(LABELS.csv | FOLDER | TRUTH.jsonl)...", help="Labelled crops or scenes."
        ),
    ],
    model: Annotated[
        list[str] | None,
        Option("--model", metavar="MODEL", help="Repeatable.  [default: the bundled ASCII model]"),
    ] = None,
    method: Methods = None,
    predictions: Annotated[
        list[str] | None,
        Option(metavar="FILE", help="Another program's answers, as JSON Lines or CSV. Repeatable."),
    ] = None,
    baseline: Baselines = None,
    chars: Chars = None,
    charset: Charset = None,
    workspace: WorkspaceLocation = None,
    scheduler: Scheduler = None,
    workers: Workers = None,
    as_json: Json = False,
) -> None:
    """Score models, or another program's answers, on labelled data."""
    from glyphparts.api import flows

    summary = flows.evaluate(
        data,
        models=model or (),
        predictions=predictions or (),
        methods=method,
        baselines=baseline,
        chars=chars,
        charset=charset,
        workspace=workspace,
        scheduler=scheduler,
        workers=workers,
    )
    _print(summary, as_json)
    if summary.skipped:
        raise typer.Exit(1)


def dashboard(
    config: ConfigName = None,
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="0 takes a free one.")] = 4200,
    fonts: Fonts = None,
    workspace: WorkspaceLocation = None,
    workers: Workers = None,
) -> None:
    """Serve Prefect's UI on this machine, and rebuild on the configured schedule."""
    from glyphparts.api import flows

    def on_ready(address: str) -> None:
        print(f"Dashboard  {address}/v2/dashboard")
        print(f"History    {address}/glyphparts/history.html")
        print(f"API        {address}/api")
        print("Press Ctrl-C to stop.", flush=True)

    with suppress(KeyboardInterrupt):
        flows.dashboard(
            config, port=port, on_ready=on_ready, fonts=fonts, workspace=workspace, workers=workers
        )


def _spotting_lines(summary: "RunSummary") -> Iterator[tuple[str, str]]:
    spotted = [each for each in summary.results if "f1" in each]
    several = len({each["model"] for each in spotted}) > 1
    for each in spotted:
        name = f"{each['method']} ({each['model']})" if several else each["method"]
        f1 = "" if each["f1"] is None else f"F1 {each['f1']:.1f}, "
        yield f"Spotting {each['data']}", f"{f1}{each['false']} false ({name})"


def _print(summary: "RunSummary", as_json: bool) -> None:
    if as_json:
        print(json.dumps(asdict(summary), default=dict, ensure_ascii=False))
        return
    note = " on seen fonts" if summary.seen_fonts else ""
    lines = [(name, f"{rate:.1f}%{note}") for name, rate in summary.rates.items()]
    lines += _spotting_lines(summary)
    if summary.computed or summary.reused:
        lines.append(
            ("Glyph and part shards", f"{summary.computed} computed, {summary.reused} reused")
        )
    if summary.held:
        lines.append(("Held back", ", ".join(summary.held)))
    if summary.promotion:
        lines.append((f"Model {summary.promotion.outcome}", summary.promotion.reason))
        if summary.promotion.outcome in ("promoted", "unchanged"):
            lines.append(("Model", str(summary.current_model)))
        else:
            lines.append(("New model", str(summary.model)))
            lines.append(("To make it current", f"glyphparts rollback {summary.id}"))
    lines.append(("Report", summary.report))
    width = max(len(name) for name, _ in lines)
    for name, value in lines:
        print(f"{name:{width}}  {value}")
