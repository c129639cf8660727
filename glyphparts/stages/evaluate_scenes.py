"""Spot the characters of known scenes, side by side, and score what was found."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pyarrow as pa

from glyphparts.config import Config
from glyphparts.errors import ImageError
from glyphparts.inputs.charsets import Characters, resolve_characters
from glyphparts.inputs.records import match_records
from glyphparts.reports.scene_scores import SceneEvaluation, ScoredScene, score_scene
from glyphparts.runtime.progress import log
from glyphparts.runtime.workers import rebound_workers
from glyphparts.spotting import DEFAULT_SCENE_METHOD, SCENE_METHODS, local_references
from glyphparts.spotting.reader import SceneReader
from glyphparts.spotting.results import SpotResult
from glyphparts.spotting.types import SpotOptions
from glyphparts.stages.runner import Runner
from glyphparts.stages.scenes import (
    KnownScene,
    Picture,
    SceneSet,
    checked_marks,
    generate_scenes,
    scene_pixels,
)
from glyphparts.stages.split import Dataset
from glyphparts.stages.stage import Provisional, stage
from glyphparts.storage.formats import Parquet
from glyphparts.storage.model_file import Model
from glyphparts.storage.runs import SkippedRecord
from glyphparts.storage.shards import Shard
from glyphparts.synthesis.scenes.truth import Marks, script_family
from glyphparts.words.templates import SECTION, Templates

# One row: the JSON that `spot` prints, and what finding it took.
SPOTTED = pa.schema(
    [
        ("record", pa.string()),
        ("features", pa.int64()),
        ("steps", pa.list_(pa.string())),
        ("seconds", pa.list_(pa.float64())),
        ("scripts", pa.list_(pa.string())),
        ("reference_features", pa.list_(pa.float64())),
    ]
)


@dataclass(frozen=True)
class SceneTrial:
    model_name: str
    model: Shard[Model]
    method: str
    scenes: SceneSet
    characters: Characters = field(default_factory=Characters)


def evaluate_run_scenes(
    runner: Runner, model: Shard[Model], dataset: Dataset, config: Config
) -> list[SceneEvaluation]:
    """Generate scenes in a run's taught fonts and in its test fonts, and evaluate on them."""
    sets = generate_scenes(runner, dataset.train, config.scenes, config.seed, "taught fonts")
    if not dataset.seen_fonts:
        sets += generate_scenes(runner, dataset.held_out, config.scenes, config.seed, "test fonts")
    methods = dict.fromkeys([DEFAULT_SCENE_METHOD, *scene_methods(config)])
    trials = [
        SceneTrial(model.fingerprint[:8], model, method, each)
        for method in methods
        for each in sets
    ]
    return evaluate_scenes(runner, trials)


def evaluate_given_scenes(
    runner: Runner, models: Mapping[str, Shard[Model]], sets: Sequence[SceneSet], config: Config
) -> list[SceneEvaluation]:
    characters = resolve_characters(config.chars, config.charset)
    trials = [
        SceneTrial(name, model, method, scenes, characters)
        for name, model in models.items()
        for method in scene_methods(config)
        for scenes in sets
    ]
    return evaluate_scenes(runner, trials)


def evaluate_scenes(runner: Runner, trials: Sequence[SceneTrial]) -> list[SceneEvaluation]:
    jobs = [
        spot_scene(trial.model, trial.method, trial.characters, scene.picture)
        for trial in trials
        for scene in trial.scenes.scenes
    ]
    shards = iter(runner.run(jobs))
    evaluations = []
    for trial in trials:
        rows = [next(shards).read().to_pylist()[0] for _ in trial.scenes.scenes]
        scored = list(map(_score, trial.scenes.scenes, rows, strict=True))
        features = dict(zip(rows[0]["scripts"], rows[0]["reference_features"], strict=True))
        evaluation = _evaluation(trial.model_name, trial.method, trial.scenes, scored)
        evaluations.append(replace(evaluation, reference_features=features))
    return evaluations


