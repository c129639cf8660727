"""Look for a missed character beside a found one, where its size and turn are already known.

Correlating with every template there needs no clean outline, so it reads characters that are
cut, crossed out, or merged with the background.
"""

from functools import cached_property

import numpy as np

from glyphparts.glyph import Floats, Indices, Pixels
from glyphparts.spotting.evidence import has_many_styles
from glyphparts.spotting.guesses import (
    Guesses,
    ems_of,
    guesses_about,
    middles_of,
    near_pairs,
    same_colour,
    set_templates,
    sizes_of,
    unlisted,
)
from glyphparts.spotting.propose import inkiness_of
from glyphparts.spotting.pyramid import Pyramid, read_only
from glyphparts.spotting.sampling import BORDER, framed, ink_under, resample, smooth
from glyphparts.spotting.shapes import compress
from glyphparts.words.templates import Templates

_EM = 18  # cells
_WINDOW = 20
_ABOVE_BASELINE = 0.38  # ems, to the window's middle
_ALONG, _ACROSS = 5, 2  # cells searched either way
_PITCH = 1.1  # ems
_RIVALS = 4
_KEY_LENGTH = 130  # principal components of the windows
_LEAST_PEAK = 1.5  # clear characters reach 3 to 6
_STEPS = np.array([(1, 0), (-1, 0), (0, 1), (0, -1)], np.float32)


