"""Read one line: look at it, and while in doubt, straighten what was seen and look again."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from glyphparts.errors import UsageError
from glyphparts.fonts.scripts import script_of, shaped_scripts
from glyphparts.glyph import Pixels
from glyphparts.inputs.charsets import Characters
from glyphparts.lines import calibration, network
from glyphparts.lines.beam_search import MISFIT, NEGLIGIBLE, Alphabet, Lattice, Match
from glyphparts.lines.calibration import Calibration, log_odds
from glyphparts.lines.decoding import Decoder, Emitted
from glyphparts.lines.framing import MAX_STRIP_WIDTH, Band, Frame
from glyphparts.lines.grammar import Grammar
from glyphparts.lines.looks import STRAIGHTENED, Look, amended, choose, mean_over
from glyphparts.lines.placing import Placer
from glyphparts.lines.quick import quick_model
from glyphparts.lines.results import UNKNOWN, Line
from glyphparts.lines.strip import HEIGHT, SHAPED_STRETCH, whole_steps
from glyphparts.storage.model_file import Model
from glyphparts.words import templates

_SURE = 0.5  # after a further look, at which no more are taken
_QUICKLY_SURE = 0.8  # at which our network is believed, and a slow one is not asked
_WELL_FRAMED = 0.55  # of the strip's height; smaller text loses its points and accents
_USUAL_LENGTH, _LONG = 7, 20  # characters
_MARKED = 1.6  # how much higher a line may be for its marks
# The stretch and the margin of each further look.
_STRETCHES, _MARGINS = (1.0, 1.25, 0.85), (0.09, 0.05, 0.14)


@dataclass(frozen=True, slots=True, eq=False)
class Reading:
    line: Line | None  # None for an image without text
    confidence: float  # that the whole text is right
    looks: list[Look]
    best: Look
    evidence: float  # the confidence before calibration, in log odds

    @property
    def text(self) -> str:
        return unicodedata.normalize("NFC", self.line.text) if self.line else ""


class LineReader:
    """Several threads may use one at once."""

    def __init__(self, model: Model, characters: Characters) -> None:
        self._network, taught = network.open_with_words(model)
        self.prepare = self._network.prepare  # once, for an image with many frames
        fitted = model.sections.get(calibration.SECTION)
        self._calibration = Calibration.from_arrays(fitted)
        taught = calibration.with_unknown_words(taught, fitted)
        kept = model.sections.get(templates.SECTION)
        glyphs = templates.Templates(**kept) if kept else None
        self._decode = Decoder(taught, model.classes, characters.allows, glyphs)
        self.labels = self._decode.labels  # all that it may answer
        if not self.labels:
            raise UsageError("the model has none of the characters of --chars and --charset")
        self._shaped = shaped_scripts(self.labels)
        self._place = Placer(taught, model.classes)
        # Two networks' confidences are, once both were calibrated on the user's own lines.
        self._are_comparable = "transcripts" in model.settings
        own = quick_model(model)
        self._quick: LineReader | None = LineReader(own, characters) if own else None
        if self._quick and self._quick._decode.columns != self._decode.columns:
            self._quick = None  # it would be sure of another character, for want of the right one

    def __call__(self, image: Pixels, frame: Frame | None = None, hopeless: float = 0) -> Reading:
        """Read a whole grey or RGB image, or the line that a frame holds.

        No further look is taken once the characters' mean confidence is below `hopeless`.
        """
        if self._quick is None:
            return self._read(image, frame, hopeless)
        first = self._quick(image, frame, hopeless)
        if first.line and _by_length(first.confidence, first.text, _USUAL_LENGTH) > _QUICKLY_SURE:
            return first
        second = self._read(image, frame, hopeless)
        is_surer = self._are_comparable and first.confidence > second.confidence
        return first if first.line and is_surer else second

    def _read(self, image: Pixels, frame: Frame | None, hopeless: float) -> Reading:
        frame, image = frame or Frame.of_box(0, 0, *image.shape[1::-1]), self.prepare(image)
        looks = [self._look(image, self._network.aim(image, frame))]
        widening = 1.0
        if self._shaped and not self._shaped.isdisjoint(map(script_of, looks[0].text)):
            widening, first = SHAPED_STRETCH, looks[0].frame
            if first.box is None:  # a detector may have left the marks outside
                first = first._replace(ribbon=first.ribbon * (1, 1, _MARKED, _MARKED))
            width = min(whole_steps(widening * frame.width), MAX_STRIP_WIDTH)
            looks = [self._look(image, first._replace(width=width))]
        verdict = choose(looks)
        is_long = len(looks[0].text) > _LONG and looks[0].fill > _WELL_FRAMED
        # A long line that is well framed mostly errs in narrow letters, which need more width.
        stretches = sorted(_STRETCHES, reverse=True) if is_long else _STRETCHES
        margins = _MARGINS[: self._network.further_looks]
        for stretch, margin in zip(stretches, margins, strict=False):
            # From the first straightened look that the text fills, so that errors do not add up.
            seen = [each for each in looks if each.band] or looks
            source = next((each for each in seen[1:] if each.fill > STRAIGHTENED), seen[-1])
            if (
                source.band is None
                or self._is_settled(looks, verdict.evidence)
                or verdict.best.legibility < hopeless
            ):
                break
            tighter = source.band.tightened(source.frame, stretch * widening**0.7, margin)
            looks.append(self._look(image, tighter))
            verdict = choose(looks)
        return self._reading(looks, *amended(verdict, looks))

    def strangeness(self, image: Pixels) -> float:
        """The probability that a crop's one character is none of the allowed ones."""
        image = self.prepare(image)
        rows, columns = image.shape[:2]
        width = whole_steps(min(max(HEIGHT * columns / rows, 24), 48))
        frame = Frame.of_box(0, 0, min(columns, 16 * rows), rows)._replace(width=width)
        characters = self._look(image, frame).decoded.characters
        shares = (dict([*each.rivals, each[:2]]).get(UNKNOWN, 0.0) for each in characters)
        return min(max(shares, default=0.0), 1.0)

    def match(self, reading: Reading, grammar: Grammar) -> Reading | None:
        """The likeliest whole text that a grammar allows, or None if the line is no such text."""
        if reading.line is None:
            return reading
        looks = reading.looks
        lattices = [Lattice(each.decoded, self._alphabet, grammar) for each in looks]
        found = [each.whole() for each in lattices]
        fits = [log_odds(x[0].fit, x[0].misfit) if x else _evidence("", x) for x in found]
        if fits[looks.index(reading.best)] < 0 and mean_over(looks, fits) < 0:
            return None
        evidence, place, best = max(
            (mean_over(looks, [_evidence(own[0].text, each) for each in found]), place, own[0])
            for place, own in enumerate(found)
            if own
        )
        return self._reading(looks, looks[place], lattices[place].emitted(best), evidence)

    def stretches(self, reading: Reading, grammar: Grammar) -> list[Line]:
        """The stretches of a line that a grammar allows, likeliest first."""
        from glyphparts.lines.stretches import find_stretches  # slow to import

        looks = reading.looks
        lattices = [Lattice(each.decoded, self._alphabet, grammar.singly()) for each in looks]
        found = list(map(find_stretches, lattices))
        seen = [{each.match.text: each.evidence for each in reversed(own)} for own in found]

        def evidence(text: str) -> float:
            absent = (_evidence("", ()) - max([0, *own.values()]) / 2 for own in seen)
            return mean_over(looks, [own.get(text, x) for own, x in zip(seen, absent, strict=True)])

        # All come from one look, so that none overlaps another.
        totals = [sum(self._calibration(evidence(text)) for text in own) for own in seen]
        place = max(range(len(looks)), key=lambda each: (totals[each], each))
        if not found[looks.index(reading.best)] and totals[place] < 0.5:
            return []
        lines = []
        for stretch in found[place]:
            own = evidence(stretch.match.text) + stretch.evidence - seen[place][stretch.match.text]
            emitted = lattices[place].emitted(stretch.match)
            lines.append(self._reading(looks, looks[place], emitted, own).line)
        return sorted(filter(None, lines), key=lambda each: -each.confidence)

    @cached_property
    def _alphabet(self) -> Alphabet:
        return Alphabet(self._decode.columns)

    def _reading(
        self, looks: list[Look], best: Look, emitted: Sequence[Emitted], evidence: float
    ) -> Reading:
        line = self._place(emitted, best.frame, best.values, best.band, best.decoded.characters)
        confidence = self._calibration(evidence)
        if line:
            confidence *= UNKNOWN not in line.text
            line = replace(line, probability=confidence)
        return Reading(line, confidence, looks, best, evidence)

    def _look(self, image: Pixels, frame: Frame) -> Look:
        steps = self._network.look(image, frame)
        decoded = self._decode(steps.parts, steps.band if self._network.is_centred else None)
        text = "".join(each.label for each in decoded.characters)
        return Look(steps.frame, steps.strip, steps.band, Band.fit(steps.band), decoded, text)

    def _is_settled(self, looks: list[Look], evidence: float) -> bool:
        length = _USUAL_LENGTH if looks[1:] else _LONG
        confidence = _by_length(self._calibration(evidence), looks[-1].text, length)
        if len(looks) == 1:
            return bool(confidence > self._network.sure and looks[0].fill > _WELL_FRAMED)
        return confidence > _SURE or looks[-1].text == looks[-2].text


def _by_length(confidence: float, text: str, length: int) -> float:
    """That of so many characters: some of a long line's are always in doubt, whoever looks."""
    return float(confidence ** min(length / max(len(text), 1), 1))


def _evidence(text: str, matches: Sequence[Match]) -> float:
    """That of a text in one look, which may have found it too unlikely to keep."""
    for each in matches:
        if each.text == text:
            return each.evidence
    return log_odds(NEGLIGIBLE / 3, MISFIT + (matches[0].mass if matches else 0))
