"""Many characters in a scene by local RANSAC (Iwamura, Kobayashi and Kise, section II-B)."""

import json
import time
from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import faiss
import numpy as np
from numpy.typing import NDArray

from glyphparts.glyph import Floats, Pixels
from glyphparts.search.index import Index, Rows
from glyphparts.spotting.affine_ransac import Points, draw_triples, fit_neighbourhoods, project
from glyphparts.spotting.local_references import DESCRIBER, SECTION, LocalRansacSettings
from glyphparts.spotting.types import Detection, SpotOptions, Spotted
from glyphparts.storage.model_file import Model

_UNIT_BOX = np.array([[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]])


@dataclass(frozen=True, slots=True, eq=False)
class Box:
    """A reference's ink box, projected into the image."""

    class_index: int
    quad: Floats
    matches: int  # of all matches to the reference, those that agree with the pose
    votes: float  # those matches, each weighted 1 / (features of the reference)
    residual: float


class LocalRansac:
    def __init__(self, model: Model, allowed: NDArray[np.bool_], options: SpotOptions) -> None:
        self._section = model.section(SECTION, "local-ransac")
        self._settings = LocalRansacSettings(**json.loads(self._section["settings"].tobytes()))
        self._index = Index(self._section["index"])
        features = self._section["features"]
        self._reference_of = np.repeat(np.arange(len(features)), features)
        self._size = 3 + self._settings.evaluated
        self._triples = draw_triples(self._size, self._settings.iterations)
        self._allowed, self._options = allowed, options

    def __call__(self, image: Pixels) -> Spotted:
        clock = [time.thread_time()]
        places, descriptors = self._extract(image)
        clock.append(time.thread_time())
        rows = self._index.search(descriptors)[1][:, 0]
        clock.append(time.thread_time())
        boxes = [box for box in self._boxes(places, rows) if self._is_wanted(box.quad)]
        detections = [
            # Not calibrated: each match beyond the three that fix a pose halves the doubt.
            Detection(box.class_index, box.quad, 1 - 0.5 ** (box.matches - 3))
            for box in remove_duplicates(boxes, self._settings)
        ]
        clock.append(time.thread_time())
        steps = zip(("extract", "search", "ransac"), np.diff(clock).tolist(), strict=True)
        return Spotted(detections, len(places), dict(steps))

    def _extract(self, image: Pixels) -> tuple[Points, Floats]:
        grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY) if image.ndim == 3 else image
        full = np.array(grey.shape[::-1])
        shrunk = np.ceil(full * min(1, self._settings.longest_side / full.max())).astype(int)
        small = cv2.resize(grey, shrunk.tolist(), interpolation=cv2.INTER_AREA)
        found = DESCRIBER.extractor(np.asarray(small, np.uint8))
        return (found.xy + 0.5) * full / shrunk, found.descriptors

    def _boxes(self, places: Points, rows: Rows) -> Iterator[Box]:
        references = np.where(rows >= 0, self._reference_of[rows], -1)
        matched, counts = np.unique(references[rows >= 0], return_counts=True)
        usable = (counts >= self._size) & self._allowed[self._section["classes"][matched]]
        for reference in matched[usable]:
            own = references == reference
            source = self._section["places"][rows[own]].astype(np.float64)
            yield from self._boxes_of(reference, source, places[own])

    def _boxes_of(self, reference: int, source: Points, target: Points) -> Iterator[Box]:
        """RANSAC on each feature that is matched to one reference, with the nearest such others."""
        tolerance, section = self._settings.tolerance, self._section
        points = target.astype(np.float32)
        nearest = faiss.knn(points, points, self._size)[1]
        nearest = np.unique(np.sort(nearest), axis=0)
        fitted = fit_neighbourhoods(source[nearest], target[nearest], self._triples, tolerance)
        for pose, inliers, residual in zip(*fitted, strict=True):
            if inliers == self._size:
                errors = np.linalg.norm(project(source, pose) - target, axis=1)
                matches = int((errors < tolerance).sum())
                quad = project(_UNIT_BOX * section["extents"][reference], pose).astype(np.float32)
                votes = matches / int(section["features"][reference])
                yield Box(int(section["classes"][reference]), quad, matches, votes, residual)

    def _is_wanted(self, quad: Floats) -> bool:
        across, down = quad[1] - quad[0], quad[3] - quad[0]
        angle = abs(np.degrees(np.arctan2(across[1], across[0])))
        size = max(np.hypot(*across), np.hypot(*down))
        return bool(size >= self._options.min_size and angle <= self._options.max_angle)


def remove_duplicates(boxes: list[Box], settings: LocalRansacSettings) -> list[Box]:
    """Of boxes that stand for the same ink, keep the one with the most weighted votes."""
    boxes = sorted(boxes, key=lambda box: (-box.votes, box.residual))
    quads = np.array([box.quad for box in boxes], np.float64).reshape(-1, 4, 2)
    centres, sides = quads.mean(axis=1), quads[:, [1, 3]] - quads[:, :1]
    areas, to_own_axes = np.linalg.det(sides), np.linalg.inv(sides)
    left = np.ones(len(boxes), bool)
    kept = []
    for i, box in enumerate(boxes):
        if not left[i]:
            continue
        kept.append(box)
        offsets = centres - centres[i]
        # Two boxes overlap when the centre of either lies in the other.
        within_this = np.abs(offsets @ to_own_axes[i]).max(axis=1) < 0.5
        within_those = np.abs(offsets[:, None] @ to_own_axes).max(axis=(1, 2)) < 0.5
        close = np.linalg.norm(offsets, axis=1) < settings.centre_distance
        unlike = np.abs(areas - areas[i]) > settings.area_difference
        readings = {
            "close-or-unlike": close | unlike,
            "close-and-unlike": close & unlike,
            "close-and-alike": close & ~unlike,
        }
        left &= ~((within_this | within_those) & readings[settings.duplicates])
    return kept