class Scanner:
    def __init__(self, templates: Templates, rows: Indices) -> None:
        self._templates, self._rows = templates, rows
        em, _, top = templates.metrics[:, :3].T
        heights = templates.shapes[:, 0]
        self._ems = templates.ems
        drops = np.where(em > 0, (top - _ABOVE_BASELINE) * em, heights / 2)
        # Where the window's middle lies in each template's pixels.
        self._anchors = np.column_stack([templates.shapes[:, 1] / 2, drops]).astype(np.float32)

    def places(self, chosen: Guesses, inks: Guesses, scanned: Floats) -> tuple[Guesses, Indices]:
        """The empty places beside sure characters, and for each the axis that it lies along.

        A place is a guess whose pose takes ems, from the window's middle, to the image. `inks`
        are the candidates, which give the colours, and `scanned` the middles of earlier places.
        """
        sure = chosen[
            (chosen["score"] > 2.5) & (chosen["intricacy"] > 4) & ~has_many_styles(chosen)
        ]
        places, along = self._beside(sure[np.argsort(-sure["score"])])
        middles, ems = places["pose"][:, :, 2], sizes_of(places)
        exact = chosen[
            (chosen["agreement"] + 0.03 * chosen["judged"] > 0.96) & (chosen["size_match"] > 0.7)
        ]
        one, other = near_pairs(middles, 0.45 * ems, middles_of(exact))
        free = unlisted(one[ems_of(exact)[other, 1] > 0.7 * ems[one]], len(places))
        free &= unlisted(near_pairs(middles, 0.2 * ems, scanned)[0], len(places))
        one, other = near_pairs(middles, 0.3 * ems, middles)
        free &= unlisted(one[(other < one) & free[other]], len(places))
        return _with_local_ink(places[free], inks), along[free]

    def _beside(self, chosen: Guesses) -> tuple[Guesses, Indices]:
        places = guesses_about(chosen, chosen["scale"]).repeat(4)
        linear, rows = chosen["pose"][:, :, :2], chosen["template"]
        middles = np.einsum("nij,nj->ni", linear, self._anchors[rows]) + chosen["pose"][:, :, 2]
        ems = linear * self._ems[rows, None, None]
        places["pose"][:, :, :2] = ems.repeat(4, axis=0)
        steps = _PITCH * _STEPS @ ems.swapaxes(1, 2)
        places["pose"][:, :, 2] = (middles[:, None] + steps).reshape(-1, 2)
        return places, np.tile(np.array([0, 0, 1, 1], np.int32), len(chosen))

    def __call__(self, places: Guesses, along: Indices, pyramid: Pyramid) -> list[Guesses]:
        ems = np.linalg.norm(places["pose"][:, :, :2], axis=1).min(axis=1)
        return [
            self._scan(places[row : row + 1], along[row], image, scale)
            for rows, image, scale in pyramid.split(ems, _EM * 1.4)
            for row in rows
        ]

    def _scan(self, place: Guesses, along: int, image: Pixels, scale: int) -> Guesses:
        reach = np.array((_ACROSS, _ALONG) if along else (_ALONG, _ACROSS))
        columns, rows = (_WINDOW + 2 * reach).tolist()
        warp = place["pose"][0] / np.array([_EM * scale, _EM * scale, scale], np.float32)
        ink = ink_under(image, place[0], warp, rows, columns)
        strip = _shrunk(ink, warp, rows, columns)
        if strip[reach[1] : -reach[1], reach[0] : -reach[0]].mean() < 0.04:
            return place[:0]
        windows = np.lib.stride_tricks.sliding_window_view(strip, (_WINDOW, _WINDOW))
        scores = windows.reshape(-1, _WINDOW * _WINDOW) @ self._bank[0] @ self._bank[1]
        peaks = scores.max(axis=0)
        best = np.argsort(-peaks)[:_RIVALS]
        best = best[peaks[best] > _LEAST_PEAK]
        y, x = np.unravel_index(scores[:, best].argmax(axis=0), windows.shape[:2])
        guesses, templates = place.repeat(len(best)), self._rows[best]
        set_templates(guesses, templates, self._templates)
        pose, ems = guesses["pose"], self._ems[templates, None]
        offsets = (np.column_stack([x, y]) - reach) / _EM - self._anchors[templates] / ems
        pose[:, :, 2] += np.einsum("nij,nj->ni", pose[:, :, :2], offsets)
        pose[:, :, :2] /= ems[:, None]
        return guesses

    @cached_property
    def _bank(self) -> tuple[Floats, Floats]:
        """Each template at its place in the window, of zero mean and unit length in its box."""
        bank = np.zeros((len(self._rows), _WINDOW, _WINDOW), np.float32)
        for at, row in enumerate(self._rows.tolist()):
            cell, (x, y) = self._ems[row] / _EM, self._anchors[row] + BORDER
            warp = np.array([(cell, 0, x), (0, cell, y)], np.float32)
            bank[at] = _shrunk(framed(read_only(self._templates.ink(row))), warp, _WINDOW, _WINDOW)
        widths = self._templates.shapes[self._rows, 1] / self._ems[self._rows] * _EM
        inside = np.abs(np.arange(_WINDOW) + 0.5 - _WINDOW / 2) < widths[:, None, None] / 2 + 1.5
        bank -= (
            inside
            * bank.sum(axis=(1, 2), keepdims=True)
            / (inside.sum(axis=2, keepdims=True) * _WINDOW)
        )
        bank /= np.linalg.norm(bank, axis=(1, 2), keepdims=True) + 1e-6
        return compress(bank.reshape(len(bank), -1), _KEY_LENGTH)


def _with_local_ink(places: Guesses, inks: Guesses) -> Guesses:
    """Give each place the colour of the clearest ink in it, preferring its neighbour's."""
    ems = sizes_of(places)
    one, other = near_pairs(places["pose"][:, :, 2], 0.45 * ems, middles_of(inks))
    found = inks[other]
    smallness = np.log(np.minimum(sizes_of(found) / (0.6 * ems[one]), 1))
    rank = inkiness_of(found) + 0.5 * same_colour(places[one], found) + smallness
    order = np.argsort(rank)[np.sort(rank) > 0.3]
    for name in ("colour", "contrast", "sharpness", "blur", "scale"):
        places[name][one[order]] = found[name][order]  # the last, and so the best, stays
    return places


def _shrunk(ink: Floats, warp: Floats, rows: int, columns: int) -> Floats:
    smooth(ink, 0.3)
    smooth(ink, 0.3)
    grid = np.empty((rows, columns), np.float32)
    resample(ink, warp, grid)
    return grid
