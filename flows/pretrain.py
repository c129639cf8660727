"""Pretrain the text detector and the line network."""

from prefect import flow

from glyphparts.config import Config
from glyphparts.flows.parameters import (
    ConfigName,
    Settings,
    Workers,
)
from glyphparts.flows.session import run_in_session
from glyphparts.inputs.charsets import Characters
from glyphparts.operation.report import RunSummary
from glyphparts.reports.results import Results
from glyphparts.stages.evaluate import import_model
from glyphparts.stages.evaluate_lines import evaluate_lines
from glyphparts.stages.pretraining import (
    FOLDER,
    check_pretraining,
    choose_faces,
    fresh_lines,
    network_path,
    train_network,
    weigh_evidence,
)
from glyphparts.stages.runner import Runner
from glyphparts.storage.runs import RunRecord
from glyphparts.tasks.pretraining import follow_training
from glyphparts.training.settings import DETECTOR, LINE_NETWORK


@flow(name="pretrain")
def pretrain(
    config: ConfigName = "pretrain", settings: Settings = None, workers: Workers = None
) -> RunSummary:
    """Fonts -> generated images -> checkpoints -> networks -> report with learning curves."""
    return run_in_session("pretrain", _pretrain, config, settings, workers)


def _pretrain(runner: Runner, config: Config, record: RunRecord) -> Results:
    workspace = runner.workspace
    check_pretraining(workspace)
    with workspace.lock(FOLDER):  # two runs would overwrite each other
        faces, networks = choose_faces(runner, config), {}
        for name, goal in config.pretraining.goals.items():
            follow_training(name, train_network(runner, name, faces, config), goal)
            if name == DETECTOR:
                weigh_evidence(runner, faces, config)
            networks[name] = import_model(runner, network_path(workspace, name))
    record.model_names, lines = [f"the {name.replace('-', ' ')}" for name in networks], []
    if LINE_NETWORK in networks:
        tests = fresh_lines(runner, faces, config.lines.tests)
        record.data_names = [tests.name]
        lines = evaluate_lines(runner, {"network": networks[LINE_NETWORK]}, [tests], Characters())
    return Results(
        record,
        lines=lines,
        learning_curves={name: each.read().settings["curve"] for name, each in networks.items()},
        model_location=workspace.url(FOLDER),
    )
