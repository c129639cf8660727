"""Exact boxes for the characters of a line: fit each one's template where the reader saw it."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from statistics import median
from typing import NamedTuple

import numpy as np

from glyphparts.fonts.scripts import script_of, shaped_scripts
from glyphparts.glyph import CharacterClass, Floats
from glyphparts.lines.framing import Reals
from glyphparts.lines.results import Character, Line, OtherReading, changed_characters
from glyphparts.spotting.fit import fit
from glyphparts.spotting.guesses import (
    GUESS,
    ems_of,
    middles_of,
    quads_of,
    set_quads,
    set_templates,
    sides_of,
)
from glyphparts.spotting.pyramid import Pyramid
from glyphparts.spotting.quads import edges_of, longest_sides, moved, quads_of_characters, unit
from glyphparts.words.templates import THUMBNAIL, Templates

_SMALLEST = 15  # pixels; the reader's boxes of smaller text are within a pixel anyway
_AGREED, EXACT = 0.72, 0.9
_RIVALS = 2
_READERS_LEAD = 1.0  # in log odds, as its choice has heeded the neighbours
_EM_SPREAD = 0.02  # as a logarithm
_MOST_SHIFT = 0.3  # of a corner, in sizes
_CORNERS = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) / 2
_GRID = (np.mgrid[:THUMBNAIL, :THUMBNAIL][::-1].reshape(2, -1).T + 0.5) / THUMBNAIL - 0.5


class Fitted(NamedTuple):
    line: Line
    agreements: Reals  # of each character's template with the image; NaN where none was tried


class BoxFitter:
    """Several threads may use one at once."""

    def __init__(self, templates: Templates, classes: Sequence[CharacterClass]) -> None:
        self._templates = templates
        self._rows = {x: templates.of_class(i) for i, c in enumerate(classes) for x in c.labels}
        self._shaped = shaped_scripts(self._rows)
        self._thumbnails = cache(lambda rows: templates.looks(rows)[:, :-1] * THUMBNAIL)

    def template_of(self, label: str) -> int:
        return next(iter(self._rows.get(label, ())), -1)

    def __call__(self, pyramid: Pyramid, lines: Sequence[Line]) -> list[Fitted]:
        """Each line with fitted boxes. In a taught font, the templates also settle its doubts."""
        sizes = [longest_sides(quads_of_characters(each.characters)).max() for each in lines]
        tried = [
            [_with_rivals(x) if self._is_fit(line, size) else [] for x in line.characters]
            for line, size in zip(lines, sizes, strict=True)
        ]
        fits = iter(self._fit(pyramid, [x for line in tried for own in line for x in own]))
        return [
            _settled(
                line,
                [
                    [next(fits) for _ in own] or [self._unfitted(x)]
                    for x, own in zip(line.characters, options, strict=True)
                ],
            )
            if any(options)
            else Fitted(
                changed_characters(line, (self._unfitted(x).character for x in line.characters)),
                np.full(len(options), np.nan),
            )
            for line, options in zip(lines, tried, strict=True)
        ]

    def _is_fit(self, line: Line, size: float) -> bool:
        """No template is drawn like a shaped letter."""
        is_shaped = self._shaped and not self._shaped.isdisjoint(map(script_of, line.text))
        return size >= _SMALLEST and not is_shaped

    def _unfitted(self, character: Character) -> _Fit:
        return _Fit(replace(character, template=self.template_of(character.label)), 0.0, math.nan)

    def _fit(self, pyramid: Pyramid, characters: list[Character]) -> list[_Fit]:
        fits = [_Fit(each, 0.0, math.nan) for each in characters]
        tried = [i for i, each in enumerate(characters) if self._rows.get(each.label)]
        if not tried:
            return fits
        quads = quads_of_characters(characters[i] for i in tried)
        sizes = longest_sides(quads)
        colours = _sample(pyramid, quads, sizes)
        centred = colours - colours.mean(axis=1, keepdims=True)
        rows, inks = np.empty(len(tried), np.int32), np.empty(colours.shape[:2], np.float32)
        for place, each in enumerate(tried):
            own = self._rows[characters[each].label]
            thumbnails = self._thumbnails(own)
            best = _likest(thumbnails, centred[place]) if len(own) > 1 else 0
            rows[place], inks[place] = own[best], thumbnails[best]
        guesses = np.zeros(len(tried), GUESS)
        set_templates(guesses, rows, self._templates)
        set_quads(guesses, quads.astype(np.float32))
        guesses["colour"], guesses["contrast"] = _ink_and_contrast(colours, centred, inks)
        guesses["blur"], guesses["scale"] = 0.8, 1
        fit(guesses, pyramid, self._templates)
        shifts = np.linalg.norm(quads_of(guesses) - quads, axis=2).max(axis=1)
        agreements = guesses["agreement"] * (shifts < _MOST_SHIFT * sizes + 2)
        # A template of another face gives the size, but its turn and slant are its own.
        edges = unit(edges_of(quads)) * np.linalg.norm(sides_of(guesses), axis=2, keepdims=True)
        upright = middles_of(guesses)[:, None] + _CORNERS @ edges
        level = agreements[:, None, None]
        quads = np.where(
            level > EXACT, quads_of(guesses), np.where(level > _AGREED, upright, quads)
        )
        found = (
            quads,
            rows.tolist(),
            agreements.tolist(),
            np.log(ems_of(guesses)[:, 1] + 1e-6).tolist(),
        )
        for each, quad, row, agreement, em in zip(tried, *found, strict=True):
            fits[each] = _Fit(moved(characters[each], quad, row), agreement, em)
        return fits


class _Fit(NamedTuple):
    character: Character
    agreement: float
    log_em: float  # of the text, if the character is this one


def are_of_two_alphabets(label: str, other: str) -> bool:
    """A template cannot tell Latin p from Cyrillic р, whereas a line's other letters can."""
    pair = label + other
    return (
        pair.isalpha()
        and all(x.upper() != x.lower() for x in pair)
        and script_of(label) != script_of(other)
    )


