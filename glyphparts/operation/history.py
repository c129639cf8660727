"""Publish the history page, after anything that it shows has changed."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from glyphparts.config import Config, named_workspace
from glyphparts.errors import GlyphpartsError
from glyphparts.reports.history import render_history
from glyphparts.reports.subject import name_model_file
from glyphparts.storage.model_store import read_ledger
from glyphparts.storage.runs import HISTORY_PAGE, RunKind, RunRecord, printable, read_runs
from glyphparts.storage.workspace import Workspace


def publish_history(workspace: Workspace) -> None:
    with workspace.lock(HISTORY_PAGE):
        runs = read_runs(workspace)
        for run in runs:
            if run.kind == "evaluate" and not (run.error or run.data_names):
                _name_from_report(workspace, run)
        workspace.write(HISTORY_PAGE, render_history(runs, read_ledger(workspace)))


def publish_record(workspace: Workspace, record: RunRecord) -> None:
    record.save(workspace)  # last of a run's files, so that a listed run is a whole one
    publish_history(workspace)


def publish_bad_settings(
    kind: RunKind, source: str | Path | Config | None, settings: Mapping[str, Any], error: Exception
) -> None:
    """Record a run that its configuration stopped, if that names a workspace which exists."""
    with suppress(GlyphpartsError, OSError):  # the caller reports the first error
        workspace = Workspace.at(named_workspace(source, settings))
        if workspace.is_claimed:
            publish_record(workspace, RunRecord(kind=kind, error=printable(error)))


def _name_from_report(workspace: Workspace, run: RunRecord) -> None:
    """Older records do not say what was evaluated, but the tables of their reports do."""
    with suppress(FileNotFoundError, ValueError):
        figures = json.loads(workspace.read(run.file("report.json")))
        rows = figures.get("rates", []) + figures.get("spotting", [])
        models = (name_model_file(r["model"]) if r["model"] else r["method"] for r in rows)
        run.model_names = list(dict.fromkeys(models))
        run.data_names = list(dict.fromkeys(row["data"] for row in rows))
