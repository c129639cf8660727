"""Exact boxes for the characters of a line: fit each one's template where the reader saw it."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from glyphparts.glyph import CharacterClass, Floats
from glyphparts.lines.framing import Reals
from glyphparts.lines.results import Character
from glyphparts.spotting.fit import fit
from glyphparts.spotting.guesses import GUESS, quads_of, set_quads, set_templates
from glyphparts.spotting.pyramid import Pyramid
from glyphparts.spotting.quads import edges_of, longest_sides, moved, quads_of_characters
from glyphparts.spotting.templates import THUMBNAIL, Templates

_SMALLEST = 12  # pixels; the reader's box of less is within a pixel anyway
_AGREED = 0.72
_MOST_SHIFT = 0.3  # of a corner, in sizes
_GRID = (np.mgrid[:THUMBNAIL, :THUMBNAIL][::-1].reshape(2, -1).T + 0.5) / THUMBNAIL - 0.5


class BoxFitter:
    """Several threads may use one at once."""

    def __init__(self, templates: Templates, classes: Sequence[CharacterClass]) -> None:
        self._templates = templates
        self._rows = {x: templates.of_class(i) for i, c in enumerate(classes) for x in c.labels}
        self._thumbnails = cache(lambda rows: templates.looks(rows)[:, :-1] * THUMBNAIL)

    def template_of(self, label: str) -> int:
        return next(iter(self._rows.get(label, ())), -1)

    def __call__(
        self, pyramid: Pyramid, characters: Sequence[Character]
    ) -> tuple[list[Character], Reals]:
        """The characters in their fitted boxes, and how well each template agrees, or 0."""
        quads, agreements = quads_of_characters(characters), np.zeros(len(characters))
        sizes, rows = (
            longest_sides(quads),
            np.array([self.template_of(x.label) for x in characters]),
        )
        tried = np.flatnonzero((sizes >= _SMALLEST) & (rows >= 0))
        if len(tried):
            colours = _sample(pyramid, quads[tried], sizes[tried])
            centred = colours - colours.mean(axis=1, keepdims=True)
            inks = np.empty(colours.shape[:2], np.float32)
            for place, each in enumerate(tried.tolist()):
                own = self._rows[characters[each].label]
                thumbnails = self._thumbnails(own)
                best = _likest(thumbnails, centred[place]) if len(own) > 1 else 0
                rows[each], inks[place] = own[best], thumbnails[best]
            guesses = np.zeros(len(tried), GUESS)
            set_templates(guesses, rows[tried], self._templates)
            set_quads(guesses, quads[tried].astype(np.float32))
            guesses["colour"], guesses["contrast"] = _ink_and_contrast(colours, centred, inks)
            guesses["blur"], guesses["scale"] = 0.8, 1
            fit(guesses, pyramid, self._templates)
            shifts = np.linalg.norm(quads_of(guesses) - quads[tried], axis=2).max(axis=1)
            agreements[tried] = guesses["agreement"] * (shifts < _MOST_SHIFT * sizes[tried] + 1)
            agreed = agreements[tried] > _AGREED
            quads[tried[agreed]] = quads_of(guesses)[agreed]
        return list(map(moved, characters, quads, rows.tolist())), agreements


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
