"""The model's `references` section: every part of every taught glyph, for the papers' methods.

Glyphs are ordered by class, and parts by glyph. Each class's parts are clustered into words, which
are the groups of the index. Arrays named `..._starts` have the end as their last entry.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from glyphparts.glyph import Floats, Indices, Pixels
from glyphparts.parts.describer import Describer, Descriptors, GlyphParts
from glyphparts.parts.normalise import glyph_from_image
from glyphparts.search.grouped import Group, GroupedIndex, build_grouped_index, cluster, list_length
from glyphparts.search.index import Rows, sample_rows
from glyphparts.storage.model_file import Section

SECTION = "references"
_RECALL_CLASSES = 20
_RECALL_PARTS = 10  # of each of those classes


@dataclass(frozen=True, slots=True)
class Probes:
    """How many lists a search reads, by what it is searching."""

    everything: int
    one_class: int
    one_word: int


QUICK = Probes(everything=32, one_class=6, one_word=2)
THOROUGH = Probes(everything=256, one_class=48, one_word=16)  # for close calls


class References:
    def __init__(self, section: Section) -> None:
        self.section = section
        self.describer = Describer.from_json(section["describer"].tobytes())
        self.index = GroupedIndex(section["index"], section["list_starts"])
        self.glyph_starts: Rows = section["glyph_starts"]  # of each class
        self.word_starts: Rows = section["word_starts"]  # of each class
        self.part_starts: Rows = section["part_starts"]  # of each glyph
        self.taught = np.diff(self.glyph_starts) > 0  # an extractor may find nothing in a class

    def describe(self, image: Pixels) -> GlyphParts | None:
        """A crop's parts; None when it is blank or has none."""
        glyph = glyph_from_image(image, "", self.describer.frame.size)
        if glyph is None:
            return None
        # Cut to the ink as closely as a font's glyph is, so that both are framed alike.
        left, top, width, height = cv2.boundingRect(
            (glyph.ink >= glyph.ink.max() // 4).view(np.uint8)
        )
        parts = self.describer(glyph.ink[top : top + height, left : left + width])
        return parts if len(parts.descriptors) else None

    def words_of(self, class_index: int) -> list[Rows]:
        """The index's lists for each word of a class."""
        words = range(*self.word_starts[class_index : class_index + 2])
        return [self.index.lists_of(word, word + 1) for word in words]

    def lists_of(self, classes: Iterable[int]) -> Rows:
        ranges = [self.index.lists_of(*self.word_starts[each : each + 2]) for each in classes]
        return np.concatenate(ranges)

    def histograms_of(self, class_index: int) -> Indices:
        """(glyphs, words): how many parts each glyph of a class has in each of its words."""
        first, end = self.glyph_starts[class_index : class_index + 2]
        words = self.word_starts[class_index + 1] - self.word_starts[class_index]
        return np.array(self.section["histograms"][first:end, :words])

    def glyphs_of(self, parts: Rows) -> Rows:
        return np.searchsorted(self.part_starts, parts, side="right") - 1

    def classes_of(self, glyphs: Rows) -> Rows:
        return np.searchsorted(self.glyph_starts, glyphs, side="right") - 1


def build_references(
    by_class: Sequence[Sequence[GlyphParts]],
    describer: Describer,
    words: int,
    seed: int,
    spread: Callable[..., Iterable[Any]] = map,
) -> dict[str, NDArray[Any]]:
    """The section for each class's glyphs, none without parts. `spread` maps over the classes."""
    glyphs = [glyph for members in by_class for glyph in members]
    descriptors = np.concatenate([glyph.descriptors for glyph in glyphs])
    glyph_starts = np.cumsum([0, *map(len, by_class)])
    part_starts = np.cumsum([0, *(len(glyph.descriptors) for glyph in glyphs)])

    def cluster_class(class_index: int) -> list[Group]:
        first, end = part_starts[glyph_starts[class_index : class_index + 2]]
        return _cluster_words(descriptors[first:end], first, words, seed) if end > first else []

    class_words: list[list[Group]] = list(spread(cluster_class, range(len(by_class))))
    groups = [group for each in class_words for group in each]
    index, list_starts = build_grouped_index(descriptors, groups)
    section: dict[str, NDArray[Any]] = {
        "describer": np.frombuffer(describer.to_json().encode(), np.uint8),
        "index": index,
        "list_starts": list_starts,
        "word_starts": np.cumsum([0, *map(len, class_words)]),
        "glyph_starts": glyph_starts,
        "part_starts": part_starts,
        "histograms": _count_words(class_words, part_starts, words),
        "places": np.concatenate([glyph.places for glyph in glyphs], dtype=np.float16),
        "pictures": np.array([glyph.picture for glyph in glyphs]),
    }
    recalls = _measure_recall(References(section), descriptors, spread)
    return section | {"recall": recalls[:1], "thorough_recall": recalls[1:]}


def _cluster_words(descriptors: Descriptors, first_row: int, count: int, seed: int) -> list[Group]:
    length = list_length(len(descriptors))
    groups = []
    for word in cluster(descriptors, count, seed, least_sample=10_000)[1]:
        centres, lists = cluster(descriptors[word], round(len(word) / length), seed)
        groups.append(Group(centres, [first_row + word[rows] for rows in lists]))
    return groups


def _count_words(class_words: Sequence[Sequence[Group]], part_starts: Rows, words: int) -> Indices:
    histograms = np.zeros((len(part_starts) - 1, words), np.int32)
    for groups in class_words:
        for word, group in enumerate(groups):
            glyphs = np.searchsorted(part_starts, np.concatenate(group.rows), side="right") - 1
            np.add.at(histograms[:, word], glyphs, 1)
    return histograms


def _measure_recall(
    references: References, descriptors: Descriptors, spread: Callable[..., Iterable[Any]]
) -> Floats:
    """How often the quick and the thorough search find the part that exact search finds.

    A class's parts look for their nearest in the other classes. In their own they would find
    themselves or their neighbours in the same glyph, which is easier than any real query.
    """
    taught = np.flatnonzero(references.taught)

    def hits_of(class_index: int) -> NDArray[np.bool_]:
        first, end = references.part_starts[references.glyph_starts[class_index : class_index + 2]]
        queries = sample_rows(descriptors[first:end], _RECALL_PARTS).astype(np.float32)
        lists = references.lists_of(taught[taught != class_index] if len(taught) > 1 else taught)
        quick, thorough, exact = (
            references.index.nearest(queries, lists, probes)[0]
            for probes in (QUICK.everything, THOROUGH.everything, len(lists))
        )
        return np.asarray(np.array([quick, thorough]) <= exact)

    hits = list(spread(hits_of, sample_rows(taught, _RECALL_CLASSES)))
    return np.asarray(np.concatenate(hits, axis=1).mean(axis=1), np.float32)
