"""The geometry of small charts, which the `chart` macro draws as SVG.

Matplotlib would add a second to every run, and has no font for most labels.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

Point = tuple[float, float]

_LEFT, _RIGHT, _TOP, _BOTTOM = 52, 404, 12, 216  # in a view box of 420 x 260


@dataclass(frozen=True)
class Chart:
    x_title: str
    y_title: str
    x_ticks: list[tuple[float, str]]  # place, text
    y_ticks: list[tuple[float, str]]
    series: dict[str, list[tuple[float, float, str]]]  # x, y, tooltip
    joined: bool


def make_chart(
    series: Mapping[str, Sequence[Point]],
    x_title: str,
    y_title: str,
    joined: bool = True,
    log_x: bool = False,
) -> Chart:
    """Lines, or with `joined=False` a scatter. There must be at least one point."""
    warp = math.log10 if log_x else float
    points = [point for each in series.values() for point in each]
    xs = [warp(x) for x, _ in points]
    x_ticks = _ticks(xs, least_step=1 if all(x.is_integer() for x in xs) or log_x else 0)
    y_ticks = _ticks([y for _, y in points])

    def across(x: float) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * (x - x_ticks[0]) / (x_ticks[-1] - x_ticks[0]), 1)

    def up(y: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * (y - y_ticks[0]) / (y_ticks[-1] - y_ticks[0]), 1)

    return Chart(
        x_title,
        y_title,
        [(across(x), f"{10**x if log_x else x:g}") for x in x_ticks],
        [(up(y), f"{y:g}") for y in y_ticks],
        {
            name: [(across(warp(x)), up(y), f"{name}: {x:.4g}, {y:.4g}") for x, y in each]
            for name, each in series.items()
        },
        joined,
    )


def _ticks(values: Sequence[float], least_step: float = 0) -> list[float]:
    """Two or more round numbers that span the values."""
    rough = ((max(values) - min(values)) or 4) / 5
    power = 10 ** math.floor(math.log10(rough))
    step = max(least_step, next(power * k for k in (1, 2, 5, 10) if power * k >= rough))
    first, last = math.floor(min(values) / step), math.ceil(max(values) / step)
    first -= first == last > 0  # a flat 100 per cent must not get an axis up to 101
    return [round(step * place, 10) for place in range(first, max(last, first + 1) + 1)]
