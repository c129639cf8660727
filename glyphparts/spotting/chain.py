"""The search for lone characters: propose, straighten, judge, fit, hear the neighbours, select."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from glyphparts.classification.words import Recogniser
from glyphparts.glyph import Pixels
from glyphparts.spotting.alternatives import detections_of
from glyphparts.spotting.evidence import (
    exactness_of,
    is_punctuation,
    promise_of,
    surroundings,
    weigh,
)
from glyphparts.spotting.fit import fit
from glyphparts.spotting.groups import Groups
from glyphparts.spotting.guesses import (
    Guesses,
    best_of_each,
    joined,
    middles_of,
    sides_of,
    sizes_of,
    turns_of,
    unlisted,
)
from glyphparts.spotting.judge import Judge, distinct_views
from glyphparts.spotting.neighbours import hear_neighbours
from glyphparts.spotting.propose import Proposer, find_candidates, odds_of, without_repeats
from glyphparts.spotting.pyramid import Pyramid
from glyphparts.spotting.sampling import Records
from glyphparts.spotting.scan import Scanner
from glyphparts.spotting.select import select
from glyphparts.spotting.settled import Settled
from glyphparts.spotting.straighten import axes_around, squares_around, unexplained, views_of
from glyphparts.spotting.types import OpenPlaces, SpotOptions, Spotted, Stopwatch
from glyphparts.spotting.weights import Evidence, Weights
from glyphparts.storage.model_file import Model
from glyphparts.words.templates import SECTION, Templates

_SCANS = 4
# Least scores. Neighbours add about 3, so a guess that promises much less than that is dropped.
_WORTH_RIVALS, _WORTH_JUDGING, _WORTH_HEARING, _SURE = -3.5, -2.5, -2.5, 2.5


class ChainSpotter:
    def __init__(self, model: Model, allowed: NDArray[np.bool_], options: SpotOptions) -> None:
        self.options = options
        self.templates = Templates(**model.sections[SECTION])
        rows = np.flatnonzero(allowed[self.templates.classes]).astype(np.int32)
        self.proposer = Proposer(self.templates, rows)
        self.weights = Weights.of(model)
        self.marks = np.array([is_punctuation(each.label) for each in model.classes])
        self.scanner = Scanner(self.templates, rows)
        self._model, self._allowed = model, allowed

    @cached_property
    def judge(self) -> Judge:
        """Many images have only lines, and need none."""
        return Judge(Recogniser(self._model, self._allowed), self.templates)

    def __call__(self, image: Pixels) -> Spotted:
        return LoneSearch(self, Pyramid(image), None).run()


class LoneSearch:
    """The work on one image."""

    def __init__(self, spotter: ChainSpotter, pyramid: Pyramid, is_open: OpenPlaces | None) -> None:
        self.spotter, self.templates, self.weights = spotter, spotter.templates, spotter.weights
        self.pyramid, self.is_open, self._timed = pyramid, is_open, Stopwatch()
        self.settled = Settled(pyramid.levels[0], self.templates)
        self.guesses = self.chosen = joined([])
        self.candidates = 0
        self.resembling = np.zeros(0, np.int64)  # the candidates that are at all like a template

    def run(self) -> Spotted:
        levels, guesses = self._search_levels()
        if not levels:
            return Spotted([], 0, dict(self._timed.seconds))
        self._judge(guesses)
        self._choose()
        with self._timed("straighten"):
            views = joined(self._views(groups) for groups in levels)
        self._judge(joined([]), views)
        self._scan(joined(squares_around(groups) for groups in levels))
        self._choose()
        detections = detections_of(self.guesses, self.chosen)
        return Spotted(detections, self.candidates, dict(self._timed.seconds))

    def priors(self, guesses: Guesses) -> Evidence:
        """What is known of them before their own ink is looked at."""
        marks = self.spotter.marks[guesses["class_index"]]
        return {"punctuation": marks, **surroundings(self.candidates, self.chosen)}

    def _search_levels(self) -> tuple[list[Groups], Guesses]:
        """Every level's candidates, and the fitted guesses about them."""
        levels: list[Groups] = []
        recognised: list[Groups] = []
        fitted = []
        candidates = find_candidates(
            self.pyramid, self.settled, self.is_open, self.spotter.options.min_size
        )
        while groups := self._timed("propose")(next)(candidates, None):
            for known in recognised:
                groups = without_repeats(groups, known)
            self._number(groups.records)
            with self._timed("search"):
                guesses = self.spotter.proposer.wholes(groups)
            self.resembling = np.append(self.resembling, guesses["candidate"])
            guesses = self._fit_and_settle(guesses, groups.scale)
            good = guesses["candidate"][exactness_of(guesses) > 1.8]
            recognised.append(groups[np.isin(groups.records["candidate"], good)])
            levels.append(groups)
            fitted += [guesses, self._complete(groups)]
        return levels, joined(fitted)

    def _fit_and_settle(self, guesses: Guesses, scale: int) -> Guesses:
        """Fit the likeliest guesses first, and the others only where they may still matter."""
        first = ~unlisted(best_of_each(guesses, guesses["likeness"]), len(guesses))
        early = first & (guesses["likeness"] > 0.8)
        best = self._fit(guesses[early])
        with self._timed("select"):
            best["score"] = promise_of(best, self.weights)
            sure = best[select(best, self.templates, _SURE)]
            sure = sure[(exactness_of(sure) > 1.9) & (sure["intricacy"] > 4)]
            self.settled.add(sure[sizes_of(sure) > 24 * scale])
            is_open = self._is_open(guesses)
        best = joined([best, self._fit(guesses[first & ~early & is_open])])
        best = best[promise_of(best, self.weights) > _WORTH_RIVALS]
        rivals = ~first & is_open & np.isin(guesses["candidate"], best["candidate"])
        return joined([best, self._fit(guesses[rivals])])

    def _complete(self, groups: Groups) -> Guesses:
        """The characters that clear, single pieces may be parts of."""
        clear = (groups.records["count"] == 1) & (odds_of(groups.records) > 2.3)
        clear &= groups.sizes >= 14 * groups.scale
        groups = groups[clear & (self.settled.size_at(groups.middles) < 1.1 * groups.sizes)]
        self._number(groups.records)
        with self._timed("search"):
            guesses = self.spotter.proposer.parts(groups)
        guesses = self._fit(guesses)
        return guesses[guesses["agreement"] > 0.65]

    def _is_open(self, guesses: Guesses) -> NDArray[np.bool_]:
        return self.settled.size_at(middles_of(guesses)) < 1.3 * sizes_of(guesses)

    def _views(self, groups: Groups) -> Guesses:
        """Boxes around the groups that no template has explained."""
        groups = unexplained(groups, self.chosen, self.settled)
        views = views_of(groups, axes_around(groups, self.chosen))
        widths, heights = np.linalg.norm(sides_of(views), axis=2).T
        whole = (widths < 2 * heights) & (heights < 80 * groups.scale)
        return joined([views[whole & np.isin(groups.records["candidate"], self.resembling)]])

    def _scan(self, inks: Guesses) -> None:
        """What is found beside a character has neighbours in its turn, hence the rounds."""
        scanned = np.zeros((0, 2), np.float32)
        for _ in range(_SCANS):
            self._choose()
            with self._timed("scan"):
                places, along = self.spotter.scanner.places(self.chosen, inks, scanned)
                self._number(places)
                guesses = joined(self.spotter.scanner(places, along, self.pyramid))
            guesses = self._fit(guesses)
            if not (guesses["agreement"] > 0.6).any():
                return
            self._judge(guesses)
            scanned = np.concatenate([scanned, places["pose"][:, :, 2]])

    def _number(self, records: Records) -> None:
        records["candidate"] = self.candidates + np.arange(len(records))
        self.candidates += len(records)

    def _fit(self, guesses: Guesses) -> Guesses:
        """The guesses that still look possible once fitted."""
        with self._timed("fit"):
            fit(guesses, self.pyramid, self.templates)
        options = self.spotter.options
        return guesses[
            (guesses["agreement"] > 0.55)
            & (sizes_of(guesses) >= 0.9 * options.min_size)
            & (np.degrees(np.abs(turns_of(guesses))) <= options.max_angle + 3)
        ]

    def _judge(self, guesses: Guesses, views: Guesses | None = None) -> None:
        """Take in the promising ones of some fitted guesses, and the recogniser's own answers."""
        with self._timed("judge"):
            promise = promise_of(guesses, self.weights)
            promise += self.weights.lone.odds(surroundings(self.candidates, self.chosen))
            order = np.argsort(-promise)
            guesses = guesses[order[((promise > _WORTH_JUDGING) & self._is_open(guesses))[order]]]
            views = guesses[distinct_views(guesses)] if views is None else views
            self.guesses = joined([self.guesses, guesses])
            answers = self.spotter.judge(self.guesses, views, self.pyramid)
        self.guesses = joined([self.guesses, self._fit(answers)])

    def _choose(self) -> None:
        with self._timed("select"):
            guesses = self.guesses
            guesses["prior"] = self.weights.lone.odds(self.priors(guesses))
            weigh(guesses, self.weights)
            hear_neighbours(guesses, guesses[select(guesses, self.templates, _WORTH_HEARING)])
            weigh(guesses, self.weights)
            self.chosen = guesses[select(guesses, self.templates)]