def _with_rivals(character: Character) -> list[Character]:
    """Each as a character of its own, with the others as its alternatives."""
    readings = [OtherReading(character.label, character.confidence, character.angle)]
    readings += character.alternatives
    return [character] + [
        replace(
            character,
            label=x.label,
            confidence=x.confidence,
            name="",
            alternatives=(*readings[:i], *readings[i + 1 :]),
        )
        for i, x in enumerate(readings[1 : _RIVALS + 1], 1)
        if not are_of_two_alphabets(x.label, character.label)
    ]


def _settled(line: Line, options: list[list[_Fit]]) -> Fitted:
    """Where templates agree closely, their shapes and sizes tell l from I, and c from C."""
    chosen = [each[0] for each in options]
    exact = [i for i, each in enumerate(chosen) if each.agreement > EXACT and len(options[i]) == 1]
    for place, own in enumerate(options if len(exact) > 0.4 * len(chosen) else ()):
        if len(own) > 1:
            em = median(chosen[i].log_em for i in sorted(exact, key=lambda i: abs(i - place))[:3])
            scores = [_score(em, each) + _READERS_LEAD * (each is own[0]) for each in own]
            chosen[place] = own[scores.index(max(scores))]
    if any(each is not own[0] for each, own in zip(chosen, options, strict=True)):
        line = replace(line, probability=min(line.confidence, 0.5))
    agreements = np.array([each.agreement for each in chosen])
    return Fitted(changed_characters(line, (each.character for each in chosen)), agreements)


def _score(log_em: float, fit: _Fit) -> float:
    """In log odds."""
    misfit = min(((fit.log_em - log_em) / _EM_SPREAD) ** 2 / 2, 6) if fit.agreement else 6
    return math.log(fit.character.confidence + 1e-3) - 2 * math.log(1.05 - fit.agreement) - misfit


def _sample(pyramid: Pyramid, quads: Reals, sizes: Reals) -> Floats:
    """(N, cells, 3) the colours on a grid over each box."""
    places = (quads.mean(axis=1)[:, None] + _GRID @ edges_of(quads)).astype(np.float32)
    colours = np.empty((len(quads), len(_GRID), 3), np.float32)
    for rows, level, scale in pyramid.split(sizes.astype(np.float32), 2 * THUMBNAIL):
        x, y = (places[rows] / scale).astype(np.intp).transpose(2, 0, 1)
        colours[rows] = level[y.clip(0, len(level) - 1), x.clip(0, level.shape[1] - 1)]
    return colours


def _likest(thumbnails: Floats, centred: Floats) -> int:
    spreads = thumbnails.std(axis=1) + 0.02
    return int((np.linalg.norm(thumbnails @ centred, axis=1) / spreads).argmax())


def _ink_and_contrast(colours: Floats, centred: Floats, inks: Floats) -> tuple[Floats, Floats]:
    """The ink is what the template covers at the far end of the colours' way from the paper."""
    way = np.einsum("nc,ncd->nd", inks, centred)
    depths = np.einsum("ncd,nd->nc", centred, way)
    order = np.argsort(-depths - 0.3 * np.ptp(depths, axis=1)[:, None] * inks, axis=1)
    ranked = np.take_along_axis(colours, order[..., None], axis=1)
    ink = np.median(ranked[:, : len(_GRID) // 10], axis=1)
    distances = np.linalg.norm(ranked[:, -len(_GRID) // 3 :] - ink[:, None], axis=2)
    return ink, np.maximum(0.85 * np.median(distances, axis=1), 10)
