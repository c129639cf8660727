"""Fit the weights of the spotter's evidence, by spotting generated scenes of known text."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from glyphparts.fonts.render import read_faces, render_glyphs
from glyphparts.glyph import Glyph
from glyphparts.inputs.charsets import Characters, charset
from glyphparts.lines.reader import LineReader
from glyphparts.lines.results import UNKNOWN
from glyphparts.spotting import DEFAULT_SCENE_METHOD, text_maps
from glyphparts.spotting.detection import Detector
from glyphparts.spotting.evidence import evidence_of, ranking_evidence
from glyphparts.spotting.guesses import quads_of, same_candidate, unlisted
from glyphparts.spotting.merging import disputes
from glyphparts.spotting.pyramid import Pyramid
from glyphparts.spotting.quads import longest_sides, quads_of_characters
from glyphparts.spotting.reader import SceneReader
from glyphparts.spotting.select import select
from glyphparts.spotting.sightings import RibbonReader, Sighting
from glyphparts.spotting.types import SpotOptions, Stopwatch
from glyphparts.spotting.weights import Evidence, Logistic, Weights
from glyphparts.storage.model_file import Model, Section
from glyphparts.synthesis.dice import Dice
from glyphparts.synthesis.scenery import make_scenery
from glyphparts.synthesis.scenes.generate import Scene, generate_scene
from glyphparts.synthesis.scenes.settings import LOOSE_LAYOUTS, Layout, SceneSettings
from glyphparts.training.faces import TrainingFace

_LAYOUTS: tuple[Layout, ...] = ("horizontal",) * 5 + ("slanted", "curved", "vertical", "scattered")
_LONE_LAYOUTS: tuple[Layout, ...] = (
    "horizontal",
    "screen",
    "scattered",
    "sheet",
    "damaged",
    "damaged",
)
_RIGHT = 0.6  # of a line's characters, for it to be worth giving
_LONG = 6  # characters, from which it is worth giving anyway
# Photographs have far more clutter for each line than these scenes have.
_CLUTTER_WEIGHT = 3.0
_PENALTY = 10.0  # large, or what is rare in these scenes would get wild weights
_LONE_PENALTY = 1.0
_UNTAUGHT = "€£¥§&@#%ßðþæÆØµ¶ЖДЛЯБЮλπΩΣ"  # most faces have these, and no pupil is taught them
_LEAST_SCORE = -7.0  # of a guess that is learned from


class Examples:
    def __init__(self) -> None:
        self._tables: list[Evidence] = []
        self._right: list[NDArray[np.bool_]] = []

    def add(self, evidence: Evidence, right: Any, wanted: Any = True) -> None:
        right = np.atleast_1d(right)
        rows = np.broadcast_to(wanted, right.shape)
        self._tables.append({k: np.broadcast_to(x, right.shape)[rows] for k, x in evidence.items()})
        self._right.append(right[rows])

    def fitted(self, before: Logistic, penalty: float, against: float = 1.0) -> Logistic:
        """`before` stays if there is nothing to tell apart, as with a hardly trained detector."""
        right = np.concatenate([np.zeros(0, bool), *self._right])
        if right.all() or not right.any():
            return before
        names = list(self._tables[0])
        values = np.column_stack([np.concatenate([x[k] for x in self._tables]) for k in names])
        regression = LogisticRegression(alpha=penalty, class_weight={False: against}, max_iter=2000)
        weights = dict(zip(names, regression.fit(values, right).coef_[0].tolist(), strict=True))
        if "bias" in weights:
            weights["bias"] += float(regression.intercept_[0])
        return Logistic({name: round(each, 2) for name, each in weights.items()})


class Pupil(NamedTuple):
    """A model that was taught one face, and faces that have its characters."""

    model: Model
    face: TrainingFace
    others: Sequence[TrainingFace]


def choose_lessons(faces: Sequence[TrainingFace], seed: int) -> list[tuple[TrainingFace, str]]:
    """Faces and characters for the pupils: plain letters, ornate ones, and ones of many pieces."""
    dice, lessons = Dice(seed), []
    japanese = [*charset("hiragana"), *charset("katakana"), *charset("joyo-kanji")[::6]]
    plain = [*charset("latin"), *charset("digits")]
    for labels, power in ((plain, 3), (plain, 0), (japanese, 0)):
        if able := able_faces(faces, labels):
            lessons.append((_common_face(able, dice, power), "".join(labels)))
    return lessons


def able_faces(faces: Sequence[TrainingFace], labels: Iterable[str]) -> list[TrainingFace]:
    """Without bitmap fonts, and collections, which would teach all of their faces."""
    wanted = set(labels)
    return [x for x in faces if x.path.endswith(("ttf", "otf")) and wanted.issubset(x.coverage)]


def _common_face(faces: Sequence[TrainingFace], dice: Dice, power: int) -> TrainingFace:
    return dice.choices(faces, [each.weight**power for each in faces])[0]


def fit_weights(
    detector: Section,
    model: Model,
    pupils: Sequence[Pupil],
    faces: Sequence[TrainingFace],
    count: int,
    seed: int,
) -> Weights:
    """On `count` scenes of lines, and as many for lone characters.

    `model` reads any font. The search for lone characters needs weights to run at all, so it starts
    from that model's.
    """
    dice, weights = Dice(seed), Weights.of(model)
    able = able_faces(faces, "AZaz09")
    drawn = (_glyphs(_common_face(able, dice, 1), charset("ascii")) for _ in range(count) if able)
    line = _line_examples(detector, model, drawn, dice)
    weights = weights._replace(line=line.fitted(weights.line, _PENALTY, _CLUTTER_WEIGHT))
    section = {**detector, **weights.arrays()}
    lone, rank, dispute = _lone_examples(_lone_scenes(section, model, pupils, count, dice))
    return weights._replace(
        lone=lone.fitted(weights.lone, _LONE_PENALTY, _CLUTTER_WEIGHT),
        rank=rank.fitted(weights.rank, _LONE_PENALTY),
        dispute=dispute.fitted(weights.dispute, _LONE_PENALTY),
    )


def _line_examples(
    detector: Section, model: Model, faces: Iterable[list[Glyph]], dice: Dice
) -> Examples:
    detect, examples = Detector(detector), Examples()
    reader = RibbonReader(LineReader(model, Characters()), Logistic({}), SpotOptions())
    for glyphs in faces:
        scene = _scene(glyphs, dice.choice(_LAYOUTS), dice.randint(0, 7), dice.ratio(9, 50), dice)
        pyramid = Pyramid(scene.pixels)
        for each in reader.sightings(pyramid, detect(pyramid).ribbons):
            if (verdict := _is_text(each, scene)) is not None:
                examples.add(each.evidence, verdict)
    return examples


def _lone_scenes(
    detector: Section, model: Model, pupils: Sequence[Pupil], count: int, dice: Dice
) -> Iterator[tuple[SceneReader, Model, Scene]]:
    """In a pupil's own face or in another, or in any face for the model that knows many."""
    kinds = []
    for each in pupils:
        labels = [x.label for x in each.model.classes]
        kinds += [(each.model, [each.face], labels)] * 2 + [(each.model, each.others, labels)]
    kinds += [(model, each.others, list(charset("ascii"))) for each in pupils[:1]] * 2
    readers = {id(own): _reader(own, detector) for own, _, _ in kinds}
    for own, faces, labels in islice(cycle(kinds), count):
        shown = dice.sample(labels, min(len(labels), 60))
        shown += dice.sample(_UNTAUGHT, dice.choice((0, 0, 20)))
        glyphs = _glyphs(_common_face(faces, dice, 1), list(dict.fromkeys(shown)))
        layout = dice.choice(_LONE_LAYOUTS)
        many = dice.randint(8, 30) if layout in LOOSE_LAYOUTS else dice.randint(0, 5)
        yield readers[id(own)], own, _scene(glyphs, layout, many, dice.ratio(16, 50), dice)


