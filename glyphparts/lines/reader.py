"""Read one line: look at it, and while in doubt, straighten what was seen and look again."""

import unicodedata
from dataclasses import dataclass

from glyphparts.errors import ModelError, UsageError
from glyphparts.glyph import Floats, Pixels
from glyphparts.inputs.charsets import Characters
from glyphparts.lines import network, words
from glyphparts.lines.decoding import Decoded, Decoder
from glyphparts.lines.framing import Band, Frame
from glyphparts.lines.placing import Placer
from glyphparts.lines.results import Line
from glyphparts.storage.model_file import Model

_SURE = 0.5  # after a further look, at which no more are taken
_WELL_FRAMED = 0.55  # of the strip's height; smaller text loses its points and accents
_STRAIGHTENED = 0.7
_USUAL_LENGTH = 7
_FIRST_WEIGHT = 0.5  # of the first look, against a straightened one
# The stretch and the margin of each further look.
_FURTHER_LOOKS = ((1.0, 0.09), (1.25, 0.05), (0.85, 0.14))


@dataclass(frozen=True, slots=True, eq=False)
class Look:
    frame: Frame
    strip: Pixels
    values: Floats  # (T, BAND_VALUES)
    band: Band | None
    decoded: Decoded
    text: str  # from left to right

    @property
    def fill(self) -> float:
        """The share of the strip's height that the text takes."""
        return self.band.height if self.band else 1.0


@dataclass(frozen=True, slots=True, eq=False)
class Reading:
    line: Line | None  # None for an image without text
    confidence: float  # that the whole text is right
    looks: list[Look]
    best: Look

    @property
    def text(self) -> str:
        return unicodedata.normalize("NFC", self.line.text) if self.line else ""


class LineReader:
    """Several threads may use one at once."""

    def __init__(self, model: Model, characters: Characters) -> None:
        taught = words.LineWords.from_arrays(model.sections[words.SECTION])
        self._network = network.open_network(model.sections.get(network.SECTION, {}))
        self.prepare = self._network.prepare  # once, for an image with many frames
        if taught.vectors.shape[1] != self._network.dimensions:
            raise ModelError("the model is damaged: its line words do not fit its network")
        self._decode = Decoder(taught, model.classes, characters.allows)
        self.labels = self._decode.labels  # all that it may answer
        if not self.labels:
            raise UsageError("the model has none of the characters of --chars and --charset")
        self._place = Placer(taught, model.classes)

    def __call__(self, image: Pixels, frame: Frame | None = None) -> Reading:
        """Read a whole grey or RGB image, or the line that a frame holds."""
        frame, image = frame or Frame.of_box(0, 0, *image.shape[1::-1]), self.prepare(image)
        looks = [self._look(image, self._network.aim(image, frame))]
        best, confidence = _choose(looks)
        for stretch, margin in _FURTHER_LOOKS[: self._network.further_looks]:
            # From the first straightened look that the text fills, so that errors do not add up.
            seen = [each for each in looks if each.band] or looks
            source = next((each for each in seen[1:] if each.fill > _STRAIGHTENED), seen[-1])
            if source.band is None or _is_settled(looks, confidence, self._network.sure):
                break
            looks.append(self._look(image, source.band.tightened(source.frame, stretch, margin)))
            best, confidence = _choose(looks)
        line = self._place(best.decoded.characters, best.frame, best.values, best.band)
        return Reading(line, 0.0 if best.decoded.has_unknown else confidence, looks, best)

    def _look(self, image: Pixels, frame: Frame) -> Look:
        steps = self._network.look(image, frame)
        decoded = self._decode(steps.parts)
        text = "".join(each.label for each in decoded.characters)
        return Look(steps.frame, steps.strip, steps.band, Band.fit(steps.band), decoded, text)


def _is_settled(looks: list[Look], confidence: float, sure: float) -> bool:
    # Some character of a long line is always in doubt, and another look would only move the doubt.
    confidence **= min(_USUAL_LENGTH / max(len(looks[-1].text), 1), 1)
    if len(looks) == 1:
        return confidence > sure and looks[0].fill > _WELL_FRAMED
    return confidence > _SURE or looks[-1].text == looks[-2].text


def _choose(looks: list[Look]) -> tuple[Look, float]:
    """The look whose text all of them find likeliest, and its mean probability."""
    weights = [min(each.fill / _STRAIGHTENED, 1) ** 2 for each in looks]
    weights[0] *= _FIRST_WEIGHT
    scored = []
    for candidate in {each.text: each for each in looks}.values():  # a later look is better placed
        shares = [each.decoded.probability(candidate.decoded) for each in looks]
        if not candidate.text:  # the band says whether there is text, even where none is made out
            shares = [1 - each.band.presence if each.band else 1.0 for each in looks]
            shares = [0.0 if x.text else each for x, each in zip(looks, shares, strict=True)]
        # By cube roots, so that agreement counts for more than one look's certainty.
        support = sum(w * each ** (1 / 3) for w, each in zip(weights, shares, strict=True))
        mean = sum(w * each for w, each in zip(weights, shares, strict=True)) / sum(weights)
        scored.append((support, candidate, mean))
    return max(scored, key=lambda each: each[0])[1:]
