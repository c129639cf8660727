"""Imports point one way, and the quick commands load nothing slow."""

import ast
import re
import subprocess
import sys
from importlib.util import resolve_name
from itertools import combinations
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
TOP_FOLDERS = ("flows", "tasks", "storage", "reports")
# From the top down; `__init__` is the public names. All else in the package is an algorithm.
LAYERS = [
    "__main__",
    "cli",
    "__init__",
    "api",
    "flows",
    "tasks",
    "operation",
    "stages",
    "config",
    "reports",
    "storage",
]
# The model's format is a plain container of arrays, which the methods read.
OPEN_TO_ALL = "glyphparts.storage.model_file."


def imports(root):
    """Each module of the package, with each name that it imports or spells out as text."""
    for folder in ("glyphparts", *TOP_FOLDERS):
        for path in (root / folder).rglob("*.py"):
            parts = path.relative_to(root).with_suffix("").parts
            name = ".".join(parts if folder == "glyphparts" else ("glyphparts", *parts))
            for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
                yield from ((name, each) for each in _named_by(node, name.rpartition(".")[0]))


def _named_by(node, package):
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        module = resolve_name("." * node.level + (node.module or ""), package)
        return [f"{module}.{alias.name}" for alias in node.names]
    if isinstance(node, ast.Constant) and isinstance(node.value, str):  # loaded by name
        return re.findall(rf"^glyphparts\.(?:{'|'.join(LAYERS)})\b", node.value)
    return []


def depth(name):
    name = name.replace("glyphparts.service", "glyphparts.api")  # the two are one way in
    layer = name.removeprefix("glyphparts.").partition(".")[0]
    if layer in LAYERS:
        return LAYERS.index(layer)
    is_algorithm = (ROOT / "glyphparts" / layer).is_dir() or (
        ROOT / "glyphparts" / f"{layer}.py"
    ).exists()
    return len(LAYERS) if is_algorithm else LAYERS.index("__init__")


def wrong_imports(root):
    for module, name in imports(root):
        top = name.partition(".")[0]
        if top == "glyphparts" and depth(name) < depth(module) and not name.startswith(OPEN_TO_ALL):
            yield module, name
        if top.startswith("prefect") and module.split(".")[1] not in ("flows", "tasks"):
            yield module, name


def test_imports_point_down_and_only_flows_and_tasks_import_prefect():
    assert len(list(imports(ROOT))) > 1000
    assert list(wrong_imports(ROOT)) == []


def plant(root, layer, code):
    folder = root / layer if layer in TOP_FOLDERS else root / "glyphparts" / layer
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "planted.py").write_text(code)
    return list(wrong_imports(root))


@pytest.mark.parametrize(("upper", "lower"), list(combinations([*LAYERS, "parts"], 2)))
def test_an_upward_import_is_caught_for_every_pair_of_layers(upper, lower, tmp_path):
    assert not plant(tmp_path, upper, f"import glyphparts.{lower}")
    for code in (
        f"import glyphparts.{upper}.x",
        f"from glyphparts import {upper}",
        f"def later():\n    from glyphparts.{upper} import x",
        f"from ..{upper} import x",
        f"resolve_name('glyphparts.{upper}:x')",
    ):
        assert plant(tmp_path, lower, code), code


@pytest.mark.parametrize(
    "code", ["import glyphparts", "from glyphparts import teach", "import prefect_dask"]
)
def test_a_stage_can_reach_neither_the_public_names_nor_prefect(code, tmp_path):
    assert plant(tmp_path, "stages", code)


@pytest.mark.parametrize(
    ("module", "slow"),
    [
        ("glyphparts.cli as cli; cli.make_app()", "numpy pydantic PIL"),
        ("glyphparts.api.classify, glyphparts.api.spot", "pandas pyarrow pydantic sklearn prefect"),
        ("glyphparts.api.teach, glyphparts.api.workspace", "prefect"),
    ],
)
def test_what_starts_quickly_loads_nothing_slow(module, slow):
    code = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert set(slow.split()).isdisjoint(loaded)


def test_reading_leaves_pillows_limits_and_the_warning_filters_as_they_were():
    code = """
import io, warnings, numba, cv2, faiss, onnxruntime, sklearn.cluster
from PIL import Image, PngImagePlugin
state = lambda: (Image.MAX_IMAGE_PIXELS, PngImagePlugin.MAX_TEXT_CHUNK, list(warnings.filters))
before = state()
import glyphparts.words.clustering
from glyphparts.inputs.images import read_image
Image.new("L", (9, 9)).save(file := io.BytesIO(), "PNG")
read_image(file.getvalue())
assert state() == before
"""
    subprocess.run([sys.executable, "-c", code], check=True)