def _lone_examples(
    scenes: Iterable[tuple[SceneReader, Model, Scene]],
) -> tuple[Examples, Examples, Examples]:
    lone, rank, dispute = Examples(), Examples(), Examples()
    for reader, model, scene in scenes:
        labels = np.array([each.label for each in model.classes])
        checked = partial(_checked, scene=scene, is_taught=np.isin(scene.labels, labels))
        _, lines, search = reader.find_lines(scene.pixels, Stopwatch())
        found = reader.lone(search.run())
        guesses = search.guesses
        evidence = evidence_of(guesses)
        is_there, is_right = checked(labels[guesses["class_index"]], quads_of(guesses))
        # A part of a character loses to the whole, whatever its own score.
        kept = ~unlisted(select(guesses, search.templates, _LEAST_SCORE), len(guesses))
        lone.add({**evidence, **search.priors(guesses)}, is_right, kept & (is_right | ~is_there))
        one, other = same_candidate(guesses, guesses)
        ranking = ranking_evidence(guesses, evidence)
        leads = {name: 1.0 * each[one] - each[other] for name, each in ranking.items()}
        rank.add(leads, is_right[one], is_right[one] != is_right[other])
        if lines and found:
            *sides, pairs, evidence = disputes(lines, found)
            names = [np.array([each.label for each in own]) for own in sides]
            (_, was_right), (is_there, is_right) = (
                np.array(checked(own, quads_of_characters(side)))[:, rows]
                for own, side, rows in zip(names, sides, pairs.T, strict=True)
            )
            differ = names[0][pairs[:, 0]] != names[1][pairs[:, 1]]
            differ &= (evidence["exactness"] > 0) & (names[0][pairs[:, 0]] != UNKNOWN)
            dispute.add(evidence, is_right, differ & ((is_right != was_right) | ~is_there))
    return lone, rank, dispute


