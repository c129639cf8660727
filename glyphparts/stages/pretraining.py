"""The steps of pretraining. Its checkpoint is no shard: hours of work must outlive any change."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa

from glyphparts.config import Config
from glyphparts.errors import UsageError
from glyphparts.glyph import Pixels
from glyphparts.runtime.publish import publish_file
from glyphparts.runtime.workers import thread_map, worker_count
from glyphparts.spotting import text_maps
from glyphparts.stages.catalogue import catalogue_faces
from glyphparts.stages.dataset import gather_glyphs
from glyphparts.stages.evaluate_lines import written_text
from glyphparts.stages.model import build_model
from glyphparts.stages.pictures import PICTURES, picture_row
from glyphparts.stages.queries import Query, QuerySet
from glyphparts.stages.runner import Runner
from glyphparts.stages.stage import stage
from glyphparts.storage.formats import Parquet
from glyphparts.storage.model_file import BUNDLED_MODEL, read_model, write_model
from glyphparts.storage.workspace import Workspace
from glyphparts.training.faces import FaceAssessor, TrainingFace
from glyphparts.training.settings import DETECTOR, NEW, PACKAGED
from glyphparts.training.sources import PretrainingLines

if TYPE_CHECKING:
    from glyphparts.training.trainer import Progress
    from glyphparts.training.weighing import Pupil

FOLDER = "pretraining"
_TEST_SEED = 2**63  # no run trains on it


def check_pretraining(workspace: Workspace) -> None:
    if missing := [name for name in ("torch", "wordfreq") if not find_spec(name)]:
        raise UsageError(f"pretraining needs {', '.join(missing)}; install the `train` extra")
    if not workspace.is_local:
        raise UsageError(
            "pretraining keeps its checkpoints on this machine; name a local workspace"
        )


def choose_faces(runner: Runner, config: Config) -> list[TrainingFace]:
    """Of a variable font, only the default instance."""
    faces = [face for face in catalogue_faces(runner, config).faces if not face.instance]
    with runner.measure("faces"):
        usable = [f for f in thread_map(FaceAssessor(config.pretraining), faces) if f.coverage]
    if not usable:
        raise UsageError("no usable font; name font files or folders with --fonts")
    return usable


def network_path(workspace: Workspace, name: str) -> Path:
    return Path(workspace.root, FOLDER, f"{name}.model")


def train_network(
    runner: Runner, name: str, faces: Sequence[TrainingFace], config: Config
) -> Iterator[Progress]:
    """Write a checkpoint and the network so far, time and again, until the last image."""
    from glyphparts.training.courses import COURSES
    from glyphparts.training.trainer import Progress, Trainer

    settings, course, path = config.pretraining, COURSES[name], network_path(runner.workspace, name)
    trainer, checkpoint = Trainer(course, config.seed, worker_count()), path.with_suffix(".pt")
    if checkpoint.exists():
        trainer.restore(checkpoint)
    elif settings.start != NEW:
        is_packaged = settings.start == PACKAGED
        start = read_model(course.packaged if is_packaged else Path(settings.start, path.name))
        course.take_up(start, trainer.learner)
        trainer.progress = Progress.continuing(start.settings)
    inputs = course.typical_inputs(faces)
    with runner.measure("pretraining"):
        for progress in trainer.train(faces, settings.goals[name], settings.checkpoint_seconds):
            trainer.save(checkpoint)
            with publish_file(path) as file:
                write_model(course.exported(trainer.learner, inputs, asdict(progress)), file)
            yield progress


def weigh_evidence(runner: Runner, faces: Sequence[TrainingFace], config: Config) -> None:
    """Give the workspace's detector the weights of the spotter's evidence."""
    from glyphparts.training.weighing import fit_weights

    path = network_path(runner.workspace, DETECTOR)
    trained, count = read_model(path), config.pretraining.weighing_scenes
    section, pupils = trained.sections[text_maps.SECTION], teach_pupils(runner, faces, config)
    with runner.measure("weights"):
        weights = fit_weights(section, read_model(BUNDLED_MODEL), pupils, faces, count, config.seed)
    sections = {**trained.sections, text_maps.SECTION: {**section, **weights.arrays()}}
    with publish_file(path) as file:
        write_model(replace(trained, sections=sections), file)


def teach_pupils(runner: Runner, faces: Sequence[TrainingFace], config: Config) -> list[Pupil]:
    """Models of one face each, as users teach them."""
    from glyphparts.training.weighing import Pupil, able_faces, choose_lessons

    pupils = []
    for face, labels in choose_lessons(faces, config.seed):
        lesson = Config(
            fonts=(face.path,),
            chars=(labels,),
            words=config.words,
            lines=config.lines,
        )
        model = build_model(runner, gather_glyphs(runner, lesson), lesson).read()
        pupils.append(Pupil(model, face, able_faces(faces, labels)))
    return pupils


def fresh_lines(runner: Runner, faces: Sequence[TrainingFace], count: int) -> QuerySet:
    """Lines like the training ones, each with its writing system as its source."""
    source = PretrainingLines(faces, _TEST_SEED)
    drawn = list(islice((each for each in iter(source, None) if each[0]), max(count, 1)))
    shard = runner.run_one(keep_lines([(written_text(line), line.image) for _, line in drawn]))
    queries = (Query(writing, writing, 0, row) for row, (writing, _) in enumerate(drawn))
    return QuerySet("new generated lines", (shard,), tuple(queries))


@stage("line-queries", format=Parquet(PICTURES))
def keep_lines(lines: Sequence[tuple[str, Pixels]]) -> pa.Table:
    return pa.Table.from_pylist([picture_row(*each) for each in lines], PICTURES)
