"""A workspace of release 0.1.0 opens whole.

That release made the archive: two promotions, a rejection, an evaluation of the bundled model, a
failed run, and a rollback to the first model. To keep it small, each model has only one array, and
the other shards and most tables are left out.
"""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from flow_helpers import history_rows

import glyphparts
from glyphparts.operation.promotion import promote
from glyphparts.stages.queries import QuerySet
from glyphparts.stages.runner import Runner
from glyphparts.storage.formats import MODEL
from glyphparts.storage.model_file import read_model
from glyphparts.storage.runs import new_run_id
from glyphparts.storage.shards import Shard
from glyphparts.storage.workspace import Workspace


@pytest.fixture
def folder(tmp_path):
    shutil.unpack_archive(Path(__file__).parent / "data" / "workspace-0.1.0.zip", tmp_path)
    return tmp_path


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def offer(workspace, model):
    return promote(Runner(workspace), new_run_id(), model, QuerySet(""), QuerySet("")).outcome


def test_it_is_listed_and_compared_without_a_change(folder):
    before = contents(folder)
    first, second, third = glyphparts.list_models(folder)
    assert first.current and Path(first.path).read_bytes() == before[folder / "current.model"]
    assert (second.outcome, third.outcome, third.classes) == ("promoted", "rejected", 4)
    comparison = glyphparts.compare(first.run, second.run, folder)
    assert comparison.model_changed and "broken.ttf (not used)" in comparison.inputs.added
    assert contents(folder) == before


@pytest.mark.parametrize("ledger_lost", [False, True])
def test_its_models_move_out_of_the_cache_and_roll_back(folder, ledger_lost):
    first, second, _ = glyphparts.list_models(folder)
    models = {each.run: Path(each.path).read_bytes() for each in (first, second)}
    if ledger_lost:
        (folder / "models.json").write_bytes(b"")
    glyphparts.clean(folder, keep=0)
    assert [each.run for each in glyphparts.list_models(folder) if each.current] == [first.run]
    glyphparts.roll_back(second.run, folder)
    assert (folder / "current.model").read_bytes() == models[second.run]
    shutil.rmtree(folder / "shards")
    assert glyphparts.roll_back(workspace=folder) == first.run
    assert (folder / "current.model").read_bytes() == models[first.run]


def test_its_rollback_holds_against_the_same_model_built_again(folder):
    first, second, _ = glyphparts.list_models(folder)
    workspace = Workspace.at(folder)
    rebuilt = Shard(workspace, "model", "0" * 32, MODEL)
    workspace.write(rebuilt.name, Path(second.path).read_bytes())
    Path(first.path).unlink()  # `current.model` is now its only copy
    assert offer(workspace, rebuilt) == "rolled back"
    listed = glyphparts.list_models(folder)
    assert len(listed) == 3 and listed[0].current and Path(listed[0].path).parent.name == "models"


def test_its_rollback_holds_against_the_same_inputs_with_line_words(folder):
    old, workspace = read_model(Path(glyphparts.list_models(folder)[1].path)), Workspace.at(folder)
    sections = {**old.sections, "line-words": {"biases": np.zeros(1)}}
    rebuilt = Shard(workspace, "model", "0" * 32, MODEL)
    rebuilt.write(replace(old, sections=sections, settings=old.settings | {"lines": {}}))
    assert offer(workspace, rebuilt) == "rolled back"


def test_its_history_is_written_again_and_its_reports_stay(folder):
    reports, first = contents(folder / "runs"), glyphparts.list_models(folder)[0]
    glyphparts.roll_back(first.run, folder)
    failed, evaluation, rejected, second, oldest = history_rows(folder).values()
    assert "wrods" in failed and "10 classes disappear" in rejected
    assert "the bundled model" in evaluation and "/project/crops" in evaluation
    assert "promoted, then rolled back" in second and "broken.ttf" in second
    assert "Current model" in oldest
    page = (folder / "history.html").read_text()
    links = [path.relative_to(folder) for path in reports if path.name == "report.html"]
    assert len(links) == 4 and all(f'href="{link}"' in page for link in links)
    assert contents(folder / "runs") == reports