def _reader(model: Model, detector: Section) -> SceneReader:
    model = replace(model, sections={**model.sections, text_maps.SECTION: detector})
    return SceneReader(model, DEFAULT_SCENE_METHOD, Characters(), SpotOptions())


def _glyphs(face: TrainingFace, labels: Sequence[str]) -> list[Glyph]:
    opened = next(x for x in read_faces(Path(face.path)) if x.index == face.index)
    return render_glyphs(opened, [each for each in labels if each in face.coverage])[0]


def _scene(glyphs: list[Glyph], layout: Layout, count: int, size: float, dice: Dice) -> Scene:
    side = dice.randint(2, 3)
    scenery = np.vstack([np.hstack([make_scenery(dice) for _ in range(side)]) for _ in "ab"])
    settings = SceneSettings(
        *(layout, 640, 480, count, size, 2 * size),
        slant=dice.around(35),
        blur=dice.uniform(0.3, 1.3),
        clutter=min(dice.uniform(0.3, 1.6), 1),
        coloured=True,
    )
    return generate_scene([glyphs], settings, dice.getrandbits(32), [scenery])


def _matches(labels: Any, quads: Any, scene: Scene, slack: float) -> tuple[Any, Any]:
    """(N, M) whether each lies on each of the scene's characters, and whether it is that one."""
    sizes = longest_sides(scene.quads.astype(float))
    apart = np.linalg.norm(quads.mean(axis=1)[:, None] - scene.quads.mean(axis=1), axis=2)
    growth = np.abs(np.log(longest_sides(quads)[:, None] / sizes))
    near = (apart < 0.5 * slack * sizes + 1) & (growth < 0.6 * slack)
    truth = np.char.lower(np.array(scene.labels, np.str_))
    return near, near & (np.char.lower(labels)[:, None] == truth)


def _checked(labels: Any, quads: Any, scene: Scene, is_taught: Any) -> tuple[Any, Any]:
    """Whether each lies on a taught character, and whether it is that one."""
    near, same = _matches(labels, quads, scene, 0.5)
    return (near & is_taught).any(axis=1), same.any(axis=1)


def _is_text(sighting: Sighting, scene: Scene) -> bool | None:
    """None for a misreading of a short text, which is neither wanted nor clutter."""
    characters = sighting.line.characters
    labels = np.array([each.label for each in characters])
    near, same = _matches(labels, quads_of_characters(characters), scene, 1)
    if same.any(axis=1).mean() >= _RIGHT:
        return True
    if len(labels) > 2 and near.any(axis=1).mean() >= _RIGHT:
        return len(labels) >= _LONG or None
    return False