def score_predictions(scenes: SceneSet, predictions: Path) -> SceneEvaluation:
    """Score another program's JSON Lines."""
    names = [each.name.replace("\\", "/") for each in scenes.scenes]
    scored = [
        score_scene(scene.name, scene.truth, checked_marks(record, predictions))
        for scene, record in zip(scenes.scenes, match_records(predictions, names), strict=True)
    ]
    return _evaluation(str(predictions), "predictions", scenes, scored)


def scene_methods(config: Config) -> list[str]:
    named = [name for name in dict.fromkeys(config.methods) if name in SCENE_METHODS]
    return named or [DEFAULT_SCENE_METHOD]


def unreadable_scenes(evaluations: Sequence[SceneEvaluation]) -> list[SkippedRecord]:
    """The images that could not be read, whose characters count as missed. Each gets a warning."""
    errors = {s.name: s.error for each in evaluations for s in each.scenes if s.error}
    for name, error in errors.items():
        log.warning("%s: %s", name, error)
    return [SkippedRecord(path=name, reason=error) for name, error in errors.items()]


def _evaluation(
    model: str, method: str, scenes: SceneSet, scored: list[ScoredScene]
) -> SceneEvaluation:
    return SceneEvaluation(
        model, method, scenes.name, scored, lambda i: scene_pixels(scenes.scenes[i].picture)
    )


def _score(scene: KnownScene, row: dict[str, Any]) -> ScoredScene:
    record = json.loads(row["record"])
    scored = score_scene(scene.name, scene.truth, Marks.from_record(record))
    if "error" in record:
        return replace(scored, error=record["error"])
    seconds = dict(zip(row["steps"], row["seconds"], strict=True))
    return replace(scored, features=row["features"], seconds=seconds)


@stage("spotted", format=Parquet(SPOTTED), holds_gil=True)
def spot_scene(
    model: Shard[Model], method: str, characters: Characters, picture: Picture | None
) -> pa.Table:
    with rebound_workers(1):  # so that this thread's clock sees all of the work
        reader, features = _open_reader(model, method, characters)
        row = {"scripts": list(features), "reference_features": list(features.values())}
        try:
            pixels = scene_pixels(picture)
        except ImageError as error:
            failure = json.dumps(SpotResult("", error=str(error)).record())
            table = pa.Table.from_pylist([{**row, "record": failure}], SPOTTED)
            raise Provisional(table) from error
        lines, spotted = reader.read(pixels)
    result = SpotResult("", None, pixels.shape[1], pixels.shape[0], tuple(lines))
    work = {"steps": list(spotted.seconds), "seconds": list(spotted.seconds.values())}
    found = {"record": json.dumps(result.record()), "features": spotted.features}
    return pa.Table.from_pylist([{**row, **work, **found}], SPOTTED)


@lru_cache(maxsize=2)
def _open_reader(
    shard: Shard[Model], method: str, characters: Characters
) -> tuple[SceneReader, dict[str, float]]:
    """A reader, and the mean number of features in its references of each script."""
    model = shard.read()
    reader = SceneReader(model, method, characters, SpotOptions())
    reader.read(np.pad(np.full((30, 12), 255, np.uint8), 20))  # compiling is not to be timed
    by_script = defaultdict(list)
    for index, count in zip(*_reference_features(model, method), strict=True):
        by_script[script_family(model.classes[index].label)].append(count)
    return reader, {script: float(np.mean(counts)) for script, counts in by_script.items()}


def _reference_features(model: Model, method: str) -> tuple[Iterable[int], Iterable[int]]:
    """Each reference's class, and its keypoints or, for the default spotter, its regions of ink."""
    if SCENE_METHODS[method].section == local_references.SECTION:
        section = model.sections[local_references.SECTION]
        return section["classes"], section["features"]
    if method != DEFAULT_SCENE_METHOD:
        return (), ()
    templates = Templates(**model.sections[SECTION])
    inks = (templates.ink(index) >> 7 for index in range(len(templates)))
    return templates.classes, [cv2.connectedComponents(ink)[0] - 1 for ink in inks]
