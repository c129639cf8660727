"""Blocks of print for the detector's scenes: lines, paragraphs, tables, columns and lone signs."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple, cast

import cv2
import numpy as np

from glyphparts.glyph import Floats, Pixels
from glyphparts.lines.strip import LEAST_BAND
from glyphparts.synthesis.dice import Dice
from glyphparts.synthesis.line_styles import as_blocks, as_dots
from glyphparts.synthesis.line_view import View
from glyphparts.synthesis.typesetting import SPACE, Copy, SetLine, set_line

_POINTS = 7  # along each edge of a band
_ALONG = np.linspace(0, 1, _POINTS, dtype=np.float32)[:, None]
_ON_SCREEN, _IN_CELLS = 0.27, 0.08


@dataclass(frozen=True, slots=True, eq=False)
class Block:
    ink: Pixels  # (H, W, 2) the coverage of two inks
    bands: Floats  # (L, 2, P, 2) points along the two edges of each line or lone character
    size: float  # the usual distance between those edges
    detail: float  # how many times more pixels it needs than Latin
    on_screen: bool  # drawn and hinted at its final pixels
    is_lone: bool  # one character, which may lie at any angle


class _Piece(NamedTuple):
    """Some neighbouring characters of a set line, and the place of their top left corner."""

    ink: Pixels
    x: float
    y: float


_Layout = tuple[list[list[_Piece]], bool]  # each band's pieces, and whether bands are columns


def make_block(copy: Copy, dice: Dice) -> Block | None:
    """None if the face leaves a character blank."""
    lay_out, length = dice.choices(list(_LAYOUTS), list(_LAYOUTS.values()))[0]
    text = copy.text()
    while text and len(text) < length:
        text += SPACE * dice.chance(0.3 if copy.detail > 1.5 else 1) + copy.text()
    on_screen = dice.chance(0.6 if copy.fixed_em else _ON_SCREEN)
    line = _set(" ".join(text.split()), copy, on_screen, length > 1, dice) if text else None
    if line is None or not line.ink.any():
        return None
    block = _pasted(*lay_out(line, dice), line.em, dice)
    if block is None:
        return None
    if lay_out is _table and dice.chance(0.6):
        _rule_table(block, dice)
    elif lay_out in (_line, _paragraph) and dice.chance(0.08):
        _rule_lines(block, line.em, dice)
    if lay_out is _line and not on_screen and dice.chance(0.14):
        block = _bent(block, dice)
    return replace(block, detail=copy.detail, on_screen=on_screen, is_lone=lay_out is _lone)


def _set(text: str, copy: Copy, on_screen: bool, is_long: bool, dice: Dice) -> SetLine | None:
    in_cells = not on_screen and bool(copy.fixed_em or dice.chance(_IN_CELLS))
    em, hinting = (26 if is_long else 44), "none"
    if on_screen or in_cells:
        em = copy.fixed_em or round(dice.ratio(11 if in_cells else 7.6, 18) * copy.detail**0.5)
        hinting = "mono" if in_cells else dice.choice(("grey", "subpixel", "none"))
    tracking = dice.ratio(0.08, 0.6) if dice.chance(0.1) else dice.uniform(-0.05, 0.08)
    gap = dice.ratio(0.9, 2.2) if dice.chance(0.3) else 1
    clusters = copy.face.shape(text, em, hinting)
    line = set_line(clusters, em, round(tracking * em * (not copy.joined)), gap)
    if line and in_cells:
        return as_dots(line, 4, dice) if dice.chance(0.5) else as_blocks(line, 3)
    return line


def _excerpt(line: SetLine, count: int, dice: Dice) -> Pixels:
    first = dice.randint(0, max(len(line.labels) - count, 0))
    first -= line.labels[first] == SPACE and first > 0
    spans = line.spans[first : first + count]
    return line.ink[:, max(int(spans.min()), 0) : max(int(spans.max()), 0)]


def _line(line: SetLine, dice: Dice) -> _Layout:
    edge = int(dice.choice(line.spans[:, 0].tolist()))
    return [[_Piece(line.ink[:, :edge], 0, 0), _Piece(line.ink[:, edge:], edge, 0)]], False


def _lone(line: SetLine, dice: Dice) -> _Layout:
    inks = (_excerpt(line, 1, dice) for _ in range(2))
    return [[_Piece(max(inks, key=np.count_nonzero), 0, 0)]], False


def _paragraph(line: SetLine, dice: Dice) -> _Layout:
    longest, alignment = dice.ratio(4, 45), dice.choice((0, 0, 0, 0.5, 0.5, 1))
    leading, is_mixed = dice.ratio(0.03, 0.9), dice.chance(0.25)
    rows, y = [], 0.0
    for _ in range(dice.randint(2, 3 + round(longest / 6))):
        ink = _excerpt(line, round(longest * (1 - 0.8 * dice.random() ** 2) + 0.6), dice)
        if is_mixed and ink.size and (scale := dice.ratio(0.35, 1.3)) < 0.9:
            size = [max(round(side * scale), 1) for side in ink.shape[::-1]]
            ink = cast(Pixels, cv2.resize(ink, size, interpolation=cv2.INTER_AREA))
        rows.append([_Piece(ink, -alignment * ink.shape[1], y)])
        y += len(ink) + max(leading * line.em, 1)
    return rows, False


def _table(line: SetLine, dice: Dice) -> _Layout:
    rows, pitch = dice.randint(2, 5), len(line.ink) + line.em * dice.ratio(0.4, 1.4)
    cells, x = [], 0.0
    for _ in range(dice.randint(2, 3)):
        most, alignment = dice.choice((1, 1, 2, 3, 7)), dice.choice((0, 0.5, 1))
        inks = [_excerpt(line, dice.randint(1, most), dice) for _ in range(rows)]
        width = max(each.shape[1] for each in inks)
        for row, ink in enumerate(inks):
            cells.append([_Piece(ink, x + alignment * (width - ink.shape[1]), row * pitch)])
        x += width + line.em * dice.uniform(1.7, 4)
    return cells, False


def _grid(
    line: SetLine, shape: tuple[int, int], steps: tuple[float, float], dice: Dice
) -> list[list[_Piece]]:
    """Rows of single characters, each in the middle of its cell."""
    inks = [[_excerpt(line, 1, dice) for _ in range(shape[1])] for _ in range(shape[0])]
    widest = max(ink.shape[1] for row in inks for ink in row)
    down, across = steps[0] * max(len(line.ink), line.em), steps[1] * max(widest, 0.6 * line.em)
    return [
        [_Piece(ink, j * across - ink.shape[1] / 2, i * down) for j, ink in enumerate(row)]
        for i, row in enumerate(inks)
    ]


def _columns(line: SetLine, dice: Dice) -> _Layout:
    shape = dice.randint(3, 11), dice.choice((1, 1, 1, 2, 3, 4))
    rows = _grid(line, shape, (dice.uniform(0.92, 1.2), dice.uniform(1.55, 2.4)), dice)
    if shape[0] > 4 and dice.chance(0.4):  # a space
        del rows[dice.randint(1, shape[0] - 2)]
    return [list(column) for column in zip(*rows, strict=True)], True


def _sheet(line: SetLine, dice: Dice) -> _Layout:
    step, shape = dice.uniform(1.03, 1.35), (dice.randint(3, 6), dice.randint(4, 8))
    return _grid(line, shape, (step * dice.uniform(1, 1.15), step), dice), False


# Each with the least length of its text, and its share
_LAYOUTS: dict[tuple[Callable[[SetLine, Dice], _Layout], int], float] = {
    (_line, 1): 0.36,
    (_paragraph, 40): 0.25,
    (_lone, 1): 0.22,
    (_columns, 14): 0.07,
    (_table, 14): 0.06,
    (_sheet, 14): 0.04,
}


def _pasted(bands: list[list[_Piece]], upright: bool, em: float, dice: Dice) -> Block | None:
    bands = [kept for band in bands if (kept := [each for each in band if each.ink.any()])]
    pieces = [each for band in bands for each in band]
    if not pieces:
        return None
    margin = round(0.5 * em)
    left, top = min(p.x for p in pieces) - margin, min(p.y for p in pieces) - margin
    width = max(p.x + p.ink.shape[1] for p in pieces) - left + margin
    height = max(p.y + len(p.ink) for p in pieces) - top + margin
    canvas, edges = np.zeros((round(height), round(width), 2), np.uint8), []
    for band in bands:
        boxes = []
        for ink, x, y in band:
            x, y = round(x - left), round(y - top)
            window = canvas[y : y + len(ink), x : x + ink.shape[1], int(dice.chance(0.35))]
            np.maximum(window, ink, out=window)
            u, v, w, h = cv2.boundingRect(ink)
            boxes.append((x + u, y + v, x + u + w, y + v + h))
        low, high = np.min(boxes, axis=0)[:2], np.max(boxes, axis=0)[2:]
        along, across = np.eye(2)[::-1] if upright else np.eye(2)
        middle = (low + high) / 2 + (_ALONG - 0.5) * along * (high - low)
        reach = across * max((high - low) @ across, LEAST_BAND * em) / 2
        edges.append([middle - reach, middle + reach])
    outlines = np.array(edges, np.float32)
    size = np.median(np.abs(outlines[:, 1, 0] - outlines[:, 0, 0]).sum(axis=1))
    return Block(canvas, outlines, float(size), 1, False, False)


def _rule_table(block: Block, dice: Dice) -> None:
    corners, level = block.bands[:, 0, 0], dice.randint(60, 255)
    for y in np.unique(corners[:, 1])[:: max(len(corners) // 4, 1)]:
        if not block.ink[row := max(round(y - 0.3 * block.size), 0)].any():
            block.ink[row, :, 1] = level
    for x in corners[:, 0] if dice.chance(0.6) else ():
        column = max(round(x - 0.4 * block.size), 2)
        if not (block.ink[:, column - 2 : column + 3].any(axis=(1, 2)).mean() > 0.08):
            block.ink[:, column, 1] = level


def _rule_lines(block: Block, em: float, dice: Dice) -> None:
    """Underlines or strikes."""
    depth = dice.uniform(0.8, 1.15) if dice.chance(0.7) else 0.55
    for top, bottom in block.bands:
        row = round(top[0, 1] + depth * (bottom[0, 1] - top[0, 1]))
        block.ink[row : row + max(round(em / 16), 1), int(top[0, 0]) : int(top[-1, 0]), 0] = 255


def _bent(block: Block, dice: Dice) -> Block:
    rows, columns = block.ink.shape[:2]
    curvature = dice.choice((1, 1, -1)) * min(dice.uniform(0.4, 2.6) / columns, 0.7 / rows)
    flat = View(curvature, np.eye(3), 0, 0)
    x, y = np.meshgrid(np.linspace(-columns / 2, columns / 2, 9), [-rows / 2, rows / 2])
    u, v = flat.project(x, y)
    shift = np.array([[1, 0, -u.min()], [0, 1, -v.min()], [0, 0, 1]])
    view = View(curvature, shift, round(np.ptp(u)) + 1, round(np.ptp(v)) + 1)
    across, down = view.flat_grid()
    ink = cv2.remap(block.ink, across + (columns - 1) / 2, down + (rows - 1) / 2, cv2.INTER_LINEAR)
    bands = view.project(block.bands[..., 0] - columns / 2, block.bands[..., 1] - rows / 2)
    return replace(block, ink=cast(Pixels, ink), bands=np.stack(bands, -1).astype(np.float32))
