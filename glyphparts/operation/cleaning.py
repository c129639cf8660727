"""Delete what no run still refers to."""

import re
from dataclasses import dataclass

from glyphparts.errors import UsageError
from glyphparts.storage.model_store import is_kept, read_ledger
from glyphparts.storage.runs import RunRecord, read_runs
from glyphparts.storage.workspace import Workspace

IN_USE = "in-use"  # the lock that runs share, and that cleaning needs alone
# Shards, and what a killed run left of one. The folder may hold the user's own files too.
_OURS = re.compile(r"shards/[a-z-]+/\.?[0-9a-f]{32}(\.(parquet|arrays|model|partial))?")


@dataclass(frozen=True)
class Cleaning:
    files: dict[str, int]  # the size of each deleted file, by name
    kept_bytes: int


def clean_workspace(workspace: Workspace, keep: int, dry_run: bool) -> Cleaning:
    """Keep the shards of the last `keep` runs of each kind, and those that promoted models need."""
    try:
        with workspace.lock(IN_USE, wait=False):
            found = workspace.sizes("shards")
            sizes = {name: size for name, size in found.items() if _OURS.fullmatch(name)}
            wanted = _referenced(workspace, keep)
            unused = {name: size for name, size in sizes.items() if name not in wanted}
            for name in () if dry_run else unused:
                workspace.delete(name)
    except BlockingIOError:
        raise UsageError("a run is using the workspace; clean it when that has ended") from None
    return Cleaning(unused, sum(sizes.values()) - sum(unused.values()))


def _referenced(workspace: Workspace, keep: int) -> set[str]:
    by_kind: dict[str, list[RunRecord]] = {}
    for run in read_runs(workspace):
        if not run.error:
            by_kind.setdefault(run.kind, []).append(run)
    names = {name for runs in by_kind.values() for run in runs[::-1][:keep] for name in run.shards}
    for candidate in read_ledger(workspace).candidates:
        if candidate.is_promoted:
            names.update(candidate.validation)
            if not is_kept(workspace, candidate):  # its shard may be the last good copy
                names.update(candidate.shards)
    return names
