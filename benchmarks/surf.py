"""SURF's speed on the arbitrary-fonts paper's images."""

from string import ascii_letters

from benchmarks.harness import Bench, Table, cpu_clock
from benchmarks.models import listed_faces
from glyphparts.config import load_config
from glyphparts.fonts.render import read_faces, render_glyphs
from glyphparts.parts.surf import Surf

_EVERY = 3  # one letter from every so many faces


def table(bench: Bench) -> Table:
    frame = load_config("paper").describer.frame
    images = [
        frame(glyph.ink)
        for number, path in enumerate(listed_faces(bench)[::_EVERY])
        for glyph in render_glyphs(read_faces(path)[0], [ascii_letters[number % 52]], frame.size)[0]
    ]
    result = Table(
        "SURF",
        f"Detection and description of {len(images)} glyphs of 440 x 440 pixels, on one core.",
        ["Settings", "Keypoints an image", "CPU ms an image"],
    )
    variants = {
        "the `paper` preset": Surf(),
        "128 values, oriented, detected scale": Surf(length=128, upright=False, scale=0),
    }
    for name, surf in variants.items():
        surf(images[0])  # loads the kernels
        with cpu_clock() as seconds:
            keypoints = sum(len(surf(image)) for image in images)
        result.add(name, keypoints // len(images), 1000 * seconds[0] / len(images))
    return result
