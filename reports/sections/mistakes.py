"""A gallery of wrong answers."""

from dataclasses import dataclass

from glyphparts.glyph import Pixels
from glyphparts.reports.pictures import thumbnail_uri
from glyphparts.reports.results import Evaluation, Results, Section

_SHOWN = 44


@dataclass(frozen=True)
class Mistake:
    pixels: Pixels
    label: str
    answer: str
    confidence: float
    source: str


def build(results: Results) -> Section | None:
    if not results.evaluations:
        return None
    galleries = [
        {
            "evaluation": each,
            "count": int((~each.predictions["correct"]).sum()),
            "tiles": [(thumbnail_uri(m.pixels), m) for m in choose_mistakes(each)],
        }
        for each in results.detailed
    ]
    return Section("Mistakes", view={"galleries": galleries})


def choose_mistakes(evaluation: Evaluation, right: str = "correct") -> list[Mistake]:
    """The most confident ones, family by family, so that one odd font cannot fill the page."""
    predictions = evaluation.predictions
    wrong = predictions[~predictions[right]].fillna({"answer": ""})
    wrong = wrong.sort_values("confidence", ascending=False, kind="stable")
    turn = wrong.groupby("family").cumcount().sort_values(kind="stable")
    chosen = wrong.loc[turn.index[:_SHOWN]].sort_index()  # in order, each shard is read once
    mistakes = [
        Mistake(pixels, row["label"], row["answer"], row["confidence"], row["source"])
        for place, row in zip(chosen.index, chosen.to_dict("records"), strict=True)
        if (pixels := evaluation.picture(place)) is not None
    ]
    return sorted(mistakes, key=lambda each: -each.confidence)
