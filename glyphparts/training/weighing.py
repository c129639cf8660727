"""Fit the weights that tell lines from clutter, by spotting generated scenes of known text."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

from glyphparts.fonts.render import read_faces, render_glyphs
from glyphparts.inputs.charsets import Characters, charset
from glyphparts.lines.reader import LineReader
from glyphparts.spotting.detection import Detector
from glyphparts.spotting.pyramid import Pyramid
from glyphparts.spotting.quads import longest_sides, quads_of_characters
from glyphparts.spotting.sightings import RibbonReader, Sighting
from glyphparts.spotting.types import SpotOptions
from glyphparts.spotting.weights import Logistic
from glyphparts.storage.model_file import Model, Section
from glyphparts.synthesis.dice import Dice
from glyphparts.synthesis.scenery import make_scenery
from glyphparts.synthesis.scenes.generate import Scene, generate_scene
from glyphparts.synthesis.scenes.settings import Layout, SceneSettings
from glyphparts.training.faces import TrainingFace

_LAYOUTS: tuple[Layout, ...] = ("horizontal",) * 5 + ("slanted", "curved", "vertical", "scattered")
_RIGHT = 0.6  # of a line's characters, for it to be worth giving
_LONG = 6  # characters, from which it is worth giving anyway
# Photographs have far more clutter for each line than these scenes have.
_CLUTTER_WEIGHT = 3.0
_FREEDOM = 0.1  # little, or what is rare in these scenes would get wild weights


def fit_weights(
    detector: Section, model: Model, faces: Sequence[TrainingFace], count: int, seed: int
) -> Logistic:
    """On `count` scenes, which `model` reads."""
    unweighed = Logistic({})
    detect = Detector({**detector, **unweighed.arrays()})
    reader = RibbonReader(LineReader(model, Characters()), unweighed, SpotOptions())
    rows, right = [], []
    for scene in _scenes(faces, count, Dice(seed)):
        pyramid = Pyramid(scene.pixels)
        for each in reader.sightings(pyramid, detect(pyramid).ribbons):
            if (verdict := _is_text(each, scene)) is not None:
                rows.append(each.evidence)
                right.append(verdict)
    if len(set(right)) < 2:  # a detector that has hardly been trained
        return unweighed
    fitted = LogisticRegression(C=_FREEDOM, class_weight={False: _CLUTTER_WEIGHT, True: 1})
    fitted.fit([list(each.values()) for each in rows], right)
    weights = dict(zip(rows[0], fitted.coef_[0].round(2).tolist(), strict=True))
    return Logistic(weights | {"bias": round(weights["bias"] + float(fitted.intercept_[0]), 2)})


def _scenes(faces: Sequence[TrainingFace], count: int, dice: Dice) -> Iterator[Scene]:
    labels = charset("ascii")
    able = [each for each in faces if set("AZaz09") <= set(each.coverage)]
    for face in dice.choices(able, [each.weight for each in able], k=count) if able else ():
        opened = next(x for x in read_faces(Path(face.path)) if x.index == face.index)
        glyphs, _ = render_glyphs(opened, [each for each in labels if each in face.coverage])
        side, size = dice.randint(2, 3), dice.ratio(9, 50)
        scenery = np.vstack([np.hstack([make_scenery(dice) for _ in range(side)]) for _ in "ab"])
        settings = SceneSettings(
            *(dice.choice(_LAYOUTS), 640, 480, dice.randint(0, 7), size, 2 * size),
            slant=dice.around(35),
            blur=dice.uniform(0.3, 1.3),
            clutter=min(dice.uniform(0.3, 1.6), 1),
            coloured=True,
        )
        yield generate_scene([glyphs], settings, dice.getrandbits(32), [scenery])


def _is_text(sighting: Sighting, scene: Scene) -> bool | None:
    """None for a misreading of a short text, which is neither wanted nor clutter."""
    quads = quads_of_characters(sighting.line.characters)
    sizes = longest_sides(scene.quads.astype(float))
    apart = np.linalg.norm(quads.mean(axis=1)[:, None] - scene.quads.mean(axis=1), axis=2)
    near = (apart < 0.5 * sizes + 1) & (np.abs(np.log(longest_sides(quads)[:, None] / sizes)) < 0.6)
    labels = np.array([each.label.lower() for each in sighting.line.characters])
    same = labels[:, None] == np.array([each.lower() for each in scene.labels], np.str_)
    if (near & same).any(axis=1).mean() >= _RIGHT:
        return True
    if len(quads) > 2 and near.any(axis=1).mean() >= _RIGHT:
        return len(quads) >= _LONG or None
    return False
