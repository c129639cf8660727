"""Score models, and other programs, on labelled data."""

from functools import partial
from pathlib import Path

from prefect import flow

from glyphparts.classification import DEFAULT_CROP_METHOD
from glyphparts.config import Config
from glyphparts.flows.session import Settings, conduct
from glyphparts.inputs.charsets import resolve_characters
from glyphparts.reports.results import Results
from glyphparts.stages.catalogue import catalogue_images
from glyphparts.stages.evaluate import (
    Trial,
    crop_methods,
    evaluate_baselines,
    evaluate_trials,
    import_model,
)
from glyphparts.stages.evaluate_scenes import (
    evaluate_given_scenes,
    score_predictions,
    unreadable_scenes,
)
from glyphparts.stages.given_answers import score_given_answers
from glyphparts.stages.queries import image_queries, unreadable_images
from glyphparts.stages.report import RunSummary
from glyphparts.stages.runner import Runner
from glyphparts.stages.scenes import given_scenes
from glyphparts.storage.model_file import BUNDLED_MODEL
from glyphparts.storage.runs import RunRecord


@flow(name="evaluate")
def evaluate(
    data: list[str],
    models: list[str] | None = None,
    predictions: list[str] | None = None,
    settings: Settings = None,
    workers: int | None = None,
) -> RunSummary:
    """Labelled data -> predictions of each model and method -> report."""
    models = models or ([] if predictions else [str(BUNDLED_MODEL)])
    steps = partial(_evaluate, data, models, predictions or [])
    return conduct(
        "evaluate", steps, None, {"methods": [DEFAULT_CROP_METHOD], **(settings or {})}, workers
    )


def _evaluate(
    data: list[str],
    paths: list[str],
    predictions: list[str],
    runner: Runner,
    config: Config,
    record: RunRecord,
) -> Results:
    characters = resolve_characters(config.chars, config.charset)
    models = {path: import_model(runner, Path(path)) for path in paths}
    truths = [each for each in dict.fromkeys(data) if Path(each).suffix.lower() == ".jsonl"]
    labels = [each for each in dict.fromkeys(data) if each not in truths]
    scenes = [given_scenes(runner, Path(each)) for each in truths]
    crops = [image_queries(runner, each, catalogue_images(runner, each)) for each in labels]
    trials = [
        Trial(path, model, method, queries, characters)
        for path, model in models.items()
        for method in crop_methods(config)
        for queries in crops
    ]
    evaluations = evaluate_trials(runner, trials)
    not_run: dict[str, str] = {}
    for queries in crops:
        evaluations += [score_given_answers(Path(each), queries) for each in predictions]
        baselines, missing = evaluate_baselines(runner, config, queries, characters.labels)
        evaluations += baselines
        not_run |= missing
    spotted = evaluate_given_scenes(runner, models, scenes, config)
    spotted += [score_predictions(each, Path(file)) for each in scenes for file in predictions]
    record.models = [model.name for model in models.values()]
    record.skipped = [image for queries in crops for image in unreadable_images(queries)]
    record.skipped += unreadable_scenes(spotted)
    return Results(record, evaluations, not_run, scenes=spotted)
