"""Seven-segment faces of random proportions, as meters and clocks have."""

import cv2
import numpy as np

from glyphparts.glyph import Glyph
from glyphparts.synthesis.dice import Dice
from glyphparts.synthesis.typesetting import GlyphFace

# The usual names: a is the top, b to f go clockwise from it, and g is the middle.
_LIT = {
    "0": ["abcdef"], "1": ["bc"], "2": ["abdeg"], "3": ["abcdg"], "4": ["bcfg"], "5": ["acdfg"],
    "6": ["acdefg", "acdefg", "cdefg"], "7": ["abc", "abc", "abcf"], "8": ["abcdefg"],
    "9": ["abcdfg", "abcdfg", "abcfg"], "-": ["g"], "A": ["abcefg"], "C": ["adef"], "E": ["adefg"],
    "F": ["aefg"], "H": ["bcefg"], "L": ["def"], "P": ["abefg"], "U": ["bcdef"], "d": ["bcdeg"],
    "n": ["ceg"], "o": ["cdeg"], "r": ["eg"], "t": ["defg"],
}  # fmt: skip
_ENDS = {
    "a": ((0, 0), (1, 0)), "b": ((1, 0), (1, 0.5)), "c": ((1, 0.5), (1, 1)), "d": ((0, 1), (1, 1)),
    "e": ((0, 0.5), (0, 1)), "f": ((0, 0), (0, 0.5)), "g": ((0, 0.5), (1, 0.5)),
}  # fmt: skip
SEGMENT_LABELS = "".join(_LIT) + ".:"
_EM = 64
_FRACTION_BITS = 4


def segment_face(dice: Dice) -> GlyphFace:
    thickness = _EM * dice.ratio(0.05, 0.19)
    width = round(_EM * dice.uniform(0.42, 0.68))
    spacing = _EM * dice.uniform(0.1, 0.35)
    gap, point = thickness * dice.uniform(-0.3, 0.45), dice.uniform(0, 0.6) * thickness
    ghost = dice.uniform(0, 55) * dice.chance(0.3)  # an unlit segment is seldom quite invisible
    slant = dice.uniform(0.03, 0.2) * dice.chance(0.65)
    lean = round(slant * _EM)

    def draw(shapes: list[tuple[np.typing.NDArray[np.float64], float]]) -> np.ndarray:
        ink = np.zeros((_EM, width + lean), np.uint8)
        for corners, level in sorted(shapes, key=lambda each: each[1]):
            leaning = corners + np.outer(_EM - corners[:, 1], [slant, 0]) - 0.5
            fixed = np.round(leaning * 2**_FRACTION_BITS).astype(np.int32)
            cv2.fillConvexPoly(ink, fixed, (level,), cv2.LINE_AA, _FRACTION_BITS)
        return ink

    bars = {}
    for name, ends in _ENDS.items():
        first, last = np.array(ends) * [width - thickness, _EM - thickness] + thickness / 2
        along = (last - first) / np.linalg.norm(last - first)
        first, last, across = first + along * gap, last - along * gap, along[::-1] * thickness / 2
        start, end = first + along * point, last - along * point
        bars[name] = np.array(
            [first, start + across, end + across, last, end - across, start - across]
        )
    advance = (width + spacing) / _EM
    glyphs = []
    for label, forms in _LIT.items():
        lit = dice.choice(forms)
        ink = draw([(bar, 255 if name in lit else ghost) for name, bar in bars.items()])
        left, _, columns, _ = cv2.boundingRect(ink)
        glyphs.append(Glyph(label, ink[:, left : left + columns], "", _EM, left / _EM, 1, advance))
    side = min(max(thickness * dice.uniform(0.9, 1.4), 5), 12)
    square = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * side
    room = max(side + 3 - spacing, 1) + dice.chance(0.4) * spacing
    for label, heights in ((".", [_EM - side]), (":", [0.25 * _EM, 0.65 * _EM])):
        ink = draw([(square + np.array([0, height]), 255) for height in heights])
        ink = ink[:, : cv2.boundingRect(ink)[2] + cv2.boundingRect(ink)[0]]
        left_edge = (room - spacing - side) / 2 / _EM
        glyphs.append(Glyph(label, ink, "", _EM, left_edge, 1, room / _EM))
    return GlyphFace(glyphs, dice)
