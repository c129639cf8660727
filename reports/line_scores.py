"""Scores of whole lines."""

from collections import Counter
from collections.abc import Iterator

import pandas as pd
from rapidfuzz.distance import Levenshtein

OUTCOMES = ("right", "wrong", "refused")
Edit = tuple[str, str]  # what was written and what was read; either may be empty


def count_errors(predictions: pd.DataFrame) -> list[int]:
    """Each line's edit distance. A line counts for no more errors than it has characters."""
    return [min(Levenshtein.distance(true, read), len(true)) for true, read in _pairs(predictions)]


def summarise_lines(predictions: pd.DataFrame) -> dict[str, float]:
    """Per cent of exact lines, and the character error rate in per cent."""
    characters = max(sum(len(true) for true, _ in _pairs(predictions)), 1)
    return {
        "exact": round(100 * float(predictions["exact"].mean()), 2),
        "cer": round(100 * sum(count_errors(predictions)) / characters, 2),
    }


def outcomes_at(predictions: pd.DataFrame, threshold: float) -> dict[str, float]:
    """Per cent of the lines, were those below a confidence refused."""
    given = predictions["answer"].notna() & (predictions["confidence"] >= threshold)
    shares = given & predictions["exact"], given & ~predictions["exact"], ~given
    per_cents = (round(100 * float(each.mean()), 1) for each in shares)
    return {"threshold": threshold, **dict(zip(OUTCOMES, per_cents, strict=True))}


def suggest_threshold(predictions: pd.DataFrame, error_rate: float) -> float | None:
    """The lowest that lets at most this share of wrong ones through, on enough lines to tell."""
    answered = predictions[predictions["answer"].notna()]
    for threshold in (each / 100 for each in range(100)):
        given = answered["exact"][answered["confidence"] >= threshold]
        if len(given) * error_rate >= 1 and (~given).mean() <= error_rate:
            return threshold
    return None


def count_edits(predictions: pd.DataFrame) -> Counter[Edit]:
    return Counter(
        (
            "" if edit.tag == "insert" else true[edit.src_pos],
            "" if edit.tag == "delete" else read[edit.dest_pos],
        )
        for true, read in _pairs(predictions)
        for edit in Levenshtein.editops(true, read)
    )


def mark_differences(true: str, read: str) -> tuple[list[tuple[str, bool]], ...]:
    """Both texts in pieces, each with whether it differs from the other text."""
    blocks = list(Levenshtein.opcodes(true, read))
    return (
        [(true[each.src_start : each.src_end], each.tag != "equal") for each in blocks],
        [(read[each.dest_start : each.dest_end], each.tag != "equal") for each in blocks],
    )


def _pairs(predictions: pd.DataFrame) -> Iterator[tuple[str, str]]:
    return zip(predictions["label"], predictions["answer"].fillna(""), strict=True)
