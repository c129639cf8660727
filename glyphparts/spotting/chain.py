"""The default spotter: propose, straighten, judge, fit, hear the neighbours, select."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import NDArray

from glyphparts.glyph import Pixels
from glyphparts.spotting.fit import fit
from glyphparts.spotting.guesses import Guesses, no_guesses, sizes_of, turns_of
from glyphparts.spotting.neighbours import lend_support
from glyphparts.spotting.propose import find_candidates, look_up
from glyphparts.spotting.pyramid import Pyramid
from glyphparts.spotting.readings import detections_of
from glyphparts.spotting.select import select, weigh
from glyphparts.spotting.settled import Settled
from glyphparts.spotting.shapes import ShapeIndex
from glyphparts.spotting.templates import SECTION, Templates
from glyphparts.spotting.types import SpotOptions, Spotted
from glyphparts.storage.model_file import Model


class ChainSpotter:
    def __init__(self, model: Model, allowed: NDArray[np.bool_], options: SpotOptions) -> None:
        self.options = options
        self.templates = Templates(**model.sections[SECTION])
        rows = np.flatnonzero(allowed[self.templates.classes]).astype(np.int32)
        self.index = ShapeIndex(self.templates, rows)

    def __call__(self, image: Pixels) -> Spotted:
        return _Search(self, image).run()


class _Search:
    """The work on one image."""

    def __init__(self, spotter: ChainSpotter, image: Pixels) -> None:
        self.spotter, self.templates = spotter, spotter.templates
        self.seconds: dict[str, float] = defaultdict(float)
        with self._timed("propose"):
            self.pyramid = Pyramid(image)
        self.settled = Settled(*image.shape[:2], self.templates)
        self.guesses = no_guesses()
        self.candidates = 0

    def run(self) -> Spotted:
        # Coarse to fine: large characters are cheap, and their ink then needs no closer look.
        for depth in reversed(range(len(self.pyramid.levels))):
            self._search_level(depth)
        with self._timed("select"):
            chosen = self._choose()
            detections = detections_of(self.guesses, chosen, self.templates)
        return Spotted(detections, self.candidates, dict(self.seconds))

    def _search_level(self, depth: int) -> None:
        scale = 1 << depth
        with self._timed("propose"):
            groups = find_candidates(self.pyramid.levels[depth], scale, self.settled)
        with self._timed("search"):
            guesses = look_up(groups, scale, self.spotter.index, self.templates)
        guesses = self._consider(guesses, len(groups.records))
        with self._timed("select"):
            sure = guesses[select(guesses, 3.0)]
            self.settled.add(sure[(sure["agreement"] > 0.85) & (sizes_of(sure) > 24 * scale)])

    def _consider(self, guesses: Guesses, candidates: int) -> Guesses:
        """Fit and weigh the guesses about some new candidates, and keep the plausible ones."""
        guesses["candidate"] += self.candidates
        self.candidates += candidates
        with self._timed("fit"):
            fit(guesses, self.pyramid, self.templates)
        options = self.spotter.options
        guesses = guesses[
            (guesses["agreement"] > 0.45)
            & (sizes_of(guesses) >= 0.9 * options.min_size)
            & (np.degrees(np.abs(turns_of(guesses))) <= options.max_angle + 3)
        ]
        weigh(guesses)
        self.guesses = np.concatenate([self.guesses, guesses])
        return guesses

    def _choose(self) -> NDArray[np.intp]:
        for _ in range(2):
            lend_support(self.guesses, self.guesses[select(self.guesses, -2.0)])
            weigh(self.guesses)
        return select(self.guesses)

    @contextmanager
    def _timed(self, step: str) -> Iterator[None]:
        start = time.thread_time()
        yield
        self.seconds[step] += time.thread_time() - start
