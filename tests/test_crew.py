"""Helper processes change who does the work, and nothing else."""

import os
import shutil
import signal
import time
from contextlib import closing
from functools import partial
from itertools import count

import numpy as np
import psutil
import pytest
from crops import draw
from PIL import Image

from glyphparts import Classifier, Spotter, crew, load_model
from glyphparts.crew import Crew
from glyphparts.helpers import Helper
from glyphparts.storage.model_file import BUNDLED_MODEL


@pytest.fixture(autouse=True)
def hire_at_once(monkeypatch):
    monkeypatch.setattr(crew, "_SECONDS_TO_HIRE", 0)


def who(item):
    return item, 1 / item, os.getpid()


def until_helped(ask):
    for _ in range(600):
        if (process := ask(1)[2]) != os.getpid():
            return process
        time.sleep(0.05)
    raise AssertionError("no helper came")


def test_errors_are_raised_here_and_a_killed_helper_loses_nothing():
    with closing(Crew(who, lambda: partial(partial, who), 2)) as ask:
        until_helped(ask)
        with pytest.raises(ZeroDivisionError):
            ask(0)
    with closing(Crew(who, lambda: partial(partial, who), 2)) as ask:
        os.kill(until_helped(ask), signal.SIGKILL)
        assert ask(4) == (4, 0.25, os.getpid())


def test_one_worker_hires_nobody_and_closing_ends_the_helpers():
    before = set(psutil.Process().children())
    with closing(Crew(who, lambda: partial(partial, who), 1)) as ask:
        assert {ask(1)[2] for _ in range(5)} == {os.getpid()}
        assert set(psutil.Process().children()) <= before
    with closing(Crew(who, lambda: partial(partial, who), 2)) as ask:
        helper = until_helped(ask)
    assert not psutil.pid_exists(helper)


@pytest.mark.parametrize(
    "make",
    [
        partial(Classifier, chars="RKB", min_confidence=0.5),
        partial(Spotter, charset="latin", regions=[(0, 0, 60, 60)], max_angle=30),
    ],
)
def test_a_helper_gives_the_same_answers_though_the_model_file_is_gone(
    make, serif_font, tmp_path, monkeypatch
):
    Image.fromarray(np.asarray(draw(serif_font, "R"))).save(path := tmp_path / "R.png")
    reader = make(load_model(shutil.copy(BUNDLED_MODEL, tmp_path / "a.model")), workers=2)
    (tmp_path / "a.model").unlink()
    expected, answered, ask = reader(path), [], Helper.__call__
    monkeypatch.setattr(Helper, "__call__", lambda *a: answered.append(ask(*a)) or answered[-1])
    deadline = time.monotonic() + 120
    for result in reader.stream(path for _ in count()):
        assert result == expected
        if answered or time.monotonic() > deadline:
            break
    assert answered[0][0] == expected
