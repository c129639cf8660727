"""Pretraining, for a few steps."""

import shutil
import threading
from contextlib import closing
from itertools import count, islice
from pathlib import Path

import numpy as np
from flow_helpers import require_module
from test_read import line

import glyphparts
from glyphparts.config import Config
from glyphparts.fonts.render import read_faces
from glyphparts.lines.network import PACKAGED_NETWORK, OnnxNetwork
from glyphparts.lines.strip import resize, standardise
from glyphparts.storage.model_file import read_model
from glyphparts.training.faces import FaceAssessor
from glyphparts.training.settings import PretrainingSettings

torch = require_module("torch")


def test_training_can_go_on_from_the_packaged_network_and_runs_as_it_does(sans_font):
    from glyphparts.training.corpus import pretraining_labels
    from glyphparts.training.export import export_network, import_network
    from glyphparts.training.objective import Learner

    packaged, learner = read_model(PACKAGED_NETWORK), Learner(len(pretraining_labels())).eval()
    import_network(packaged, learner)
    strip = resize(np.array(line(sans_font, "Hamburg 42").convert("L")), 200)
    inputs = standardise(strip)[None, None]
    parts, band = (each[0].detach().numpy() for each in learner.network(torch.from_numpy(inputs)))
    again = export_network(learner, [inputs], {})
    for model in (packaged, again):  # their graphs are rounded to integers
        own_parts, own_band = OnnxNetwork(model.sections["line-network"]).describe(strip)
        assert (own_parts * parts).sum(axis=1).min() > 0.95
        assert np.abs(own_band - band)[:, 1:].mean() < 0.02
    old, new = (each.sections["line-words"]["vectors"] for each in (packaged, again))
    np.testing.assert_allclose(old, new, atol=0.02)


def test_a_face_whose_letters_are_something_else_is_not_used_for_them(sans_font, cipher_font):
    assess = FaceAssessor(PretrainingSettings(common_families=("dejavu*",)))
    sans, cipher = (assess(read_faces(each)[0]) for each in (sans_font, cipher_font))
    assert set("aZ7é€ж") <= set(sans.coverage)
    assert (cipher.coverage, sans.weight > cipher.weight) == ("", True)


def test_the_flow_learns_resumes_and_reports(sans_font, tmp_path, prefect_server):
    shutil.copy(sans_font, tmp_path)

    def pretrain(lines, scenes):
        training = {"lines": lines, "scenes": scenes, "checkpoint_seconds": 0}
        training["weighing_scenes"] = 4
        config = Config(
            fonts=tmp_path / sans_font.name,
            words={"copies": 1, "passes": 0},
            lines={"tests": 8, "samples": 2},
            pretraining=training,
        )
        summary = glyphparts.pretrain(config, workspace=tmp_path / "w")
        files = sorted(Path(summary.model).glob("*.model"))
        return summary, *(read_model(each).settings["curve"] for each in files)

    _, first = pretrain(100, 0)
    summary, detector, second = pretrain(1200, 160)
    assert detector[-1]["images"] == 160
    assert detector[-1]["core"] < detector[0]["core"]
    assert second[: len(first)] == first
    assert first[-1]["images"] < 1200 <= second[-1]["images"]
    assert second[-1]["ctc"] < 0.95 * second[0]["ctc"]
    assert "Learning curves" in Path(summary.report).read_text()


def test_recent_batches_fill_the_wait_for_a_new_one(monkeypatch):
    from glyphparts.training import trainer
    from glyphparts.training.tiles import TileBatch

    monkeypatch.setattr(trainer, "_REMEMBERED", 2)
    is_made = threading.Event()

    def made():
        for number in count():
            if number == 2:
                is_made.wait()
            yield TileBatch(torch.tensor(number), torch.tensor(0))

    with closing(trainer._never_waiting(made(), torch.device("cpu"), 0)) as batches:
        seen = [(int(each.pictures), is_new) for each, is_new in islice(batches, 30)]
        is_made.set()
        later = next(int(each.pictures) for each, is_new in batches if is_new)
    assert seen[:2] == [(0, True), (1, True)]
    assert (set(seen[2:]), later) == ({(0, False), (1, False)}, 2)
