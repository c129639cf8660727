"""Score models, and other programs, on labelled data."""

from functools import partial
from pathlib import Path

from prefect import flow

from glyphparts.classification import DEFAULT_CROP_METHOD
from glyphparts.config import Config
from glyphparts.errors import UsageError
from glyphparts.flows.parameters import (
    Data,
    Lines,
    Models,
    Predictions,
    Settings,
    Workers,
)
from glyphparts.flows.session import run_in_session
from glyphparts.inputs.charsets import resolve_characters
from glyphparts.operation.report import RunSummary
from glyphparts.reports.results import Results
from glyphparts.reports.subject import name_model_file
from glyphparts.stages.catalogue import catalogue_images
from glyphparts.stages.evaluate import (
    Trial,
    crop_methods,
    evaluate_baselines,
    evaluate_trials,
    import_model,
)
from glyphparts.stages.evaluate_lines import evaluate_lines, given_lines
from glyphparts.stages.evaluate_scenes import (
    evaluate_given_scenes,
    score_predictions,
    unreadable_scenes,
)
from glyphparts.stages.given_answers import score_given_answers
from glyphparts.stages.queries import image_queries, unreadable_images
from glyphparts.stages.runner import Runner
from glyphparts.stages.scenes import given_scenes
from glyphparts.storage.model_file import BUNDLED_MODEL, Model
from glyphparts.storage.model_store import cache_model, edit_ledger
from glyphparts.storage.runs import RunRecord, printable
from glyphparts.storage.shards import Shard


@flow(name="evaluate")
def evaluate(
    data: Data = None,
    models: Models = None,
    predictions: Predictions = None,
    settings: Settings = None,
    workers: Workers = None,
    lines: Lines = None,
) -> RunSummary:
    """Labelled data -> predictions of each model and method -> report."""
    if not (data or lines):
        raise UsageError("nothing to evaluate; give `data` or `lines`")
    models = models or ([] if predictions else [str(BUNDLED_MODEL)])
    steps = partial(_evaluate, data or [], lines or [], models, predictions or [])
    return run_in_session(
        "evaluate", steps, None, {"methods": [DEFAULT_CROP_METHOD], **(settings or {})}, workers
    )


def _evaluate(
    data: list[str],
    tables: list[str],
    paths: list[str],
    predictions: list[str],
    runner: Runner,
    config: Config,
    record: RunRecord,
) -> Results:
    characters = resolve_characters(config.chars, config.charset)
    record.data_names = [printable(Path(each).absolute()) for each in dict.fromkeys(data + tables)]
    models = {path: _open_model(runner, path, record) for path in dict.fromkeys(paths)}
    record.model_names += [f"the answers in {printable(each)}" for each in predictions]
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
    texts = [given_lines(runner, each) for each in dict.fromkeys(tables)]
    lines = evaluate_lines(runner, models, texts, characters)
    for sets, scored in ((crops, evaluations), (texts, lines)):
        for queries in sets:
            scored += [score_given_answers(Path(each), queries) for each in predictions]
            allowed = characters.labels
            baselines, missing = evaluate_baselines(runner, config, queries, allowed, sets is texts)
            scored += baselines
            not_run |= missing
    spotted = evaluate_given_scenes(runner, models, scenes, config)
    spotted += [score_predictions(each, Path(file)) for each in scenes for file in predictions]
    record.models = [model.name for model in models.values()]
    record.skipped = [image for queries in crops + texts for image in unreadable_images(queries)]
    record.skipped += unreadable_scenes(spotted)
    return Results(record, evaluations, not_run, scenes=spotted, lines=lines)


def _open_model(runner: Runner, name: str, record: RunRecord) -> Shard[Model]:
    """Notes in the record which model the name stood for."""
    if name != "current" or Path(name).is_file():
        record.model_names.append(name_model_file(str(Path(name).absolute())))
        return import_model(runner, Path(name))
    with edit_ledger(runner.workspace) as ledger:
        current = ledger.find(ledger.current)
        model = cache_model(runner.workspace, current)
    if current is None or model is None:
        raise UsageError(f"{runner.workspace.root} has no current model; run a rebuild first")
    record.model_names.append(f"the workspace's model, of {current.run}")
    return model
