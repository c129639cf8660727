"""Promotion and rollback, on stand-in models that carry their own scores."""

import errno
import io
import json
import shutil
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from flow_helpers import history_rows

import glyphparts
from glyphparts.errors import ModelError, UsageError
from glyphparts.glyph import CharacterClass
from glyphparts.operation import promotion
from glyphparts.operation.history import publish_record
from glyphparts.reports.metrics import paired_difference
from glyphparts.stages.queries import QuerySet
from glyphparts.stages.runner import Runner
from glyphparts.storage import model_file
from glyphparts.storage.formats import MODEL
from glyphparts.storage.model_file import Model
from glyphparts.storage.runs import RunRecord
from glyphparts.storage.shards import Shard
from glyphparts.storage.workspace import Workspace

NUMBERS = count()


def answers(right, wrong=()):
    """Two families of 50 pictures. The first `right` are read, except those in `wrong`."""
    correct = [place < right and place not in wrong for place in range(100)]
    return pd.DataFrame({"correct": correct, "family": np.arange(100) // 50})


def stand_in(validation, earlier=None):
    tables = {"validation": validation, "earlier validation": earlier}
    scores = {
        name: (validation if table is None else table)["correct"].to_numpy()
        for name, table in tables.items()
    }
    return Model((CharacterClass("A", "A", ()),), {"scores": scores})


def model_bytes(model):
    file = io.BytesIO()
    model_file.write_model(model, file)
    return file.getvalue()


NO_LINES = QuerySet("validation lines")


@pytest.fixture(autouse=True)
def planted_scores(monkeypatch):
    def evaluate(runner, trials):
        scores = (each.model.read().sections["scores"][each.queries.name] for each in trials)
        return [SimpleNamespace(predictions=answers(0).assign(correct=each)) for each in scores]

    monkeypatch.setattr(promotion, "evaluate_trials", evaluate)
    earlier = QuerySet("earlier validation", queries=(None,))
    monkeypatch.setattr(promotion, "_earlier_queries", lambda *_: earlier)


def offer(folder, model, lines=NO_LINES):
    """A run that built the model, each time under a new shard's name."""
    workspace = Workspace.at(folder)
    workspace.claim()
    shard = Shard(workspace, "model", f"{next(NUMBERS):032x}", MODEL)
    shard.write(model)
    run = RunRecord(kind="run", models=[shard.name])
    run.promotion = promotion.promote(
        Runner(workspace), run.id, shard, QuerySet("validation"), lines
    )
    publish_record(workspace, run)
    return run


def outcome(folder, model):
    return offer(folder, model).promotion.outcome


def current(folder):
    return (folder / "current.model").read_bytes()


def kept(folder):
    return {path.read_bytes() for path in (folder / "models").iterdir()}


OLDER, NEWER, WORSE = (stand_in(answers(right)) for right in (80, 90, 10))
BOTH = {model_bytes(OLDER), model_bytes(NEWER)}


@pytest.fixture
def runs(tmp_path):
    return [offer(tmp_path, model) for model in (OLDER, NEWER)]


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        (stand_in(answers(89)), "promoted"),
        (stand_in(answers(80), earlier=answers(90)), "rejected"),
        (stand_in(answers(95, wrong=range(8)), earlier=answers(90)), "rejected"),
        (stand_in(answers(100), earlier=answers(87)), "promoted"),
        (stand_in(answers(100), earlier=answers(80)), "rejected"),
    ],
)
def test_a_clearly_lower_score_keeps_the_current_model(tmp_path, new, expected):
    assert paired_difference(answers(80), answers(90)).high >= 0  # too little evidence to be sure
    offer(tmp_path, NEWER)
    assert outcome(tmp_path, new) == expected
    assert current(tmp_path) == model_bytes(new if expected == "promoted" else NEWER)


def test_promoted_models_outlive_the_cache(tmp_path, runs):
    shutil.rmtree(tmp_path / "shards")
    (tmp_path / "current.model").write_bytes(b"")
    assert outcome(tmp_path, WORSE) == "rejected" and current(tmp_path) == model_bytes(NEWER)
    assert glyphparts.roll_back(workspace=tmp_path) == runs[0].id
    assert current(tmp_path) == model_bytes(OLDER) and kept(tmp_path) == BOTH


def test_a_damaged_kept_model_is_mended_from_its_shard_which_cleaning_spares(tmp_path, runs):
    Path(glyphparts.list_models(tmp_path)[0].path).write_bytes(b"damaged")
    assert list(glyphparts.clean(tmp_path, keep=0).files) == runs[1].models
    glyphparts.roll_back(workspace=tmp_path)
    assert current(tmp_path) == model_bytes(OLDER) and kept(tmp_path) == BOTH


