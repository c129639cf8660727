"""Pretrain the line network."""

from pathlib import Path

from prefect import flow

from glyphparts.config import Config
from glyphparts.flows.session import Settings, conduct
from glyphparts.inputs.charsets import Characters
from glyphparts.reports.results import Results
from glyphparts.stages.evaluate import import_model
from glyphparts.stages.evaluate_lines import evaluate_lines
from glyphparts.stages.pretraining import (
    CHECKPOINT,
    NETWORK,
    check_pretraining,
    choose_faces,
    fresh_lines,
    train_network,
)
from glyphparts.stages.report import RunSummary
from glyphparts.stages.runner import Runner
from glyphparts.storage.runs import RunRecord
from glyphparts.tasks.pretraining import follow_training


@flow(name="pretrain")
def pretrain(
    config: str | None = "pretrain", settings: Settings = None, workers: int | None = None
) -> RunSummary:
    """Fonts -> generated lines -> checkpoints -> network -> report with learning curves."""
    return conduct("pretrain", _pretrain, config, settings, workers)


def _pretrain(runner: Runner, config: Config, record: RunRecord) -> Results:
    workspace = runner.workspace
    check_pretraining(workspace)
    with workspace.lock(Path(CHECKPOINT).parent.name):  # two runs would overwrite each other
        faces = choose_faces(runner, config)
        follow_training(train_network(runner, faces, config), config.pretraining.lines)
        network = import_model(runner, Path(workspace.root, NETWORK))
    tests = fresh_lines(runner, faces, config.lines.tests)
    record.model_names, record.data_names = ["the line network"], [tests.name]
    return Results(
        record,
        lines=evaluate_lines(runner, {"network": network}, [tests], Characters()),
        learning_curve=network.read().settings["curve"],
        model_location=workspace.url(NETWORK),
    )
