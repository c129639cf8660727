"""Reading a part of a video once for as long as it stays the same."""

import threading
from collections.abc import Callable, Sequence
from typing import Any

import cv2

from glyphparts.glyph import Pixels

Window = tuple[int, int, int, int] | None  # x, y, width and height; None for the whole frame

# Levels by which compression may stir a pixel: a share of the window's contrast, within bounds.
_NOISE_SHARE, _LEAST_NOISE, _MOST_NOISE = 1 / 8, 3, 12


class Still:
    """The first of a run of frames that look alike within a window, and what it was read as.

    Each frame is compared with the first, so that a slow fade cannot pass for no change.
    """

    def __init__(self, pixels: Pixels, window: Window) -> None:
        self._pixels, self._window = pixels, window
        seen = self._cut(pixels)
        contrast = int(seen.max()) - int(seen.min()) if seen.size else 0
        self._noise = min(max(_NOISE_SHARE * contrast, _LEAST_NOISE), _MOST_NOISE)
        self._lock = threading.Lock()
        self._answers: list[Any] = []

    def lasts_in(self, pixels: Pixels) -> bool:
        """No single pixel may differ by more than noise: a decimal point is only a few."""
        return pixels.shape == self._pixels.shape and (
            cv2.norm(self._cut(pixels), self._cut(self._pixels), cv2.NORM_INF) <= self._noise
        )

    def read[Answer](self, function: Callable[[Pixels], Answer]) -> Answer:
        with self._lock:
            if not self._answers:
                self._answers.append(function(self._pixels))
        answer: Answer = self._answers[0]
        return answer

    def _cut(self, pixels: Pixels) -> Pixels:
        if self._window is None:
            return pixels
        x, y, width, height = self._window
        margin = min(width, height) // 3  # a character that belongs to a region may stick out of it
        left, top = max(x - margin, 0), max(y - margin, 0)
        return pixels[top : y + height + margin, left : x + width + margin]


def follow_stills(
    before: dict[Window, Still], pixels: Pixels, windows: Sequence[Window]
) -> dict[Window, Still]:
    """The still that a frame belongs to in each window, given those of the frame before."""
    return {
        window: before[window]
        if window in before and before[window].lasts_in(pixels)
        else Still(pixels, window)
        for window in windows
    }
