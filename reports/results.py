"""What a report is made from, and what each of its sections gives back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from glyphparts.glyph import Pixels
from glyphparts.reports.scene_scores import SceneEvaluation
from glyphparts.storage.model_file import Model
from glyphparts.storage.runs import RunRecord

_MOST_DETAILED = 4


@dataclass(frozen=True, eq=False)
class Evaluation:
    """One method of one model, on one set of pictures."""

    model: str  # empty for another program
    method: str
    data: str
    # The columns of storage.runs.PREDICTIONS. Evaluations of the same data have the same rows.
    predictions: pd.DataFrame
    picture: Callable[[int], Pixels | None]  # by row; None for an image that could not be read
    images_per_second: float | None = None  # on one core, in batches
    latency_seconds: float | None = None  # of one image alone
    distortion: tuple[str, float] | None = None  # in a sweep: its kind and amount

    @property
    def title(self) -> str:
        return f"{self.method} ({self.model})" if self.model else self.method

    @property
    def rate(self) -> float:
        return round(100 * float(self.predictions["correct"].mean()), 2)


@dataclass(frozen=True, eq=False)
class Results:
    record: RunRecord
    evaluations: Sequence[Evaluation] = ()
    not_run: Mapping[str, str] = field(default_factory=dict)  # baseline -> why
    model: Model | None = None  # the one that the run built
    specimens: Mapping[str, bytes] = field(default_factory=dict)  # PNGs of the held fonts, by hash
    scenes: Sequence[SceneEvaluation] = ()
    lines: Sequence[Evaluation] = ()  # whose labels and answers are whole texts
    learning_curves: Mapping[str, Sequence[Mapping[str, float]]] = field(default_factory=dict)
    model_location: str | None = None  # of `model`: a path, or a URL

    @property
    def undistorted(self) -> list[Evaluation]:
        return [each for each in self.evaluations if each.distortion is None]

    @property
    def by_data(self) -> dict[str, list[Evaluation]]:
        groups: dict[str, list[Evaluation]] = {}
        for each in self.undistorted:
            groups.setdefault(each.data, []).append(each)
        return groups

    @property
    def detailed(self) -> list[Evaluation]:
        """The few that get a gallery and a matrix of their own."""
        return self.undistorted[:_MOST_DETAILED]

    def name(self, evaluation: Evaluation) -> str:
        """The method, with its model where that is needed to tell it from another."""
        models = {each.model for each in self.evaluations if each.model}
        return evaluation.title if len(models) > 1 else evaluation.method


@dataclass(frozen=True, eq=False)
class Section:
    """Both mappings are variables of the section's template."""

    title: str
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)  # also saved as figures
    view: Mapping[str, Any] = field(default_factory=dict)
