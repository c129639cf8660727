"""From a text and a typeface to one picture, of a kind that is chosen at random."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from glyphparts.fonts.scripts import shaped_scripts
from glyphparts.lines.strip import SHAPED_STRETCH, resize
from glyphparts.synthesis.dice import Dice
from glyphparts.synthesis.line_images import LineImage, photograph, screenshot
from glyphparts.synthesis.line_staging import Conditions
from glyphparts.synthesis.line_styles import as_blocks, as_dots, shrunk, with_small_ending
from glyphparts.synthesis.typesetting import SPACE, SetLine, Typeface, set_line

_EM, _FINE = 44, 3


@dataclass(frozen=True, slots=True)
class Mix:
    """The share of each kind of picture. The rest are photographs."""

    screens: float = 0.13
    prints: float = 0.1
    dots: float = 0.025
    overlays: float = 0.065
    blocky: float = 0.3  # of the overlays
    letterspaced: float = 0.1  # of all kinds
    loose: float = 0.3  # of the photographs
    displays: float = 0.0  # of the photographs


class LineGenerator:
    """For one thread, as it seeds that thread's effects."""

    def __init__(self, dice: Dice) -> None:
        self._dice = dice
        self._previous: SetLine | None = None
        dice.seed_kernels()

    def __call__(
        self,
        text: Sequence[str],
        face: Typeface,
        mix: Mix,
        detail: float = 1.0,
        joined: bool = False,
        fixed_em: int | None = None,
    ) -> LineImage | None:
        """None if the face leaves a character blank.

        `detail` is how many times more pixels the script needs than Latin, a `joined` one is never
        tracked, and a bitmap font has a `fixed_em`.
        """
        line = self._picture(text, face, mix, detail, joined, fixed_em)
        if line is None or not shaped_scripts(text) or self._dice.chance(0.15):
            return line
        rows, columns = line.image.shape
        width = round(columns * SHAPED_STRETCH * self._dice.ratio(0.85, 1.15))
        return replace(line, image=resize(line.image, width, rows))

    def crop(self, text: str, face: Typeface, detail: float) -> LineImage | None:
        """One of a text's letters or digits, cut out of its word."""
        dice = self._dice
        word = dice.choice(text.split())
        place = dice.randrange(len(word))
        cut = (int(place > 0), int(place + 1 < len(word))) if dice.chance(0.6) else (0, 0)
        shown = word[place - cut[0] : place + 1 + cut[1]]
        line = self._set(shown, face, _EM, "none", self._tracking(0))
        if line is None or not word[place].isalnum():
            return None
        conditions = Conditions(dice.chance(0.15), fewest_pixels=7 * detail)
        return photograph(line, self._previous or line, cut, conditions, dice)

    def _picture(
        self,
        text: Sequence[str],
        face: Typeface,
        mix: Mix,
        detail: float,
        joined: bool,
        fixed_em: int | None,
    ) -> LineImage | None:
        dice = self._dice
        kind = dice.random() * (1.5 * (mix.screens + mix.dots) if fixed_em else 1)
        # Wide gaps between a few characters, or beside a sign, are spaces to any reader.
        is_wordy = len(text) > 3 and all(each.isalnum() or each == SPACE for each in text)
        tracking = 0.0 if joined else self._tracking(mix.letterspaced * is_wordy)
        if kind < mix.screens:
            em = fixed_em or round(dice.ratio(8.6, 19) * detail**0.6)
            if not fixed_em and dice.chance(0.4):  # as browsers do, at fractions of a pixel
                line = self._set(text, face, _FINE * em, "none", min(tracking, tracking / 4))
                return screenshot(shrunk(line, _FINE, dice), dice) if line else None
            hintings = ("grey", "subpixel", "none") + ("mono",) * (em > 11 * detail**0.5)
            line = self._set(text, face, em, dice.choice(hintings), max(tracking, 0) / 3)
            return screenshot(line, dice) if line else None
        overlaid = dice.chance(0.6 if fixed_em else mix.overlays)
        if kind < mix.screens + mix.dots or fixed_em or (overlaid and dice.chance(mix.blocky)):
            em = fixed_em or round(dice.uniform(12, 17) * detail**0.6)
            line = self._set(text, face, em, "mono", max(tracking, 0))
            zoom, detail = max(round(50 / em), 3), 1.3 * detail
            line = line and (as_blocks(line, zoom) if overlaid else as_dots(line, zoom, dice))
        else:
            line = self._set(text, face, _EM, "none", tracking)
        if line is None:
            return None
        printed = kind > 1 - mix.prints
        if printed:
            conditions = Conditions(harshness=0, fewest_pixels=7 * detail)
        elif overlaid:
            conditions = Conditions(harshness=0.3, overlaid=True, fewest_pixels=5.5 * detail)
        else:
            loose, display = dice.chance(mix.loose), dice.chance(mix.displays)
            conditions = Conditions(
                loose, display=display, fewest_pixels=(6.2 + 3 * display) * detail
            )
        cut = self._cut(line) if not joined and dice.chance(0.12) else (0, 0)
        small = 0.4 if conditions.display else 0.08
        other, self._previous = self._previous or line, line
        if len(text) > 3 and text[-1].isdigit() and not joined and dice.chance(small):
            scale = dice.uniform(0.5 - 0.17 * conditions.display, 0.8)
            has_unit = conditions.display and scale < 0.6 and dice.chance(0.5)
            line = with_small_ending(line, scale, other.ink if has_unit else None)
        return photograph(line, other, cut, conditions, dice)

    def _tracking(self, letterspaced: float) -> float:
        dice = self._dice
        if dice.chance(letterspaced):
            return dice.ratio(0.08, 0.55)
        return dice.uniform(-0.06, 0.1) * dice.chance(0.45)

    def _set(
        self, text: Sequence[str], face: Typeface, em: int, hinting: str, tracking: float
    ) -> SetLine | None:
        gap = self._dice.ratio(0.9, 2.2) if self._dice.chance(0.4) else 1
        line = set_line(face.shape(text, em, hinting), em, round(tracking * em), gap)
        return line if line and line.ink.any() else None

    def _cut(self, line: SetLine) -> tuple[int, int]:
        """How many labels to leave outside the crop at each end, a space with its neighbour."""
        labels = line.labels
        if len(labels) < 5:
            return 0, 0
        first, last = self._dice.choice(((1, 0), (0, 1), (1, 1)))
        first, last = first * (1 + (labels[1] == SPACE)), last * (1 + (labels[-2] == SPACE))
        return first, last
