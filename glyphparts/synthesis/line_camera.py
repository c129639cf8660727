"""From a staged line to grey pixels, through a lens, a sensor and a codec."""

import math
from typing import cast

import cv2
import numpy as np

from glyphparts.glyph import Floats, Pixels
from glyphparts.synthesis.crops.canvas import (
    FIELD,
    add,
    mixed,
    random_fields,
    texture,
)
from glyphparts.synthesis.dice import Dice


def captured(image: Floats, least: float, harshness: float, dice: Dice) -> Pixels:
    """Through a lens, a sensor and a codec, which keep at least `least` of the resolution."""
    least = min(least, 1)
    # Blur and few pixels draw on one budget, so that the text stays legible.
    detail = least ** (dice.random() ** 0.8) if dice.chance(0.7 * harshness) else 1
    by_pixels = detail ** dice.random()
    sigma = 0.62 * (1 / detail**2 - 1 / by_pixels**2) ** 0.5
    if sigma > 1 and dice.chance(0.25):  # shake
        streak = np.zeros((11, 11), np.float32)
        turn, reach = dice.uniform(0, math.pi), min(1.6 * sigma, 5)
        dx, dy = round(reach * math.cos(turn)), round(reach * math.sin(turn))
        cv2.line(streak, (5 - dx, 5 - dy), (5 + dx, 5 + dy), (1,))
        image = cast(Floats, cv2.filter2D(image, -1, streak / streak.sum()))
    elif sigma > 0.3:
        image = blurred(image, sigma)
    if not harshness and dice.chance(0.4):  # a scan, with its ink spread and made black or white
        soft = blurred(image, dice.uniform(0.4, 0.9))
        grain = texture(random_fields()[1], image, 1.5, 5.0)
        image = mixed(soft, 8.0, grain, dice.uniform(0, 0.6), -dice.uniform(1.2, 3.2))
    size = max(round(image.shape[1] * by_pixels), 4), round(len(image) * by_pixels)
    image = cast(Floats, cv2.resize(image, size, interpolation=cv2.INTER_AREA))
    if dice.chance(0.12 * harshness):  # a camera's sharpening
        add(image, image - blurred(image, 1.5), dice.uniform(0.3, 1.5))
    if dice.chance(0.8 * harshness):
        places = np.arange(image.size).reshape(image.shape) + dice.randrange(FIELD**2)
        noise = random_fields()[0].take(places, mode="wrap")
        if dice.chance(0.4):
            noise = cast(Floats, 2 * cv2.blur(noise, (2, 2)))
        add(image, noise, float(np.ptp(image)) * dice.uniform(0, 0.25) * dice.uniform(0, 0.3))
    contrast = dice.ratio(25, 255) if dice.chance(0.6 * harshness) else 220
    if dice.chance(0.1 * harshness):  # reflections that are stronger than the ink
        reach = dice.uniform(0.4, 2.5) * len(image)
        add(image, texture(random_fields()[1], image, reach, 2 * reach), dice.uniform(0.2, 1.2))
        contrast = 240
    grey = exposed(image, contrast, dice)
    if dice.chance(0.5 * harshness):
        return compressed(grey, dice.randint(25 if by_pixels > 0.6 else 60, 95))
    return grey


def blurred(image: Floats, sigma: float) -> Floats:
    return cast(Floats, cv2.GaussianBlur(image, (0, 0), sigma))


def exposed(image: Floats, contrast: float, dice: Dice) -> Pixels:
    darkest = dice.uniform(0, 255 - contrast)
    signed = image if dice.chance(0.5) else -image
    grey = cv2.normalize(signed, signed, darkest, darkest + contrast, cv2.NORM_MINMAX, cv2.CV_8U)
    return cast(Pixels, grey)


def compressed(image: Pixels, quality: int) -> Pixels:
    data = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    return cast(Pixels, cv2.imdecode(data, cv2.IMREAD_UNCHANGED))
