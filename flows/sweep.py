"""Try many settings on one data set."""

from prefect import flow

from glyphparts.config import Config
from glyphparts.flows.parameters import (
    ConfigName,
    Settings,
    Workers,
)
from glyphparts.flows.session import run_in_session
from glyphparts.inputs.charsets import Characters
from glyphparts.operation.report import RunSummary, build_recorded_dataset
from glyphparts.operation.sweep import network_models, plan_trials
from glyphparts.reports.results import Results
from glyphparts.stages.evaluate import evaluate_baselines, evaluate_trials
from glyphparts.stages.evaluate_lines import evaluate_lines, generated_lines
from glyphparts.stages.runner import Runner
from glyphparts.storage.runs import RunRecord


@flow(name="sweep")
def sweep(
    config: ConfigName = None, settings: Settings = None, workers: Workers = None
) -> RunSummary:
    """Data set -> a model for each setting -> predictions under each distortion -> leaderboard."""
    return run_in_session("sweep", _sweep, config, settings, workers)


def _sweep(runner: Runner, config: Config, record: RunRecord) -> Results:
    dataset = build_recorded_dataset(runner, config, record)
    trials = plan_trials(runner, dataset, config)
    evaluations = sorted(evaluate_trials(runner, trials), key=lambda each: -each.rate)
    baselines, not_run = evaluate_baselines(runner, config, dataset.test, dataset.train.labels)
    record.models = list(dict.fromkeys(trial.model.name for trial in trials))
    lines = []
    if models := network_models(runner, dataset, config):
        count = config.lines.tests
        tests = generated_lines(runner, "test lines", dataset.held_out, count, config.seed)
        lines = evaluate_lines(runner, models, [tests], Characters())
        record.models = list(dict.fromkeys([*record.models, *(x.name for x in models.values())]))
    return Results(record, evaluations + baselines, not_run, lines=lines)