def test_a_model_that_the_user_removed_stays_removed(tmp_path, runs):
    Path(glyphparts.list_models(tmp_path)[0].path).unlink()
    offer(tmp_path, NEWER)
    assert kept(tmp_path) == {model_bytes(NEWER)}
    shutil.rmtree(tmp_path / "shards")
    with pytest.raises(UsageError, match="no longer in the workspace"):
        glyphparts.roll_back(workspace=tmp_path)


@pytest.mark.parametrize("change", ["roll back", "promote"])
def test_no_model_is_lost_whichever_file_fails_to_open(tmp_path, monkeypatch, change):
    for model in (OLDER, NEWER):
        offer(tmp_path / "start", model)
    real_open = io.open
    for failing in count():
        folder, opened = shutil.copytree(tmp_path / "start", tmp_path / str(failing)), count()

        def open_file(*arguments, opened=opened, failing=failing, **options):
            if next(opened) == failing:
                raise OSError(errno.EMFILE, "Too many open files")
            return real_open(*arguments, **options)

        with monkeypatch.context() as patch:
            for name in ("io.open", "builtins.open"):
                patch.setattr(name, open_file)
            try:
                if change == "promote":
                    offer(folder, stand_in(answers(95)))
                else:
                    glyphparts.roll_back(workspace=folder)
            except OSError as error:
                assert error.errno == errno.EMFILE
            else:
                break
        assert outcome(folder, WORSE) == "rejected" and kept(folder) >= BOTH
        (entry,) = (each for each in glyphparts.list_models(folder) if each.current)
        assert Path(entry.path).read_bytes() == current(folder)
    assert failing > 10


