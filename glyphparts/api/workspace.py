"""Look after a workspace: its models, held fonts, runs and shards. None of this needs Prefect."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from glyphparts.errors import UsageError
from glyphparts.operation import promotion, screening
from glyphparts.operation.cleaning import Cleaning, clean_workspace
from glyphparts.operation.history import publish_history
from glyphparts.reports.comparison import Comparison, compare_runs
from glyphparts.storage.model_store import locate_model, read_ledger
from glyphparts.storage.runs import HISTORY_PAGE, Verdict, find_run, read_runs
from glyphparts.storage.workspace import DEFAULT_WORKSPACE, Workspace

Location = str | Path | None


@dataclass(frozen=True)
class ModelEntry:
    run: str
    current: bool
    outcome: str
    reason: str
    classes: int
    path: str | None  # None once it has been deleted


def list_models(workspace: Location = None) -> list[ModelEntry]:
    """Every model that a run has offered, oldest first."""
    opened = _open(workspace)
    ledger = read_ledger(opened)
    return [
        ModelEntry(
            each.run,
            each.model == ledger.current,
            each.promotion.outcome,
            each.promotion.reason,
            each.classes,
            opened.url(name) if (name := locate_model(opened, each)) else None,
        )
        for each in ledger.candidates
    ]


def roll_back(run: str | None = None, workspace: Location = None) -> str:
    """Make a run's model current, by default the one promoted before. Returns that run's id."""
    opened = _open(workspace)
    chosen = promotion.roll_back(opened, run)
    publish_history(opened)
    return chosen.run


def admit(fonts: Sequence[str] | None = None, workspace: Location = None) -> list[Verdict]:
    """Let fonts that screening held back into the next run; all of them by default."""
    return screening.admit_fonts(_open(workspace), fonts)


def clean(workspace: Location = None, *, keep: int = 1, dry_run: bool = False) -> Cleaning:
    """Delete the shards that neither the last `keep` runs of a kind nor a promoted model needs."""
    return clean_workspace(_open(workspace), keep, dry_run)


def compare(
    before: str = "previous", after: str = "latest", workspace: Location = None
) -> Comparison:
    opened = _open(workspace)
    runs = [run for run in read_runs(opened) if not run.error]
    new = find_run(runs, after)
    if before == "previous":  # an evaluation or a sweep may lie between two rebuilds
        runs = [run for run in runs if run.kind == new.kind and run.started <= new.started]
        if len(runs) == 1:
            raise UsageError(f"no `{new.kind}` came before {new.id}; name the two runs to compare")
    old = find_run(runs, before)
    tables = (io.BytesIO(opened.read(run.file("predictions.parquet"))) for run in (old, new))
    return compare_runs(old, new, *map(pd.read_parquet, tables))


def _open(location: Location) -> Workspace:
    workspace = Workspace.at(location or DEFAULT_WORKSPACE)
    if not workspace.exists(HISTORY_PAGE):
        raise UsageError(f"no run has ended in {workspace.root}; name another with --workspace")
    workspace.claim()
    return workspace
