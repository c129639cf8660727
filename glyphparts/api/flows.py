"""Run the flows from Python. Each call starts a private Prefect server unless one is named."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from glyphparts.config import Config, given_settings, load_config
from glyphparts.errors import UsageError
from glyphparts.flows.server import prefect_api
from glyphparts.storage.workspace import Workspace

if TYPE_CHECKING:
    from glyphparts.operation.report import RunSummary
    from glyphparts.storage.runs import RunKind

ConfigSource = str | Path | Config | None
Paths = str | Path | Sequence[str | Path]


def run(config: ConfigSource = None, *, workers: int | None = None, **settings: Any) -> RunSummary:
    """Build a data set and a model, evaluate it, promote it and write the report.

    `config` is a preset's name, a TOML file or a Config. Keywords such as `fonts` and `workspace`
    override its settings.
    """
    return _call("rebuild:rebuild", *_resolve_run("run", config, settings), workers=workers)


def sweep(config: ConfigSource, *, workers: int | None = None, **settings: Any) -> RunSummary:
    """Build and evaluate each variant in a configuration's `sweep` table."""
    return _call("sweep:sweep", *_resolve_run("sweep", config, settings), workers=workers)


def pretrain(
    config: ConfigSource = "pretrain", *, workers: int | None = None, **settings: Any
) -> RunSummary:
    """Train the line network, going on from the workspace's checkpoint. It needs PyTorch."""
    return _call("pretrain:pretrain", *_resolve(config, settings), workers=workers)


def evaluate(
    data: Paths = (),
    *,
    lines: Paths = (),
    models: Paths = (),
    predictions: Paths = (),
    workers: int | None = None,
    **settings: Any,
) -> RunSummary:
    """Score models, or files of another program's answers, on labelled crops, scenes or lines.

    Useful keywords are `methods`, `chars`, `charset`, `baselines` and `workspace`.
    """
    config, parameters = _resolve_run("evaluate", None, settings)
    files = {"data": data, "lines": lines, "models": models, "predictions": predictions}
    lists = {key: [os.fspath(p) for p in _as_list(paths)] for key, paths in files.items()}
    if not (lists["data"] or lists["lines"]):
        raise UsageError(
            "nothing to evaluate; name labelled crops or scenes, or lines with --lines"
        )
    given = {"settings": parameters["settings"], **lists}
    return _call("evaluate:evaluate", config, given, workers=workers)


def dashboard(
    config: ConfigSource = None,
    *,
    port: int = 4200,
    on_ready: Callable[[str], None] = print,
    workers: int | None = None,
    **settings: Any,
) -> None:
    """Serve Prefect's UI and the scheduled rebuild on loopback, until interrupted."""
    from glyphparts.flows.dashboard import serve_dashboard

    resolved, parameters = _resolve(config, settings)
    serve_dashboard(resolved, parameters | {"workers": workers}, port, on_ready)


def _as_list(paths: Paths) -> Sequence[str | Path]:
    return [paths] if isinstance(paths, str | Path) else paths


def _resolve_run(
    kind: RunKind, source: ConfigSource, settings: dict[str, Any]
) -> tuple[Config, dict[str, Any]]:
    """A run that cron starts has nobody to read its error, so the history shows it too."""
    try:
        return _resolve(source, settings)
    except UsageError as error:
        from glyphparts.operation.history import publish_bad_settings

        publish_bad_settings(kind, source, settings, error)
        raise


def _resolve(source: ConfigSource, settings: dict[str, Any]) -> tuple[Config, dict[str, Any]]:
    """Check the settings before a server is started, and put them as a flow's parameters."""
    config = load_config(source).updated(**settings)
    # Only what was given, as a scheduled run reads the rest from the file again.
    given: dict[str, Any] = {
        key: set(value) if isinstance(value, Mapping) else True
        for key, value in given_settings(settings).items()
    }
    overrides = config.model_dump(
        mode="json", include=None if isinstance(source, Config) else given
    )
    overrides["workspace"] = Workspace.at(config.workspace).root
    name = None if source is None or isinstance(source, Config) else str(source)
    return config, {"config": name, "settings": overrides}


def _call(flow: str, config: Config, parameters: dict[str, Any], workers: int | None) -> RunSummary:
    with prefect_api(Workspace.at(config.workspace)):
        function = resolve_name(f"glyphparts.flows.{flow}")
        summary: RunSummary = function(**parameters, workers=workers)
    return summary
