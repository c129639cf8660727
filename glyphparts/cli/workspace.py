"""The commands that look after a workspace: models, rollback, admit, compare and clean."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from glyphparts.cli.options import Json, WorkspaceLocation
from glyphparts.errors import UsageError

if TYPE_CHECKING:
    from glyphparts.reports.comparison import Comparison, MethodChange

_LISTED = 20

RunName = Annotated[str, Argument(help="A run's id or a part of it, `previous` or `latest`.")]


def models(workspace: WorkspaceLocation = None, as_json: Json = False) -> None:
    """List a workspace's models; * marks the current one."""
    from glyphparts.api.workspace import list_models

    entries = list_models(workspace)
    if as_json:
        print(json.dumps({"models": list(map(asdict, entries))}, ensure_ascii=False))
        return
    for each in entries:
        mark, gone = "*" if each.current else " ", "" if each.path else " (deleted)"
        print(f"{mark} {each.run}  {each.classes} classes{gone}  {each.outcome}: {each.reason}")


def rollback(
    run: Annotated[
        str | None, Argument(help="The run whose model to use.  [default: the one before]")
    ] = None,
    workspace: WorkspaceLocation = None,
) -> None:
    """Make an earlier or a rejected model current, until the inputs change."""
    from glyphparts.api.workspace import roll_back

    print(f"The current model is now that of {roll_back(run, workspace)}.")


def admit(
    fonts: Annotated[
        list[str] | None, Argument(help="Held fonts, by name, file or the report's code.")
    ] = None,
    everything: Annotated[bool, Option("--all", help="Admit every held font.")] = False,
    workspace: WorkspaceLocation = None,
) -> None:
    """Let fonts that screening held back into the next run."""
    from glyphparts.api import workspace as api

    if bool(fonts) == everything:
        raise UsageError("name the fonts to admit, or pass --all")
    admitted = api.admit(fonts or None, workspace)
    print(f"Admitted {', '.join(each.name for each in admitted) or 'nothing: no font is held'}.")


def clean(
    workspace: WorkspaceLocation = None,
    keep: Annotated[
        int, Option(metavar="N", min=0, help="Keep the shards of the last N runs of each kind.")
    ] = 1,
    dry_run: Annotated[bool, Option("--dry-run", help="Only say what would go.")] = False,
) -> None:
    """Delete shards that are no longer used. Reports and promoted models stay."""
    from glyphparts.api import workspace as api

    cleaning = api.clean(workspace, keep=keep, dry_run=dry_run)
    for stage, count in Counter(name.split("/")[1] for name in cleaning.files).items():
        print(f"{count:7} {stage}")
    print(
        f"{'Would delete' if dry_run else 'Deleted'} {len(cleaning.files)} shards, "
        f"{sum(cleaning.files.values()) / 1e6:,.1f} MB; {cleaning.kept_bytes / 1e6:,.1f} MB stay."
    )


def compare(
    before: RunName = "previous",
    after: RunName = "latest",
    workspace: WorkspaceLocation = None,
    as_json: Json = False,
) -> None:
    """Show what changed between two runs, and whether the model or the test set did."""
    from glyphparts.api import workspace as api

    comparison = api.compare(before, after, workspace)
    if as_json:
        fields = asdict(comparison) | {"test_set_changed": comparison.test_set_changed}
        print(json.dumps(fields, ensure_ascii=False))
    else:
        print(*_describe(comparison), sep="\n")


def _describe(comparison: Comparison) -> Iterator[str]:
    inputs = comparison.inputs
    yield f"{comparison.before} -> {comparison.after}"
    yield f"Model: {'changed' if comparison.model_changed else 'the same'}"
    yield (
        f"Test set: {'changed' if comparison.test_set_changed else 'the same'} "
        f"({comparison.images_shared} images in both, {comparison.images_added} added, "
        f"{comparison.images_removed} removed)"
    )
    for title, names in (
        ("Added", inputs.added),
        ("Removed", inputs.removed),
        ("Changed", inputs.changed),
    ):
        yield from (f"{title}: {name}" for name in names)
    for title, changes in (("Setting", inputs.settings), ("Version", inputs.versions)):
        yield from (f"{title} {key}: {old} -> {new}" for key, (old, new) in changes.items())
    for method in comparison.methods:
        yield from _describe_method(method)


def _describe_method(change: MethodChange) -> Iterator[str]:
    yield f"\n{change.method}: {change.before:.1f}% -> {change.after:.1f}%"
    if change.model_effect is None:
        yield "  no image is in both runs, so the rates cannot be compared"
        return
    yield f"  from the model: {change.model_effect}"
    yield f"  from the test set: {change.test_set_effect:+z.1f} points"
    yield f"  {change.newly_right} newly right, {len(change.newly_wrong)} newly wrong"
    for each in change.newly_wrong[:_LISTED]:
        yield f"    {each.label} read as {each.answer or 'nothing'}  {each.source}"
    if len(change.newly_wrong) > _LISTED:
        yield "    ... --json lists them all"
