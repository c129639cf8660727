"""SIFT (Lowe, 2004), from OpenCV."""

from dataclasses import dataclass
from typing import ClassVar

import cv2
import numpy as np

from glyphparts.glyph import Pixels
from glyphparts.parts import Keypoints
from glyphparts.parts.frame import Frame

_LENGTH = 128
_WINDOW_PER_DIAMETER = 6  # four cells of three sigmas each, and OpenCV's diameter is two sigmas


@dataclass(frozen=True, slots=True)
class Sift:
    frame: ClassVar[Frame] = Frame(96, 24)  # SURF's would take ten times as long

    upright: bool = True  # tells 6 from 9 and N from Z; False matches turned characters too
    root: bool = False  # RootSIFT (Arandjelović and Zisserman, 2012)
    contrast_threshold: float = 0.04  # OpenCV's default; lower finds more keypoints

    def __call__(self, image: Pixels) -> Keypoints:
        sift = cv2.SIFT.create(contrastThreshold=self.contrast_threshold)
        if self.upright:
            # A set, because a keypoint with several dominant directions is found once for each.
            places = sorted({(each.pt, each.size, each.octave) for each in sift.detect(image)})
            upright = [cv2.KeyPoint(x, y, size, 0, 0, octave) for (x, y), size, octave in places]
            points, found = sift.compute(image, upright) if upright else ((), np.empty(0))
        else:
            points, found = sift.detectAndCompute(image, None)
        descriptors = found if points else np.zeros((0, _LENGTH))
        if self.root:
            descriptors = np.sqrt(descriptors)
        lengths = np.linalg.norm(descriptors, axis=1, keepdims=True)
        return Keypoints(
            xy=np.array([each.pt for each in points], np.float32).reshape(-1, 2),
            size=np.array([each.size * _WINDOW_PER_DIAMETER for each in points], np.float32),
            angle=np.radians(np.array([each.angle for each in points], np.float32)),
            descriptors=(descriptors / np.maximum(lengths, 1e-6)).astype(np.float32),
        )
