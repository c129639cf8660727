"""Helper processes change who does the work, and nothing else."""

import os
import shutil
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from itertools import count

import psutil
import pytest
from crops import draw
from PIL import Image
from threadpoolctl import threadpool_info, threadpool_limits

from glyphparts import Classifier, Spotter
from glyphparts.api.reading import _travels
from glyphparts.runtime import process_pool
from glyphparts.runtime.helpers import Helper
from glyphparts.runtime.process_pool import ProcessPool
from glyphparts.storage.model_file import BUNDLED_MODEL


@pytest.fixture(autouse=True)
def hire_at_once(monkeypatch):
    monkeypatch.setattr(process_pool, "_SECONDS_BEFORE_START", 0)


def who(item):
    return item, 1 / item, os.getpid(), os.getcwd()


def until_helped(ask):
    for _ in range(600):
        if (process := ask(1)[2]) != os.getpid():
            return process
        time.sleep(0.05)
    raise AssertionError("no helper came")


def test_errors_are_raised_here_and_a_killed_helper_loses_nothing():
    with closing(ProcessPool(who, lambda: partial(partial, who), 2)) as ask:
        until_helped(ask)
        with pytest.raises(ZeroDivisionError):
            ask(0)
    with closing(ProcessPool(who, lambda: partial(partial, who), 2)) as ask:
        os.kill(until_helped(ask), signal.SIGKILL)
        assert ask(4)[:3] == (4, 0.25, os.getpid())


def test_one_worker_hires_nobody_and_closing_ends_the_helpers():
    before = set(psutil.Process().children())
    with closing(ProcessPool(who, lambda: partial(partial, who), 1)) as ask:
        assert {ask(1)[2] for _ in range(5)} == {os.getpid()}
        assert set(psutil.Process().children()) <= before
    with closing(ProcessPool(who, lambda: partial(partial, who), 2)) as ask:
        helper = until_helped(ask)
    assert not psutil.pid_exists(helper)


def test_a_helper_follows_the_working_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path, tmp_path])  # as scripts often do, with no str()
    with closing(ProcessPool(who, lambda: partial(partial, who), 2)) as ask:
        helper = until_helped(ask)
        monkeypatch.chdir(tmp_path)
        assert ask(1)[2:] == (helper, str(tmp_path))


@pytest.mark.parametrize(
    "make",
    [
        partial(Classifier, min_confidence=0.5),
        partial(Spotter, regions=[(0, 0, 60, 60)], max_angle=30),
    ],
)
def test_a_helper_gives_the_same_answers_though_the_files_have_changed(
    make, serif_font, tmp_path, monkeypatch
):
    Image.fromarray(draw(serif_font, "R")).save(path := tmp_path / "R.png")
    (charset := tmp_path / "charset.txt").write_text("RB")
    reader = make(shutil.copy(BUNDLED_MODEL, tmp_path / "a.model"), charset=charset, workers=2)
    (tmp_path / "a.model").unlink()
    charset.write_text("K")
    expected, answered, ask = reader(path), [], Helper.__call__
    monkeypatch.setattr(Helper, "__call__", lambda *a: answered.append(ask(*a)) or answered[-1])
    deadline = time.monotonic() + 120
    for result in reader.stream(path for _ in count()):
        assert result == expected
        if answered or time.monotonic() > deadline:
            break
    assert answered[0][0] == expected
    with path.open("rb") as file:  # no image, and nothing that can be sent to a helper
        assert not _travels(file)


def test_threads_that_share_a_classifier_give_blas_its_threads_back(serif_font):
    classifier, crop = Classifier(), draw(serif_font, "R")
    with threadpool_limits(2, user_api="blas"):
        before = threadpool_info()
        with ThreadPoolExecutor(4) as pool:
            assert {each.label for each in pool.map(classifier, [crop] * 200)} == {"R"}
        assert threadpool_info()[: len(before)] == before
