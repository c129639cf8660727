"""Generated pieces of scenes as batches, with the maps that the detector should make of them."""

import math
from collections import deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np
import torch
from torch import Tensor

from glyphparts.glyph import Floats
from glyphparts.spotting import text_maps
from glyphparts.spotting.text_maps import CELL, CORE_DEPTH, CORE_INSET, TALLEST
from glyphparts.synthesis.line_view import Reals
from glyphparts.synthesis.scene_tiles import SIDE, Tile
from glyphparts.training.faces import TrainingFace
from glyphparts.training.sources import pretraining_tiles

_TILES = 8
_WAIT = 200  # tiles
# Text is neither wanted nor unwanted from here up to legible, and from `TALLEST` up to here.
_SPECKS, _SHAPES = 3.5, 42.0
_SUBPIXEL_BITS = 4


class TileBatch(NamedTuple):
    pictures: Tensor  # (N, 3, SIDE, SIDE)
    maps: Tensor  # (N, MAPS, SIDE / CELL, SIDE / CELL), NaN where there is nothing to say


def tile_batches(faces: Sequence[TrainingFace], scale: int, seed: int) -> Iterator[TileBatch]:
    generate, waiting = pretraining_tiles(faces, seed), deque[Tile]()
    while True:
        # Making a tile takes as long as learning from it, and its mirror image is nearly as new.
        tiles = [generate() for _ in range(scale * _TILES // 2)]
        waiting.extend(map(_mirrored, tiles))
        for _ in range(scale * _TILES // 2):
            tiles.append(waiting.popleft() if len(waiting) > _WAIT else generate())
        pictures = torch.from_numpy(np.stack([text_maps.local_contrast(x.image) for x in tiles]))
        maps = torch.from_numpy(np.stack([wanted_maps(each) for each in tiles]))
        yield TileBatch(pictures.contiguous(memory_format=torch.channels_last), maps)


def _mirrored(tile: Tile) -> Tile:
    """And in negative, with other hues."""
    bands = [each * np.array([-1, 1], "f") + np.array([SIDE, 0], "f") for each in tile.bands]
    return Tile(np.ascontiguousarray(~tile.image[:, ::-1, ::-1]), bands, tile.fewest_pixels)


def calibration_pictures(faces: Sequence[TrainingFace]) -> list[Floats]:
    """Typical inputs, for rounding the network to integers."""
    generate = pretraining_tiles(faces, 0)
    return [text_maps.local_contrast(generate().image)[None] for _ in range(24)]


def wanted_maps(tile: Tile) -> Floats:
    cores, inside, doubtful = (np.zeros((SIDE, SIDE), np.uint8) for _ in range(3))
    cells = SIDE // CELL
    shapes = np.full((cells, cells, 3), np.nan, np.float32)
    for band, fewest in zip(tile.bands, tile.fewest_pixels, strict=True):
        middle, down = band.mean(axis=0), band[1] - band[0]
        along = np.gradient(middle, axis=0)
        steps = np.linalg.norm(along, axis=1, keepdims=True) + 1e-6
        along = along / steps
        heights = np.abs(down[:, 0] * along[:, 1] - down[:, 1] * along[:, 0])
        height, length = float(heights.mean()), float(steps[1:].sum())
        is_short = length < 1.25 * height
        if is_short:  # nothing says which way a lone character's line runs
            height = max(height, length)
        if not _SPECKS < height < _SHAPES:
            continue
        if not fewest <= height <= TALLEST:
            _fill(doubtful, middle, 1.3 * down, 1)
            continue
        _fill(inside, middle, down, 255)
        if is_short:
            centre = (middle[len(middle) // 2] - 0.5) * 2**_SUBPIXEL_BITS
            radius = round(0.55 * CORE_DEPTH * height * 2**_SUBPIXEL_BITS)
            cv2.circle(cores, centre.round().astype(int), radius, (255,), -1, 8, _SUBPIXEL_BITS)
            values = [math.log(height / text_maps.USUAL_HEIGHT), math.nan, math.nan]
            _fill(shapes, middle / CELL, down / CELL, values)
            continue
        inset = CORE_INSET * height / length
        places = np.linspace(inset, 1 - inset, len(middle)) * (len(middle) - 1)
        inner = np.column_stack([np.interp(places, range(len(middle)), x) for x in middle.T])
        _fill(cores, inner, CORE_DEPTH * down * (1 - 1 / (CORE_DEPTH * height)), 255)
        for i in range(0, len(middle) - 1, 2):
            x, y = along[i + 1].tolist()
            values = [math.log(heights[i + 1] / text_maps.USUAL_HEIGHT), x * x - y * y, 2 * x * y]
            _fill(shapes, middle[i : i + 3] / CELL, 0.6 * down[i : i + 3] / CELL, values)
    quarters = _shrunk(cores, 2 * cells).reshape(cells, 2, cells, 2).transpose(1, 3, 0, 2)
    presence = np.concatenate([quarters.reshape(4, cells, cells), _shrunk(inside, cells)[None]])
    presence[:, doubtful[CELL // 2 :: CELL, CELL // 2 :: CELL] > 0] = np.nan
    return np.concatenate([presence, shapes.transpose(2, 0, 1)])


def _fill(canvas: np.ndarray, middle: Reals, down: Reals, value: float | list[float]) -> None:
    outline = np.concatenate([middle - down / 2, (middle + down / 2)[::-1]]) - 0.5
    corners = (outline * 2**_SUBPIXEL_BITS).round().astype(np.int32)
    cv2.fillPoly(canvas, [corners], np.ravel(value).tolist(), 8, _SUBPIXEL_BITS)


def _shrunk(mask: np.ndarray, side: int) -> Floats:
    return np.asarray(
        cv2.resize(mask, (side, side), interpolation=cv2.INTER_AREA) / np.float32(255)
    )
