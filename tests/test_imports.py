"""Imports point one way, and the quick commands load nothing slow."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
# From the top down. Whatever else is in the package is an algorithm, and lowest.
LAYERS = ["__main__", "cli", "api", "flows", "tasks", "stages", "config", "reports", "storage"]
# The model's format is a plain container of arrays, which the methods read.
OPEN_TO_ALL = "glyphparts.storage.model_file"


def modules():
    """The name of each module of the package, and of everything that it imports."""
    for folder in ("glyphparts", "flows", "tasks", "storage", "reports"):
        for path in (ROOT / folder).rglob("*.py"):
            parts = path.relative_to(ROOT).with_suffix("").parts
            name = ".".join(parts if folder == "glyphparts" else ("glyphparts", *parts))
            for node in ast.walk(ast.parse(path.read_text())):
                if isinstance(node, ast.Import):
                    yield from ((name, alias.name) for alias in node.names)
                elif isinstance(node, ast.ImportFrom):
                    yield from ((name, f"{node.module}.{alias.name}") for alias in node.names)


def depth(module):
    layer = module.split(".")[1]
    return LAYERS.index(layer) if layer in LAYERS else len(LAYERS)


def test_no_module_imports_from_a_layer_above_it():
    ours = [
        (a, b) for a, b in modules() if b.startswith("glyphparts.") and a != "glyphparts.__init__"
    ]
    assert len(ours) > 100
    assert [(a, b) for a, b in ours if depth(b) < depth(a) and not b.startswith(OPEN_TO_ALL)] == []


def test_only_flows_and_tasks_import_prefect():
    users = {name.split(".")[1] for name, imported in modules() if imported.startswith("prefect")}
    assert users == {"flows", "tasks"}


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
