"""Affine RANSAC on small neighbourhoods of matches, where one image holds many characters."""

import itertools
import math

import numpy as np
from numpy.typing import NDArray

from glyphparts.search.index import Rows

Points = NDArray[np.float64]  # (N, 2)
Poses = NDArray[np.float64]  # (..., 3, 2): a point (x, y) lands on (x, y, 1) @ pose

_LEAST_AREA = 1.0  # square pixels of the reference; a thinner triangle fixes no pose
_MOST_FORESHORTENING = 4.0  # a slant of 75 degrees


def draw_triples(size: int, iterations: int) -> Rows:
    """RANSAC's samples of three out of `size`: all of them, if the iterations suffice for that."""
    if math.comb(size, 3) <= iterations:
        return np.array(list(itertools.combinations(range(size), 3)))
    return np.random.default_rng(0).random((iterations, size)).argsort(axis=1)[:, :3]


def project(points: Points, poses: Poses) -> Points:
    return points @ poses[..., :2, :] + poses[..., 2:, :]


def fit_neighbourhoods(
    source: Points, target: Points, triples: Rows, tolerance: float
) -> tuple[Poses, Rows, NDArray[np.float64]]:
    """For (N, K, 2) matches, each neighbourhood's best pose, its inliers and its residual.

    The best has the most inliers and then the least residual. Inliers include the three matches
    that gave the pose, and are 0 where no triple gives a pose that a camera could.
    """
    corners = np.insert(source[:, triples], 2, 1.0, axis=-1)
    solvable = np.abs(np.linalg.det(corners)) > 2 * _LEAST_AREA
    corners[~solvable] = np.eye(3)
    poses = np.asarray(np.linalg.solve(corners, target[:, triples]), np.float64)
    errors = np.linalg.norm(project(source[:, None], poses) - target[:, None], axis=-1)
    within = (errors < tolerance) & (solvable & _is_a_view(poses))[..., None]
    inliers, residuals = within.sum(axis=-1), (errors * within).sum(axis=-1)
    best = (np.arange(len(source)), np.lexsort((residuals, -inliers))[:, 0])
    return poses[best], inliers[best], residuals[best]


def _is_a_view(poses: Poses) -> NDArray[np.bool_]:
    """Neither mirrored nor collapsed: a collapsed pose puts any matches within the tolerance."""
    linear = poses[..., :2, :]
    # For singular values a and b, the squares sum to ab (a / b + b / a).
    limit = _MOST_FORESHORTENING + 1 / _MOST_FORESHORTENING
    return np.asarray((linear**2).sum(axis=(-2, -1)) < limit * np.linalg.det(linear))
