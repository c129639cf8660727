"""Fit a line to a chain: its direction, its track, and how well each reading sits on it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from glyphparts.spotting.lines.metrics import Flags, Metrics, Reals, Rows
from glyphparts.spotting.lines.quads import clockwise, dot, edges_of, length, unit
from glyphparts.spotting.lines.track import Track, body_sizes, fit_body, fit_path, places_along
from glyphparts.spotting.types import Reading

# Costs are negative log likelihoods.
_DOUBT_WEIGHT = 2.0
_TURNED_COST = 7.0  # of a reading that does not stand as its line does
_COLUMN_COST = 0.35  # so a row stays a row until it is turned by about 60 degrees
_OFFERED = 9.0  # the doubt of a reading with about a hundredth of the best confidence
_ALIGNED = np.cos(np.radians(40))
_LEAST_ERROR = np.array([0.04, 0.02, 0.02])  # bodies, in width, height and place
_OTHER_FONT = np.array([0.15, 0.04, 0.02])
_AT_EASE = 1.5  # a misfit that fitting again would not change
_EXACT = 0.008


@dataclass(frozen=True, slots=True, eq=False)
class Choices:
    """The M readings of a chain's N characters, character after character."""

    readings: list[Reading]
    owners: Rows  # (M,)
    centres: Reals  # (M, 2)
    edges: Reals  # (M, 2, 2)
    doubts: Reals  # (M,) the cost of its shape
    lies_down: Flags  # (M,) has a form of its own in a column, as a long vowel mark has

    @classmethod
    def of(cls, characters: Sequence[Sequence[Reading]], lies_down: Flags) -> "Choices":
        readings = [reading for each in characters for reading in each]
        owners = np.repeat(np.arange(len(characters)), [len(each) for each in characters])
        quads = np.array([each.quad for each in readings], float)
        shares = [r.confidence / max(each[0].confidence, 1e-6) for each in characters for r in each]
        doubts = -_DOUBT_WEIGHT * np.log(np.clip(shares, 1e-6, 1))
        flags = lies_down[[each.class_index for each in readings]]
        return cls(readings, owners, quads.mean(axis=1), edges_of(quads), doubts, flags)

    def best(self, costs: Reals) -> Rows:
        """(N,) each character's cheapest reading."""
        firsts = np.flatnonzero(np.diff(self.owners, prepend=-1))
        return np.lexsort((costs, self.owners))[firsts]


@dataclass(frozen=True, slots=True, eq=False)
class FittedLine:
    choices: Choices
    rows: Rows  # (M,) each reading's metrics
    track: Track
    places: Reals  # (N,)
    costs: Reals  # (M,) of shape, turn, size and place together
    scatter: float  # how far, in bodies, its characters stray from their metrics


def direction_of(choices: Choices, tangents: Reals, one_face: bool) -> tuple[bool, bool]:
    """Whether a chain reads backwards, and whether it is a column. Upright wins a near tie."""
    bias = 1.0 + 0.4 * len(tangents)
    doubts = choices.doubts
    if one_face:
        # The spotter lets neighbours agree on a turn, which in a cipher is any of four. So
        # only the characters that have no reading for a turn count against it.
        doubts = np.where(doubts < _OFFERED, 0.01 * doubts, doubts)

    def cost(way: tuple[bool, bool]) -> float:
        backwards, vertical = way
        ahead = -tangents if backwards else tangents
        costs = doubts + _turn_costs(choices, ahead, vertical)
        upright = ahead[:, int(vertical)].mean()
        return float(costs[choices.best(costs)].sum() + bias * (_COLUMN_COST * vertical - upright))

    return min([(False, False), (True, False), (False, True), (True, True)], key=cost)


def fit_line(choices: Choices, tangents: Reals, vertical: bool, metrics: Metrics) -> FittedLine:
    """Fit by the matched templates' own metrics where they agree, or else by the usual ones."""
    usual = np.array([metrics.first_class_row + each.class_index for each in choices.readings])
    own = np.array([each.template for each in choices.readings])
    exact = _fit(choices, np.where(own < 0, usual, own), tangents, vertical, metrics)
    if metrics.one_face or (exact.scatter < _EXACT and len(tangents) > 2):
        return exact
    return _fit(choices, usual, tangents, vertical, metrics)


def _turn_costs(choices: Choices, tangents: Reals, vertical: bool) -> Reals:
    # Both edges vote, because a thin glyph's short edge has no reliable direction.
    right = unit(choices.edges[:, 0] - clockwise(choices.edges[:, 1]))
    ahead = tangents[choices.owners]
    aligned = dot(clockwise(right) if vertical else right, ahead) > _ALIGNED
    if vertical:
        aligned |= choices.lies_down & (np.abs(dot(right, ahead)) > _ALIGNED)
    return np.where(aligned, 0, _TURNED_COST)


