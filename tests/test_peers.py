import os
import shutil
import string

import numpy as np
import pytest

from glyphparts.baselines import CROP_PEERS, rapidocr, tesseract
from glyphparts.baselines.program import PeerAnswer, PeerError
from glyphparts.config import Config
from glyphparts.fonts.render import read_faces, render_glyphs
from glyphparts.stages.dataset import gather_glyphs
from glyphparts.stages.evaluate import evaluate_baselines
from glyphparts.stages.queries import glyph_queries
from glyphparts.stages.runner import Runner
from glyphparts.storage.workspace import Workspace

INSTALLED = {
    "tesseract": shutil.which("tesseract"),
    "rapidocr": os.environ.get(rapidocr.PYTHON_VARIABLE),
}


@pytest.fixture(scope="module")
def crops(sans_font):
    glyphs, _ = render_glyphs(read_faces(sans_font)[0], "RK3")
    return [np.pad(glyph.ink, 12) for glyph in glyphs]


@pytest.mark.parametrize("peer", CROP_PEERS)
def test_a_peer_reads_either_polarity_within_the_allowed_labels(peer, crops):
    if not INSTALLED[peer]:
        pytest.skip(f"{peer} is not installed")
    answers = CROP_PEERS[peer].classify(
        [crops[0], 255 - crops[1], crops[2]], string.ascii_uppercase
    )
    assert [answer.label for answer in answers[:2]] == ["R", "K"]
    assert answers[2].label != "3"


@pytest.mark.parametrize("peer", CROP_PEERS)
def test_a_missing_peer_says_so(peer, crops, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv(rapidocr.PYTHON_VARIABLE, str(tmp_path / "python"))
    with pytest.raises(PeerError, match="not installed"):
        CROP_PEERS[peer].classify(crops, "RK")
    with pytest.raises(PeerError, match="not installed"):
        CROP_PEERS[peer].identify("RK")


def test_answers_are_reused_until_the_program_or_its_language_data_changes(
    sans_font, tmp_path, monkeypatch
):
    program, data = tmp_path / "tesseract", tmp_path / "eng.traineddata"
    program.write_text(
        f"""#!/bin/sh
        case $1 in
            --version) echo tesseract $RELEASE;;
            --list-langs) echo 'List of available languages in "{tmp_path}/" (1):'; echo eng;;
        esac"""
    )
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    config = Config(fonts=sans_font, chars="RK", baselines="tesseract")

    def is_asked(release, weights):
        monkeypatch.setenv("RELEASE", release)
        data.write_text(weights)
        runner = Runner(Workspace.at(tmp_path / "workspace"))
        queries = glyph_queries(runner, "test", gather_glyphs(runner, config).members)
        assert evaluate_baselines(runner, config, queries, "RK")[0]
        return bool(runner.logs["baselines"].computed)

    states = [("5.3", "fast"), ("5.3", "fast"), ("5.4", "fast"), ("5.4", "best")]
    assert [is_asked(*state) for state in states] == [True, False, True, True]


def test_tesseract_gets_dark_ink_on_white_whatever_the_crop(crops):
    light, dark = tesseract.binarise(crops[0]), tesseract.binarise(255 - crops[0])
    assert light[0].min() == 255 and light.min() == 0
    assert np.mean(light != dark) < 0.02


def test_a_page_without_a_word_keeps_the_later_answers_in_place():
    rows = ["header", "1\t1\t0\t-1\t", "1\t2\t0\t-1\t", "5\t2\t1\t50\tAb", "5\t2\t2\t90\tC"]
    answers = tesseract.parse_answers("\n".join(rows), 2)
    assert answers == [PeerAnswer(None, 0.0), PeerAnswer("A", 0.5)]
