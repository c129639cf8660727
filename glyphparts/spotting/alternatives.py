"""Turn the chosen guesses into detections, each with its rival readings."""

import numpy as np

from glyphparts.spotting.guesses import Guesses, quads_of, turn_between, turns_of
from glyphparts.spotting.types import Detection, Reading

_MOST_ALTERNATIVES = 8
_LEAST_SHARE = 0.01


def detections_of(guesses: Guesses, chosen: Guesses) -> list[Detection]:
    candidates = chosen["candidate"]
    guesses = guesses[np.isin(guesses["candidate"], candidates)]
    misfits = -guesses["fitness"]
    order = np.lexsort((misfits, guesses["candidate"]))
    guesses, misfits = guesses[order], misfits[order]
    quads, turns = quads_of(guesses), turns_of(guesses)
    classes, rows = guesses["class_index"].tolist(), guesses["template"].tolist()
    detections = []
    for best, stop in np.searchsorted(guesses["candidate"], [candidates, candidates + 1]).T:
        confidence = float(1 / (1 + np.exp(-guesses["score"][best])))
        shares = np.exp(misfits[best] - misfits[best:stop])
        distinct = [best]
        for row in best + np.flatnonzero(shares >= _LEAST_SHARE)[1:]:
            same = [each for each in distinct if classes[each] == classes[row]]
            if not same or turn_between(turns[same], turns[row]).min() > 0.5:
                distinct.append(row)
        alternatives = tuple(
            Reading(classes[row], quads[row], confidence * float(shares[row - best]), rows[row])
            for row in distinct[1 : _MOST_ALTERNATIVES + 1]
        )
        agreement = float(guesses["agreement"][best])
        detections.append(
            Detection(classes[best], quads[best], confidence, rows[best], alternatives, agreement)
        )
    return detections
