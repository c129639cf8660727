"""Where the spaces are, by the distances between a line's characters.

The network sees only a few characters at once, and does not know the taught font's space. In a font
of fixed pitch, it takes the room beside a narrow character for one.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from glyphparts.glyph import CharacterClass, Floats
from glyphparts.lines.centres import Flags
from glyphparts.lines.framing import Reals
from glyphparts.lines.strip import HEIGHT, LOG_WIDTH, OFFSET, STEP
from glyphparts.words.templates import Templates

_MOST_FACES = 8
_FEWEST_GAPS = 3
_REACH = 5.0  # characters, over which perspective hardly changes the scale
_LEAST_SPREAD = 0.06  # of a distance, as a share of the usual one
_MOST_ODDS = 6.0
_SIDE_BEARINGS = 0.25  # of the usual ink's width, in a font that is not known


class Spacing:
    """Each taught face is one account of the distances. Fixed pitch and any font are two more."""

    def __init__(
        self,
        templates: Templates,
        classes: Sequence[CharacterClass],
        columns: Sequence[tuple[str, ...]],
    ) -> None:
        column_of = {label: i for i, each in enumerate(columns) for label in each}
        em, left, _, advance, space = templates.metrics.T
        middles = left + templates.shapes[:, 1] / np.maximum(em, 1) / 2
        # Templates do not name their faces, but faces seldom share the width of their space.
        faces = defaultdict[float, Reals](lambda: np.full((len(columns), 2), np.nan))
        is_known = (em > 0) & (space > 0) & (len(np.unique(space)) <= _MOST_FACES)
        for row in np.flatnonzero(is_known).tolist():
            for label in classes[templates.classes[row]].labels:
                if label in column_of:
                    faces[space[row]][column_of[label]] = middles[row], advance[row] - middles[row]
        # (F, C, 2) from the pen to the ink's middle, and from there to the next pen
        self._halves = np.array([np.full((len(columns), 2), 0.5), *faces.values()])
        self._spaces = np.array([1.0, *faces])[:, None]

    def odds(self, columns: list[int], steps: list[int], band: Floats, is_tight: Flags) -> Reals:
        """The log odds of a space in each gap between N characters.

        `is_tight` marks the gaps that surely have none, from which the scale is taken.
        """
        count = is_tight.sum()
        if count < _FEWEST_GAPS:
            return np.zeros(len(is_tight))
        distances = np.diff(STEP * np.array(steps) + HEIGHT * band[steps, OFFSET])
        halves, widths = self._halves[:, columns], np.exp(band[steps, LOG_WIDTH])
        any_font = (widths[:-1] + widths[1:]) / 2 + _SIDE_BEARINGS * widths.mean()
        expected = np.vstack([any_font, halves[:, :-1, 1] + halves[:, 1:, 0]])
        is_whole = np.isfinite(expected).all(axis=1)
        expected, spaces = expected[is_whole], self._spaces[is_whole[1:]]
        places = np.arange(len(distances))
        near = np.exp(-np.abs(places - places[:, None]) / _REACH) * is_tight[:, None]
        np.fill_diagonal(near, 0)
        usual = distances @ near / near.sum(axis=0) + 1e-3
        scales = distances @ near / (expected @ near + 1e-9)
        misses = (distances - scales * expected) / usual
        # The mean size of a miss, as a kerned pair or a misread letter is far off.
        spreads = np.maximum((np.abs(misses) @ is_tight + 0.1) / (count + 1), _LEAST_SPREAD / 2)
        beliefs = (spreads.min() / spreads) ** count
        spread = np.maximum(spreads[1:, None], _LEAST_SPREAD)
        short = np.maximum(spaces * scales[1:] / usual - misses[1:], 0)  # wider is a space too
        odds = ((np.abs(misses[1:]) - short) / spread).clip(-_MOST_ODDS, _MOST_ODDS)
        return np.asarray(beliefs[1:] @ odds / beliefs.sum())
