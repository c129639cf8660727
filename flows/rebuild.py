"""The main flow, and its first two parts as flows of their own.

Each takes a preset's name or a TOML file, and settings that override it.
"""

from typing import cast

from prefect import flow
from prefect.states import Completed

from glyphparts.config import Config
from glyphparts.flows.parameters import (
    ConfigName,
    Settings,
    Workers,
)
from glyphparts.flows.session import run_in_session
from glyphparts.inputs.charsets import Characters
from glyphparts.operation.report import RunSummary, build_recorded_dataset
from glyphparts.operation.warm_up import compiling_spotter_aside
from glyphparts.reports.results import Results
from glyphparts.stages.evaluate import Trial, crop_methods, evaluate_baselines, evaluate_trials
from glyphparts.stages.evaluate_lines import evaluate_lines, generated_lines
from glyphparts.stages.evaluate_scenes import evaluate_run_scenes
from glyphparts.stages.model import build_model
from glyphparts.stages.queries import QuerySet
from glyphparts.stages.runner import Runner
from glyphparts.stages.split import Dataset
from glyphparts.storage.runs import RunRecord
from glyphparts.tasks.reporting import promote_model


@flow(name="rebuild")
def rebuild(
    config: ConfigName = None, settings: Settings = None, workers: Workers = None
) -> RunSummary:
    """Fonts -> glyphs -> parts -> words and indexes -> model -> predictions -> report."""
    summary = run_in_session("run", _rebuild, config, settings, workers)
    assert summary.promotion
    name = "Rejected" if summary.promotion.outcome == "rejected" else "Completed"
    # Prefect shows a returned state in its UI, and hands its data to the caller.
    return cast(RunSummary, Completed(name=name, message=summary.promotion.reason, data=summary))


def _rebuild(runner: Runner, config: Config, record: RunRecord) -> Results:
    with compiling_spotter_aside(config):
        dataset = build_recorded_dataset(runner, config, record)
        model = build_model(runner, dataset.train, config)
        name = model.fingerprint[:8]
        trials = [Trial(name, model, method, dataset.test) for method in crop_methods(config)]
        evaluations = evaluate_trials(runner, trials)
    baselines, not_run = evaluate_baselines(runner, config, dataset.test, dataset.train.labels)
    scenes = evaluate_run_scenes(runner, model, dataset, config)
    tests, checks = _lines(runner, dataset, config)
    lines = evaluate_lines(runner, {name: model}, [tests], Characters())
    lines += evaluate_baselines(runner, config, tests, dataset.train.labels, lines=True)[0]
    record.models = [model.name]
    record.promotion = promote_model(runner, record, model, dataset.validation, checks)
    crops = evaluations + baselines
    return Results(record, crops, not_run, model.read(), scenes=scenes, lines=lines)


def _lines(runner: Runner, dataset: Dataset, config: Config) -> tuple[QuerySet, QuerySet]:
    """Generated lines in the test fonts, and in the validation fonts."""
    count, seed, suffix = config.lines.tests, config.seed, ", seen fonts" * dataset.seen_fonts
    return (
        generated_lines(runner, f"test lines{suffix}", dataset.held_out, count, seed),
        generated_lines(runner, "validation lines", dataset.validation_fonts, count, seed),
    )


@flow(name="dataset")
def rebuild_dataset(
    config: ConfigName = None, settings: Settings = None, workers: Workers = None
) -> RunSummary:
    """Fonts -> catalogue -> glyph shards, split by family."""
    return run_in_session("dataset", _dataset, config, settings, workers)


def _dataset(runner: Runner, config: Config, record: RunRecord) -> Results:
    build_recorded_dataset(runner, config, record)
    return Results(record)


@flow(name="model")
def rebuild_model(
    config: ConfigName = None, settings: Settings = None, workers: Workers = None
) -> RunSummary:
    """Data set -> parts -> words and indexes -> model, which is neither scored nor promoted."""
    return run_in_session("model", _model, config, settings, workers)


def _model(runner: Runner, config: Config, record: RunRecord) -> Results:
    dataset = build_recorded_dataset(runner, config, record)
    model = build_model(runner, dataset.train, config)
    record.models = [model.name]
    return Results(record, model=model.read())
