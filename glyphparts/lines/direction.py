"""From the order in which characters stand to the order in which they are written.

It undoes the usual cases of Unicode's bidirectional algorithm, which has no exact inverse.
"""

import re
import unicodedata
from collections.abc import Sequence

_KINDS = {"L": "L", "R": "R", "AL": "R", "EN": "0", "AN": "0", "ET": "%", "CS": ",", "ES": ","}
_NUMBER = r"%*0+(?:,0+)*%*"
# What keeps its order within right-to-left text, and what is turned round within other text
_FORWARD = re.compile(rf"L(?:[^R]*(?:L|0%*))?|{_NUMBER}")
_BACKWARD = re.compile(r"R(?:[^L]*R)?")


def logical_order(labels: Sequence[str]) -> list[int]:
    """Turn right-to-left text round, but not the numbers or the Latin words within it."""
    kinds = "".join(_KINDS.get(unicodedata.bidirectional(label[0]), " ") for label in labels)
    order = list(range(len(labels)))
    if "R" not in kinds:
        return order
    mostly = kinds.count("R") > kinds.count("L") // 2
    for first, last in (
        [(0, len(order))] if mostly else (x.span() for x in _BACKWARD.finditer(kinds))
    ):
        for start, end in (each.span() for each in _FORWARD.finditer(kinds, first, last)):
            order[start:end] = order[start:end][::-1]
        order[first:last] = order[first:last][::-1]
    return order
