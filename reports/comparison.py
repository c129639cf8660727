"""What differs between two runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from glyphparts.reports.metrics import Estimate, paired_difference
from glyphparts.storage.runs import RunRecord, flatten_settings

Change = tuple[Any, Any]  # before, after

_NAMED = 5


@dataclass(frozen=True)
class InputChanges:
    added: list[str]  # faces and image sets, each with its side
    removed: list[str]
    changed: list[str]  # the same name with other content, or on another side
    settings: dict[str, Change]
    versions: dict[str, Change]

    def summarise(self) -> list[str]:
        groups = {
            "added": self.added,
            "removed": self.removed,
            "changed": self.changed,
            "other settings:": list(self.settings),
            "other versions:": list(self.versions),
        }
        return [f"{verb} {_some(names)}" for verb, names in groups.items() if names]


@dataclass(frozen=True)
class NewMistake:
    source: str
    label: str
    answer: str | None


@dataclass(frozen=True)
class MethodChange:
    """The change in the whole rate is the model's effect plus the test set's."""

    method: str
    before: float
    after: float
    model_effect: Estimate | None  # on the images that both runs read; None without any
    test_set_effect: float | None  # None when the model's is
    newly_wrong: list[NewMistake]
    newly_right: int


@dataclass(frozen=True)
class Comparison:
    before: str
    after: str
    inputs: InputChanges
    model_changed: bool
    images_shared: int
    images_added: int
    images_removed: int
    methods: list[MethodChange]

    @property
    def test_set_changed(self) -> bool:
        return bool(self.images_added or self.images_removed)


def compare_inputs(before: RunRecord, after: RunRecord) -> InputChanges:
    old, new = _sources(before), _sources(after)
    return InputChanges(
        added=[_with_sides(name, new) for name in sorted(new.keys() - old.keys())],
        removed=[_with_sides(name, old) for name in sorted(old.keys() - new.keys())],
        changed=[
            _with_sides(name, new) for name in sorted(old) if new.get(name, old[name]) != old[name]
        ],
        settings=_differences(flatten_settings(before.settings), flatten_settings(after.settings)),
        versions=_differences(before.versions, after.versions),
    )


def compare_runs(
    before: RunRecord, after: RunRecord, old: pd.DataFrame, new: pd.DataFrame
) -> Comparison:
    """`old` and `new` are the runs' predictions."""
    old_pictures, new_pictures = set(old["picture"]), set(new["picture"])
    old_methods, new_methods = _by_method(old), _by_method(new)
    return Comparison(
        before.id,
        after.id,
        compare_inputs(before, after),
        model_changed=before.models != after.models,
        images_shared=len(old_pictures & new_pictures),
        images_added=len(new_pictures - old_pictures),
        images_removed=len(old_pictures - new_pictures),
        methods=[
            _compare_method(name, old_methods[name], table)
            for name, table in new_methods.items()
            if name in old_methods
        ],
    )


def _by_method(predictions: pd.DataFrame) -> dict[str, pd.DataFrame]:
    names = predictions["method"]
    if len(set(predictions["model"]) - {""}) > 1:
        names = names + " (" + predictions["model"] + ")"
    return {str(name): table for name, table in predictions.groupby(names, sort=False)}


def _compare_method(name: str, old: pd.DataFrame, new: pd.DataFrame) -> MethodChange:
    before, after = (100 * float(table["correct"].mean()) for table in (old, new))
    new = new[new["picture"].isin(old["picture"])]
    old = old.drop_duplicates("picture").set_index("picture").loc[new["picture"]]
    effect = paired_difference(new, old) if len(new) else None
    was, now = old["correct"].to_numpy(), new["correct"].to_numpy()
    lost = new.loc[was & ~now, ["source", "label", "answer"]].fillna("").sort_values("source")
    return MethodChange(
        name,
        before,
        after,
        effect,
        test_set_effect=after - before - effect.value if effect else None,
        newly_wrong=[
            NewMistake(s, label, a or None) for s, label, a in lost.itertuples(index=False)
        ],
        newly_right=int((now & ~was).sum()),
    )


def _sources(run: RunRecord) -> dict[str, set[tuple[str, str]]]:
    sources: dict[str, set[tuple[str, str]]] = {}
    for each in run.sources:
        sources.setdefault(each.name, set()).add((each.side, each.content_hash))
    for key, verdict in run.held.items():
        sources.setdefault(verdict.name, set()).add(("held back", key))
    for file in run.skipped:
        sources.setdefault(file.name, set()).add(("not used", ""))
    return sources


def _with_sides(name: str, sources: Mapping[str, set[tuple[str, str]]]) -> str:
    return f"{name} ({', '.join(sorted({side for side, _ in sources[name]}))})"


def _differences(old: Mapping[str, Any], new: Mapping[str, Any]) -> dict[str, Change]:
    return {
        key: (old.get(key), new.get(key)) for key in {**old, **new} if old.get(key) != new.get(key)
    }


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - _NAMED} more" if len(names) > _NAMED else ""
    return ", ".join(names[:_NAMED]) + more
