"""From the order in which characters stand to the order in which they are written."""

import unicodedata
from collections.abc import Sequence
from itertools import groupby


def logical_order(labels: Sequence[str]) -> list[int]:
    """Turn a mostly right-to-left line round, but not its numbers or its Latin words."""
    kinds = [_direction(label) for label in labels]
    if kinds.count("R") <= kinds.count("L") // 2:
        return list(range(len(labels)))
    padded = ["", *kinds, ""]
    forward = [
        kind == "L" or (not kind and padded[i] == padded[i + 2] == "L")
        for i, kind in enumerate(kinds)
    ]
    runs = [(kept, list(run)) for kept, run in groupby(range(len(labels)), forward.__getitem__)]
    return [i for kept, run in reversed(runs) for i in (run if kept else reversed(run))]


def _direction(label: str) -> str:
    kind = unicodedata.bidirectional(label[0])
    return "R" if kind in ("R", "AL") else "L" if kind in ("L", "EN", "AN") else ""
