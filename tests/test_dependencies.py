"""A shard's name follows the code and the data that made it, and nothing else."""

import os
import pickle
import sys
import time
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import pytest

from glyphparts.errors import UsageError
from glyphparts.stages import dependencies
from glyphparts.stages.runner import Runner
from glyphparts.stages.stage import stage
from glyphparts.storage.formats import ARRAYS
from glyphparts.storage.shards import fingerprint
from glyphparts.storage.workspace import Workspace

FILES = {
    "__init__.py": 'METHODS = {"a": f"{__name__}.method:Method"}\n',
    "method.py": "class Method:\n    gain = 'by name'\n",
    "late.py": "def late():\n    return 'lazy'\n",
    "settings.py": (
        "from dataclasses import dataclass\n@dataclass\nclass Settings:\n"
        "    def scale(self):\n        return 'argument'\n"
    ),
    "tools.py": '''"""About tools."""
from math import floor as rounded
from pathlib import Path

SIZE = 3  # a remark
TABLE = {}
TABLE["key"] = "entry"
NETWORK = Path(__file__).parent / "data" / "line.onnx"

def used(name="x"):
    """Says what it does."""
    return rounded(SIZE), TABLE, NETWORK, f"{name}.txt"

def unused():
    return "idle", "other.model"
''',
    "stages.py": """
from glyphparts.stages.stage import stage
from glyphparts.storage.formats import ARRAYS
from . import METHODS, tools

@stage("first", format=ARRAYS)
def first(settings):
    from sample.late import late
    return {}, tools.used(), METHODS, late()

@stage("second", format=ARRAYS)
def second(shard):
    return {"own": "sibling"}
""",
    "data/line.onnx": "weights",
    "data/lists/kana.txt": "listing",
    "data/other.model": "spare",
}


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Writes the package with one text replaced, and loads it as a new process would."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def forget():
        for name in [name for name in sys.modules if name.partition(".")[0] == "sample"]:
            del sys.modules[name]
        dependencies._find_module.cache_clear()
        dependencies._read_module.cache_clear()
        dependencies._hash_data.cache_clear()

    def install(old="", new=""):
        assert not old or sum(old in text for text in FILES.values()) == 1
        for name, text in FILES.items():
            path = tmp_path / "sample" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text.replace(old, new))
            os.utime(path, (0, 0))
        forget()
        return import_module("sample.stages").first(import_module("sample.settings").Settings())

    yield install
    forget()


def shards(job):
    workspace = Workspace("/unused")
    first = job.shard(workspace)
    return first, sys.modules["sample.stages"].second(first).shard(workspace)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("SIZE = 3", "SIZE = 4"),
        ("import floor", "import ceil"),
        *((word, "edited") for word in ["entry", "lazy", "by name", "argument"]),
        *((word, "retrained") for word in ["weights", "listing"]),
    ],
)
def test_a_change_that_can_matter_renames_the_shard_and_later_ones_but_keeps_seeds(
    install, old, new
):
    for before, after in zip(shards(install()), shards(install(old, new)), strict=True):
        assert before.name != after.name
        assert (before.seed, fingerprint([before])) == (after.seed, fingerprint([after]))


@pytest.mark.parametrize(
    "old", ["About tools", "a remark", "Says what", "idle", "spare", "sibling"]
)
def test_comments_docstrings_and_what_is_not_reached_change_nothing(install, old):
    assert install().fingerprint == install(old, "edited").fingerprint


def test_layout_changes_nothing(install):
    assert install().fingerprint == install("SIZE = 3", "\nSIZE = (\n    0x3\n)").fingerprint


def test_a_source_edited_during_a_run_names_no_shard_that_a_later_run_would_trust(
    install, tmp_path
):
    later = install("SIZE = 3", "SIZE = 4").fingerprint
    job, path = install(), tmp_path / "sample" / "tools.py"
    path.write_text(FILES["tools.py"].replace("SIZE = 3", "SIZE = 4"))
    os.utime(path, (time.time(), time.time()))
    assert job.fingerprint != later


def test_a_worker_with_other_code_refuses_the_job(install, tmp_path):
    job = install()
    shard = job.shard(Workspace.at(tmp_path))
    sent = pickle.dumps(job)
    install("SIZE = 3", "SIZE = 4")
    with pytest.raises(UsageError, match="same version on every worker"):
        pickle.loads(sent).build(shard.workspace)
    assert not shard.is_intact()


def test_a_stage_without_source_is_reused_only_if_it_has_a_version():
    def name(**version):
        return stage("typed", format=ARRAYS, **version)(eval("lambda: {}"))().fingerprint

    assert name() != name()
    assert name(version=1) == name(version=1) != name(version=2)


def test_a_temporary_runner_reads_no_source(tmp_path, monkeypatch):
    monkeypatch.delattr(dependencies, "find_dependencies")
    job = stage("empty", format=ARRAYS)(lambda size: {})(1)
    assert Runner(Workspace.at(tmp_path), temporary=True).run_one(job).is_intact()


def modules_behind(target):
    module, name = f"glyphparts.stages.{target}".split(":")
    start = dependencies._read_module(module, Path(find_spec(module).origin))
    definitions, _ = dependencies.reach(start, name)
    return {each.removeprefix("glyphparts.").rpartition(".")[0] for each in definitions}


@pytest.mark.parametrize(
    ("target", "reached", "apart"),
    [
        (
            "glyphs:render_face",
            "fonts.opentype fonts.bitmap",
            "spotting words synthesis.crops.samples",
        ),
        ("samples:augment_glyphs", "synthesis.crops.samples parts.cells", "spotting fonts words"),
        ("words:refine_words", "words.refinement words.calibration", "spotting fonts"),
        ("evaluate:predict", "classification.words", "fonts.opentype"),
        ("evaluate:ask_peer", "baselines.rapidocr_script", "words"),
        ("evaluate_scenes:spot_scene", "spotting.reader", "fonts.opentype"),
    ],
)
def test_real_stages_depend_on_their_own_algorithms_only(target, reached, apart):
    modules = modules_behind(target)
    assert modules >= set(reached.split())
    above = "config reports cli api flows tasks stages.stage stages.dependencies"
    unrelated = tuple(f"{above} {apart}".split())
    assert not {each for each in modules if each.startswith(unrelated)}


def test_every_module_that_is_left_out_exists():
    assert all(map(find_spec, dependencies.PLUMBING))
