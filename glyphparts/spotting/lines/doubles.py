"""Lines are reread one by one, so two of them may have read the same ink."""

import math

import numpy as np

from glyphparts.spotting.lines.chains import nearest_neighbours
from glyphparts.spotting.lines.quads import edges_of, length
from glyphparts.spotting.types import Detection


def without_doubles(lines: list[list[Detection]], spotted: list[Detection]) -> list[Detection]:
    """Of two in one place, keep an exact match, else the larger, else that of the longer line."""
    found = [each for line in lines for each in line]
    if len(lines) < 2:
        return found
    line_of = np.repeat(np.arange(len(lines)), [len(line) for line in lines])
    lengths = np.bincount(line_of)[line_of]
    originals = set(map(id, spotted))
    is_new = np.array([id(each) not in originals for each in found])
    quads = np.array([each.quad for each in found], float)
    centres, edges = quads.mean(axis=1), edges_of(quads)
    sizes = length(edges).max(axis=1, initial=1)
    near = nearest_neighbours(centres, 6)
    local = (centres[near] - centres[:, None]) @ np.linalg.pinv(edges)
    slack = 0.45 + 0.05 * (sizes[:, None] / np.maximum(length(edges), 1e-6))
    holds = (np.abs(local) < slack[:, None]).all(axis=2) & (line_of[near] != line_of[:, None])
    exact = is_new & (lengths > 2) & [each.confidence > 0.93 for each in found]
    lost = np.zeros(len(found), bool)
    for i, k in zip(*np.nonzero(holds & (is_new[near] | is_new[:, None])), strict=True):
        j = near[i, k]
        by_size = abs(math.log(sizes[i] / sizes[j])) > 0.4
        ranks = [(exact[each], sizes[each] * by_size, lengths[each], each) for each in (i, j)]
        lost[min(ranks)[-1]] |= not lost[max(ranks)[-1]]
    return [each for each, gone in zip(found, lost, strict=True) if not gone]