def _fit(
    choices: Choices, rows: Rows, tangents: Reals, vertical: bool, metrics: Metrics
) -> FittedLine:
    turns = _turn_costs(choices, tangents, vertical)
    prior = choices.doubts + turns
    bodies = body_sizes(choices.edges, metrics.size[rows])
    trust = np.where(metrics.is_mark[rows] | (turns > 0), 0.3, 1.0)
    costs = prior + _size_votes(choices, bodies, prior, trust)
    places = places_along(choices.centres[choices.best(costs)], tangents)
    misfit = np.zeros(len(rows))
    for _ in range(3 if len(places) > 1 else 1):
        chosen = choices.best(costs)
        weights = trust[chosen] / np.sqrt(1 + misfit[chosen])
        track = _track(choices, chosen, rows, places, tangents, weights, vertical, metrics)
        misfit, scatter = _misfit(choices, chosen, rows, track, places, metrics)
        costs = prior + misfit
        if misfit[chosen].max() < _AT_EASE and (choices.best(costs) == chosen).all():
            break
    return FittedLine(choices, rows, track, places, costs, scatter)


def _size_votes(choices: Choices, bodies: Reals, prior: Reals, trust: Reals) -> Reals:
    """Each reading's cost at the one size of text that suits the most characters."""
    logs = np.log(bodies)
    sizes = np.unique(np.round(logs / 0.04)) * 0.04
    costs = trust * 2 * np.log1p(((logs - sizes[:, None]) / 0.1) ** 2)
    firsts = np.flatnonzero(np.diff(choices.owners, prepend=-1))
    totals = np.minimum.reduceat(costs + prior, firsts, axis=1).sum(axis=1)
    return np.asarray(costs[totals.argmin()])


def _track(
    choices: Choices,
    chosen: Rows,
    rows: Rows,
    places: Reals,
    tangents: Reals,
    weights: Reals,
    vertical: bool,
    metrics: Metrics,
) -> Track:
    edges, sizes = choices.edges[chosen], metrics.size[rows[chosen]]
    bodies = body_sizes(edges, sizes)
    body = fit_body(places, bodies, weights * sizes.max(axis=1).clip(max=1))
    across = -clockwise(tangents) if vertical else clockwise(tangents)
    shift = metrics.centre[rows[chosen], 0 if vertical else 1] * bodies.clip(max=1.2 * body[0])
    points = choices.centres[chosen] - across * shift[:, None]
    path = fit_path(places, points, tangents, weights, body[0])

    plain = Track(vertical, places[-1], path, body, 1.0, 0.0)
    local = edges @ np.linalg.inv(plain.frames(places)[1])
    stretch = _weighted_median(length(local[:, 0]) / sizes[:, 0], weights * sizes[:, 0] ** 2)
    leaning = unit(local[:, 0])[:, 1] if vertical else unit(local[:, 1])[:, 0]
    shear = _weighted_median(leaning, weights * sizes[:, 0 if vertical else 1] ** 2)
    stretch, shear = np.clip(stretch, 0.3, 3), np.clip(shear, -0.6, 0.6)
    return Track(vertical, places[-1], path, body, float(stretch), float(shear))


def _misfit(
    choices: Choices, chosen: Rows, rows: Rows, track: Track, places: Reals, metrics: Metrics
) -> tuple[Reals, float]:
    """The cost of each reading's size and place, and the scatter of the chosen ones.

    The tolerance is the line's own scatter, so it is tight in a taught font and loose in another.
    """
    origins, bases = track.frames(places)
    inverse = np.linalg.inv(bases)[choices.owners]
    sizes = length(choices.edges @ inverse)
    centres = ((choices.centres - origins[choices.owners])[:, None] @ inverse)[:, 0]
    if track.vertical:
        place = _column_offsets(choices, chosen, rows, track, places, metrics)
    else:
        place = centres[:, 1] - metrics.centre[rows, 1]
    errors = np.column_stack([sizes - metrics.size[rows], place])
    scatter = 1.5 * np.median(np.abs(errors[chosen]), axis=0)
    floor = _LEAST_ERROR**2 + (0.35 / track.body[0]) ** 2 + (0.08 / len(places)) ** 2
    variance = floor + scatter**2 + metrics.spread[rows] ** 2
    if not metrics.one_face:
        variance += _OTHER_FONT**2
    if track.vertical:
        variance[:, 2] += 0.1**2
    # Student's t, so that one bad box does not outweigh everything else.
    return 2 * np.log1p(errors**2 / variance / 3).sum(axis=1), float(
        np.abs(errors[chosen, 1:]).mean()
    )


def _column_offsets(
    choices: Choices, chosen: Rows, rows: Rows, track: Track, places: Reals, metrics: Metrics
) -> Reals:
    """How far each reading's cell would be from the even steps of its neighbours' cells."""
    if len(places) < 3:
        return np.zeros(len(rows))
    cells = places[choices.owners] / track.body[0] - metrics.centre[rows, 1]
    pitch = max(np.percentile(np.diff(cells[chosen]), 40), 0.5)
    sides = [np.abs(choices.owners - 1), len(places) - 1 - np.abs(len(places) - 2 - choices.owners)]
    steps = (cells - cells[chosen][np.array(sides)]) / pitch
    return np.where(choices.lies_down, 0, np.abs(steps - steps.round()).min(axis=0) * pitch)


def _weighted_median(values: Reals, weights: Reals) -> float:
    order = values.argsort()
    reached = weights[order].cumsum()
    return float(values[order[np.searchsorted(reached, reached[-1] / 2)]])
