"""The light installation: requirements-light.txt, and glyphparts without its dependencies."""

import json
import os
import re
import subprocess
import sys
import tomllib
from importlib.metadata import distribution

import pytest
from doc_pages import ROOT
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from test_read import line

import glyphparts

LISTED = re.findall(r"(?m)^\w\S*", (ROOT / "requirements-light.txt").read_text())
# Runs commands in one process, and prints each one's status.
_PROGRAM = """
import json, sys
from glyphparts.cli import main
for sys.argv[1:] in json.loads(sys.argv[1]):
    try:
        main()
    except SystemExit as end:
        print("status", end.code)
"""


def names(requirements):
    wanted = (each for each in map(Requirement, requirements))
    return {canonicalize_name(r.name) for r in wanted if not r.marker or r.marker.evaluate()}


@pytest.fixture(scope="module")
def installed():
    """What pip would install for the list."""
    found, pending = set(), set(LISTED)
    while pending:
        found.add(name := pending.pop())
        pending |= names(distribution(name).requires or []) - found
    return found


@pytest.fixture(scope="module")
def light(installed, tmp_path_factory):
    """Runs commands in a Python that can import nothing else."""
    site = tmp_path_factory.mktemp("light")
    for package in map(distribution, installed):
        for name in {file.parts[0] for file in package.files} - {"..", *os.listdir(site)}:
            (site / name).symlink_to(package.locate_file(name))

    def run(*commands):
        return subprocess.run(
            [sys.executable, "-S", "-P", "-c", _PROGRAM, json.dumps(commands, default=str)],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, [ROOT, site]))},
            cwd=site,
            capture_output=True,
            text=True,
            check=False,
        )

    return run


def test_it_is_a_part_of_the_plain_installation_without_the_heavy_libraries(installed):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert set(LISTED) <= names(project["dependencies"])
    assert installed.isdisjoint({"prefect", "pandas", "pyarrow", "scikit-learn", "matplotlib"})


def test_it_reads_as_the_plain_installation_does(light, sans_font, tmp_path):
    line(sans_font, "Gate 27").save(image := tmp_path / "a.png")
    (charset := tmp_path / "charset.txt").write_text("Gate27")
    expected = [glyphparts.classify(image).label, glyphparts.read(image).text]
    expected.append(glyphparts.spot(image).text)
    done = light(
        *([each, image, "--format", "jsonl"] for each in ("classify", "read", "spot")),
        ["read", image, "--charset", charset],
        ["spot", image, "--draw", tmp_path / "drawn", "--format", "hocr"],
        ["classify", ROOT / "tests" / "data" / "turned.heic"],
    )
    assert re.findall("(?m)^status (.*)", done.stdout) == ["0"] * 6, (
        f"is requirements-light.txt out of date?\n{done.stderr}"
    )
    records = map(json.loads, re.findall("(?m)^{.*", done.stdout))
    assert [each.get("label") or each["text"] for each in records] == expected


def test_any_other_command_says_what_to_install(light, sans_font, tmp_path):
    commands = [["run"], ["dashboard"], ["models"], ["evaluate", tmp_path]]
    commands += [["teach", sans_font, "--out", "m"], ["export", "--out", "crops"]]
    done = light(*commands)
    assert done.stdout == "status 2\n" * len(commands), done.stderr
    assert all("`pip install .`" in each for each in done.stderr.splitlines())
