"""The kernels' cache, seen from new processes, with a planted kernel."""

import os
import runpy
import subprocess
import sys

import pytest

from glyphparts.config import Config
from glyphparts.operation.warm_up import compiling_spotter_aside
from glyphparts.runtime.helpers import Helper
from glyphparts.runtime.workers import use_workers

NEW_KERNEL = "from glyphparts.runtime.kernels import kernel\n@kernel()\ndef one():\n    return 1\n"
SCRIPT = """
import logging, pathlib, glyphparts, glyphparts.runtime.kernels as kernels
logging.basicConfig(level="INFO")
glyphparts.__path__.append("."); kernels._PACKAGE = pathlib.Path(".")
import user
called = []
with kernels.on_compiling(lambda: called.append(1)):
    print(user.read(), len(user.read.stats.cache_hits), len(called))
"""


@pytest.fixture
def call(tmp_path):
    """Gives the kernel's value, cache hits and callbacks, and what was said on standard error."""
    (tmp_path / "user.py").write_text(
        "from glyphparts.runtime.kernels import kernel\n"
        "from glyphparts.between import VALUE\n"
        "@kernel()\ndef read():\n    return VALUE\n"
    )
    (tmp_path / "between.py").write_text("from glyphparts import planted\nVALUE = planted.VALUE")
    (tmp_path / "runtime").mkdir()
    (tmp_path / "runtime/kernels.py").touch()
    variables = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "home"), "NUMBA_CACHE_DIR": ""}

    def call(value):
        (tmp_path / "planted.py").write_text(f"VALUE = {value}")
        command = [sys.executable, "-B", "-c", SCRIPT]
        done = subprocess.run(
            command, cwd=tmp_path, env=variables, text=True, capture_output=True, check=True
        )
        return done.stdout.strip(), done.stderr

    return call


def test_a_cached_kernel_follows_a_change_in_a_module_that_it_imports(call):
    assert [call(value)[0] for value in (1, 1, 22)] == ["1 0 1", "1 1 0", "22 0 1"]


def test_a_read_only_installation_compiles_once_and_says_so(call, tmp_path):
    (tmp_path / "__pycache__").touch()  # unlike a permission, a file in the way stops root too
    (first, said), second = call(1), call(1)
    assert (first, second) == ("1 0 1", ("1 1 0", ""))
    assert "only the first time" in said
    assert list((tmp_path / "home").rglob("*.nbc"))


def test_with_no_writable_folder_it_still_answers_and_names_the_remedy(call, tmp_path):
    (tmp_path / "__pycache__").touch()
    (tmp_path / "home").touch()
    printed, said = call(7)
    assert printed == "7 0 0"
    assert "NUMBA_CACHE_DIR" in said


@pytest.mark.parametrize(("workers", "misses", "started"), [(2, 2, 1), (2, 0, 0), (1, 2, 0)])
def test_the_spotter_is_warmed_only_when_there_is_compiling_and_a_spare_core(
    tmp_path, monkeypatch, workers, misses, started
):
    texts, ask = [], Helper.__call__
    monkeypatch.setattr(Helper, "__call__", lambda *a: texts.append(ask(*a)[0][0].text))
    with use_workers(workers), compiling_spotter_aside(Config()):
        for number in range(misses):
            (tmp_path / f"{number}.py").write_text(NEW_KERNEL)
            assert runpy.run_path(str(tmp_path / f"{number}.py"))["one"]() == 1
    assert texts == ["EXIT 24"] * started


def test_a_first_spot_takes_the_fitting_from_a_second_process(tmp_path):
    script = """
import glyphparts
from glyphparts.spotting import fit, warm_up
glyphparts.Spotter(workers=2)
warm_up._fit_once()
print(len(fit._fit_all.stats.cache_hits), len(fit._fit_all.stats.cache_misses))
"""
    variables = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    done = subprocess.run(
        [sys.executable, "-c", script], env=variables, capture_output=True, check=True
    )
    assert done.stdout.split() == [b"1", b"0"]
