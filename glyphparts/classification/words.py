"""The default recogniser: class distance over refined words, among a FAISS shortlist."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING

import faiss
import numpy as np
from numpy.typing import NDArray

from glyphparts.classification import Ranking
from glyphparts.classification.proportions import Proportions
from glyphparts.glyph import Floats, Indices, Pixels
from glyphparts.inputs.charsets import Characters
from glyphparts.lines import words as line_words
from glyphparts.parts.bareness import is_bare
from glyphparts.parts.cells import CELL_SHAPE, Cells, describe_crops
from glyphparts.parts.views import VIEWS, describe_views
from glyphparts.storage.model_file import Model
from glyphparts.synthesis.crops import CLUTTER
from glyphparts.words import templates
from glyphparts.words.lexicon import SECTION, Lexicon
from glyphparts.words.matching import match_words, softmax

if TYPE_CHECKING:
    from glyphparts.classification.second_opinion import SecondOpinion
    from glyphparts.lines.reader import LineReader

SHORTLIST = 8
_NO_CHARACTER = 0.9  # how sure of clutter it must be to give no answer
_MAYBE_BARE = 0.15  # and how sure, to look whether the crop is bare paper
_SURE = 0.5
_VIEWED, _DOUBTED = 0.25, 0.75  # below these, a crop gets other views, and the line network
_RUNNER_UP = 0.15  # above this, the second answer gets a closer look
_FEW_CLASSES = 40
_UNUSUAL = 0.0003  # the share of junk from which a crop may be of an untaught character
_BATCH = 256


@dataclass(frozen=True, slots=True, eq=False)
class Verdict:
    """What N patches are. In each row, `probability` and `junk` sum to one."""

    classes: Indices  # (N, M), best first; -1 where there are no more
    probability: Floats  # (N, M)
    junk: Floats  # (N, 4) clutter, two characters, a fragment of one, a turned one

    @property
    def not_a_character(self) -> Floats:
        return np.asarray(self.junk.sum(axis=1))


class Recogniser:
    def __init__(self, model: Model, allowed: NDArray[np.bool_]) -> None:
        self.lexicon = Lexicon.from_arrays(model.section(SECTION, "words"))
        owners = self.lexicon.owners
        self._answers = np.flatnonzero((owners >= 0) & allowed[owners.clip(0)]).astype(np.int32)
        self._junk = np.flatnonzero(owners < 0).astype(np.int32)
        self._junk_kinds = np.eye(4, dtype=np.float32)[-1 - owners[self._junk]]
        # No further view tells c from C, so a doubt between them does not count.
        self._letters = np.unique([c.label.upper() for c in model.classes], return_inverse=True)[1]
        self._proportions = Proportions(templates.Templates(**model.sections[templates.SECTION]))
        self._index = faiss.IndexFlatL2(self.lexicon.centres.shape[1])
        self._index.add(self.lexicon.centres[self._answers])
        self._model, self._allowed = model, allowed

    def shortlist(self, parts: Floats, count: int = SHORTLIST) -> Indices:
        """The allowed vocabularies whose centres are nearest."""
        faiss.omp_set_num_threads(1)
        count = min(count, len(self._answers))
        _, rows = self._index.search(parts.reshape(len(parts), -1), count)
        return np.asarray(self._answers[rows])

    def judge(self, patches: Sequence[Pixels]) -> Verdict:
        """Weigh upright crops, which need not hold a character at all."""
        return self.judge_cells(describe_crops(patches))

    def judge_cells(self, cells: Cells, top: int = SHORTLIST) -> Verdict:
        if not len(cells):
            none = np.empty((0, min(top, len(self._answers))), np.float32)
            return Verdict(none.astype(np.int32), none, self._junk_kinds[:0])
        parts = self.lexicon.projection(cells)
        listed = self.shortlist(parts, top)
        tried = np.hstack([listed, np.broadcast_to(self._junk, (len(parts), len(self._junk)))])
        distances = match_words(parts, self.lexicon.words, tried)[0].sum(axis=2)
        shares = softmax(np.float32(-self.lexicon.sharpness) * distances)
        classes, probability = _by_class(self.lexicon.owners[listed], shares[:, : listed.shape[1]])
        junk = shares[:, listed.shape[1] :] @ self._junk_kinds
        blank = ~cells.reshape(len(cells), -1).any(axis=1)
        probability[blank], junk[blank] = 0, np.eye(4)[CLUTTER - 1]
        return Verdict(classes, probability, junk)

    def rank(self, images: Sequence[Pixels], top: int) -> Ranking:
        classes = np.full((len(images), top), -1, np.int32)
        confidence = np.zeros((len(images), top), np.float32)
        for start in range(0, len(images), _BATCH):
            batch = images[start : start + _BATCH]
            verdict = self._consider(batch, max(top, SHORTLIST))
            self._settle_ties(batch, verdict)
            # The user cropped one upright character or none, so the other junk is ruled out.
            clutter = verdict.junk[:, CLUTTER - 1, None]
            total = verdict.probability.sum(axis=1, keepdims=True) + clutter
            answered = clutter < _NO_CHARACTER * total
            for row in np.flatnonzero(answered & (clutter > _MAYBE_BARE * total)).tolist():
                answered[row] = not is_bare(batch[row])
            filled = np.s_[start : start + _BATCH, : verdict.classes.shape[1]]
            classes[filled] = np.where(answered, verdict.classes, -1)[:, :top]
            shares = answered * verdict.probability / total
            suspect = (shares[:, 0] > _SURE) & (verdict.not_a_character > _UNUSUAL)
            for row in np.flatnonzero(suspect).tolist() if self._line_reader else ():
                assert self._line_reader
                shares[row] *= 1 - self._line_reader.strangeness(batch[row])
            confidence[filled] = shares[:, :top]
        return Ranking(classes, confidence)

    @cached_property
    def _second_opinion(self) -> SecondOpinion:
        from glyphparts.classification.second_opinion import SecondOpinion  # slow to import

        return SecondOpinion(self._model, self._allowed)

    @cached_property
    def _line_reader(self) -> LineReader | None:
        """Among a few classes, any shape is nearest to one. The line network knows others."""
        if self._allowed.sum() > _FEW_CLASSES or line_words.SECTION not in self._model.sections:
            return None
        from glyphparts.lines.reader import LineReader  # slow to import

        allowed = compress(self._model.classes, self._allowed)
        return LineReader(
            self._model, Characters(tuple(x for each in allowed for x in each.labels))
        )

    def _consider(self, images: Sequence[Pixels], top: int) -> Verdict:
        """Judge each crop, and take other views of the doubtful ones, and a second opinion."""
        cells = describe_crops(images)
        verdict = self.judge_cells(cells, top)
        is_inked = cells.reshape(len(cells), -1).any(axis=1)
        rows = np.flatnonzero((self._sureness(verdict) < _VIEWED) & is_inked)
        if len(rows):
            views = describe_views([images[row] for row in rows.tolist()])
            more = self.judge_cells(views.reshape(-1, *CELL_SHAPE), top)
            classes, shares = _by_class(
                np.hstack([verdict.classes[rows], more.classes.reshape(len(rows), -1)]),
                np.hstack([verdict.probability[rows], more.probability.reshape(len(rows), -1)]),
            )
            junk = verdict.junk[rows] + more.junk.reshape(len(rows), VIEWS, -1).sum(axis=1)
            width = verdict.classes.shape[1]
            verdict.classes[rows] = classes[:, :width]
            verdict.probability[rows] = shares[:, :width] / (1 + VIEWS)
            verdict.junk[rows] = junk / (1 + VIEWS)
        total = verdict.probability.sum(axis=1) + verdict.junk[:, CLUTTER - 1]
        rows = np.flatnonzero((self._sureness(verdict) < _DOUBTED * total) & is_inked)
        if len(rows) and line_words.SECTION in self._model.sections:
            verdict.classes[rows], verdict.probability[rows] = self._second_opinion(
                [images[row] for row in rows.tolist()],
                verdict.classes[rows],
                verdict.probability[rows],
            )
        return verdict

    def _sureness(self, verdict: Verdict) -> Floats:
        letters = self._letters[verdict.classes]
        return np.asarray((verdict.probability * (letters == letters[:, :1])).sum(axis=1))

    def _settle_ties(self, images: Sequence[Pixels], verdict: Verdict) -> None:
        for row in np.flatnonzero((verdict.probability[:, 1:2] > _RUNNER_UP).any(axis=1)).tolist():
            classes, shares = verdict.classes[row], verdict.probability[row]
            if (odds := self._proportions.odds(images[row], *classes[:2].tolist())) != 1:
                weighed = shares[:2] * (odds, 1)
                shares[:2] = weighed * shares[:2].sum() / weighed.sum()
                order = np.argsort(-shares, kind="stable")
                classes[:], shares[:] = classes[order], shares[order]


def _by_class(owners: Indices, shares: Floats) -> tuple[Indices, Floats]:
    """Join the shares of vocabularies that have one owner, and sort each row."""
    same = owners[:, :, None] == owners[:, None, :]
    first = ~np.tril(same, -1).any(axis=2)
    joined = np.einsum("nij,nj->ni", same, shares) * first
    order = np.argsort(-joined, axis=1, kind="stable")
    classes = np.take_along_axis(np.where(first, owners, -1), order, axis=1)
    return classes, np.take_along_axis(joined, order, axis=1)
