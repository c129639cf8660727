"""Crops drawn by Pillow, which shares no code with the product's renderer or augmentation."""

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont


def draw(font, text, size=64, margin=0.15):
    """Black ink whose longer side is `size`, on white."""
    canvas = Image.new("L", (600, 600))
    ImageDraw.Draw(canvas).text((150, 150), text, 255, ImageFont.truetype(str(font), 200))
    ink = np.array(canvas.crop(canvas.getbbox()))
    ink = np.pad(ink, round(margin * max(ink.shape)))
    scale = size * (1 + 2 * margin) / max(ink.shape)
    return 255 - cv2.resize(ink, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


def degrade(font, text, rng):
    """Blurred and noisy, of any size and either polarity."""
    size = int(rng.integers(24, 201))
    paper = cv2.GaussianBlur(draw(font, text, size), (0, 0), rng.uniform(0.005, 0.025) * size) / 255
    dark, light = rng.permutation([50, 210])
    noisy = dark + (light - dark) * paper + rng.normal(0, 10, paper.shape)
    return noisy.clip(0, 255).astype(np.uint8)
