"""Scores of whole lines."""

from collections import Counter
from collections.abc import Iterator

import pandas as pd
from rapidfuzz.distance import Levenshtein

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