def test_models_of_a_newer_release_are_neither_replaced_nor_made_current(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(model_file, "FORMAT_VERSION", model_file.FORMAT_VERSION + 1)
        for model in (OLDER, NEWER):
            offer(tmp_path, model)
    before = current(tmp_path), kept(tmp_path)
    with pytest.raises(ModelError, match="upgrade glyphparts"):
        offer(tmp_path, stand_in(answers(100)))
    with pytest.raises(ModelError, match="upgrade glyphparts"):
        glyphparts.roll_back(workspace=tmp_path)
    assert (current(tmp_path), kept(tmp_path)) == before


def test_a_ledger_of_a_newer_release_is_left_alone(tmp_path, runs):
    text = json.dumps({"format_version": 99, "candidates": "of another shape"})
    (tmp_path / "models.json").write_text(text)
    with pytest.raises(UsageError, match="upgrade glyphparts"):
        glyphparts.roll_back(workspace=tmp_path)
    assert (tmp_path / "models.json").read_text() == text


@pytest.mark.parametrize("lost", [[], ["models.json"], ["shards"], ["shards", "runs"]])
def test_an_emptied_or_deleted_ledger_is_made_again(tmp_path, runs, lost):
    glyphparts.roll_back(workspace=tmp_path)
    (tmp_path / "models.json").write_bytes(b"")
    for path in (tmp_path / name for name in lost):
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    glyphparts.clean(tmp_path, keep=0)
    listed = {each.run: (each.current, each.classes) for each in glyphparts.list_models(tmp_path)}
    assert listed == {runs[0].id: (True, 1), runs[1].id: (False, 1)}
    assert outcome(tmp_path, WORSE) == "rejected"
    assert current(tmp_path) == model_bytes(OLDER) and kept(tmp_path) == BOTH


def test_a_model_that_the_user_put_in_place_is_compared_and_kept(tmp_path, runs):
    own = model_bytes(stand_in(answers(97)))
    (tmp_path / "current.model").write_bytes(own)
    assert outcome(tmp_path, stand_in(answers(92))) == "rejected" and current(tmp_path) == own
    assert outcome(tmp_path, stand_in(answers(99))) == "promoted"
    glyphparts.roll_back(workspace=tmp_path)
    assert current(tmp_path) == own


def test_a_rollback_holds_when_the_same_model_comes_under_another_name(tmp_path, runs):
    assert outcome(tmp_path, NEWER) == "unchanged"
    glyphparts.roll_back(workspace=tmp_path)
    again = offer(tmp_path, NEWER)
    assert again.promotion.outcome == "rolled back" and current(tmp_path) == model_bytes(OLDER)
    assert glyphparts.roll_back(again.id, tmp_path) == runs[1].id


def test_the_history_shows_a_rollback_at_once(tmp_path, runs):
    rejected = offer(tmp_path, WORSE)
    glyphparts.roll_back(rejected.id, tmp_path)
    rows = history_rows(tmp_path)
    assert [run for run, row in rows.items() if "Current model" in row] == [rejected.id]
    assert "promoted, then rolled back" in rows[runs[1].id]
    page = (tmp_path / "history.html").read_text()
    assert page.index('<tr class="rollback">') < page.index(f'<tr id="{rejected.id}">')


def test_a_remote_workspace_keeps_its_models_when_our_copies_of_them_go_bad(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    remote = f"memory://{tmp_path.name}"
    assert [outcome(remote, model) for model in (OLDER, NEWER)] == ["promoted"] * 2
    for right, model in enumerate((OLDER, NEWER)):
        for path in tmp_path.rglob("*.model"):
            path.write_bytes(b"damaged")
        assert outcome(remote, stand_in(answers(right))) == "rejected"
        (target,) = (each for each in glyphparts.list_models(remote)[:2] if not each.current)
        glyphparts.roll_back(target.run, remote)
        assert Workspace.at(remote).read("current.model") == model_bytes(model)


@pytest.mark.parametrize(("right", "expected"), [(79, "promoted"), (60, "rejected")])
def test_a_model_that_reads_lines_clearly_worse_is_rejected(tmp_path, monkeypatch, right, expected):
    scores = [SimpleNamespace(predictions=answers(each)) for each in (right, 80)]
    monkeypatch.setattr(promotion, "evaluate_lines", lambda *_: scores)
    offer(tmp_path, OLDER)
    decided = offer(tmp_path, NEWER, QuerySet("validation lines", queries=(None,))).promotion
    assert (decided.outcome, "on the validation lines" in decided.reason) == (expected, True)


@pytest.mark.parametrize("change", ["roll back", "promote"])
def test_the_model_in_use_is_listed_as_current_after_a_fault_between_the_writes(
    tmp_path, runs, monkeypatch, change
):
    write, best = Workspace.write, stand_in(answers(95))

    def write_all_but_the_ledger(workspace, name, data):
        if name == "models.json":
            raise OSError(errno.ENOSPC, "No space left on device")
        write(workspace, name, data)

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(Workspace, "write", write_all_but_the_ledger)
        offer(tmp_path, best) if change == "promote" else glyphparts.roll_back(workspace=tmp_path)
    assert current(tmp_path) == model_bytes(best if change == "promote" else OLDER)
    (entry,) = (each for each in glyphparts.list_models(tmp_path) if each.current)
    assert Path(entry.path).read_bytes() == current(tmp_path)
    assert glyphparts.roll_back(entry.run, tmp_path) == entry.run


def test_listing_leaves_a_half_copied_current_model_alone(tmp_path, runs):
    (tmp_path / "current.model").write_bytes(half := model_bytes(WORSE)[:100])
    assert glyphparts.list_models(tmp_path)[1].current and current(tmp_path) == half


@pytest.mark.parametrize(("right", "expected"), [(9, "promoted"), (8, "rejected")])
def test_one_picture_is_no_clear_loss_however_few_there_are(tmp_path, monkeypatch, right, expected):
    scores = [SimpleNamespace(predictions=answers(each)[:10]) for each in (right, 10)]
    offer(tmp_path, OLDER)
    for name in ("evaluate_trials", "evaluate_lines"):
        monkeypatch.setattr(promotion, name, lambda *_: scores)
    lines = QuerySet("validation lines", queries=(None,))
    assert offer(tmp_path, NEWER, lines).promotion.outcome == expected


def test_a_kept_model_that_the_user_taught_more_is_not_mended_away(tmp_path, runs, caplog):
    taught = model_bytes(stand_in(answers(97)))
    Path(glyphparts.list_models(tmp_path)[1].path).write_bytes(taught)
    assert outcome(tmp_path, NEWER) == "unchanged"
    assert kept(tmp_path) == {*BOTH, taught} and "was changed" in caplog.text


def test_a_run_after_a_rollback_keeps_no_rejected_or_removed_model(tmp_path, runs):
    offer(tmp_path, WORSE)
    glyphparts.roll_back(workspace=tmp_path)
    Path(glyphparts.list_models(tmp_path)[1].path).unlink()
    assert outcome(tmp_path, stand_in(answers(20))) == "rejected"
    assert kept(tmp_path) == {model_bytes(OLDER)}
