"""The additions of docs/extending.md, each planted as one file and one entry."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from crops import draw
from doc_pages import PAGES, blocks
from flow_helpers import make_project
from PIL import Image

ADDITIONS = re.findall(r"\| `(\S+\.py)` \| `(\w+)` \| `(.+)` \|", PAGES["extending.md"])
PLANT = """
import glyphparts.{package} as package
package.__path__.append({folder!r})
exec({entry!r}, vars(package))
"""


@pytest.fixture(scope="module")
def extended(tmp_path_factory):
    """Runs the command line. The source stays as it is, or its kernels would be compiled again."""
    folder, program = tmp_path_factory.mktemp("additions"), ""
    for (name, table, entry), (_, code) in zip(ADDITIONS, blocks("extending.md"), strict=True):
        path = Path(name.removeprefix("glyphparts/"))
        (folder / path.name).write_text(code)
        entry = f"{table} += ({entry},)" if table == "SECTIONS" else f"{table} |= {{{entry}}}"
        program += PLANT.format(
            package=".".join(path.parent.parts), folder=str(folder), entry=entry
        )
    program += "from glyphparts.cli import main; main()"

    def call(*arguments, status=0):
        command = [sys.executable, "-c", program, *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        assert done.returncode == status, done.stderr
        return done.stderr if status else done.stdout

    return call


def test_a_run_builds_scores_and_reports_the_additions(extended, prefect_server, tmp_path):
    config = make_project(tmp_path, "extractor = 'tiles'\ntiles.side = 10", train=2)
    scenes = "count = 1\nlayouts = ['sheet']\nslants = [0]\nwidth = 400\nheight = 300\nclutter = 0"
    config.write_text(config.read_text().replace("count = 0", f"{scenes}\ncharacters = 6"))
    methods = ["--method", "overlay", "--method", "worst", "--method", "blobs"]
    summary = json.loads(extended("run", config, *methods, "--json"))
    assert list(summary["rates"]) == ["overlay", "worst"]
    assert min(summary["rates"].values()) > 60  # chance is 7
    assert "blobs" in {each["method"] for each in summary["results"] if "f1" in each}

    report = Path(summary["report"])
    sureness = pd.read_parquet(report.parent / "figures" / "sureness.parquet")
    shown = report.read_text(encoding="utf-8").partition("<h2>Mean confidence</h2>")[2]
    assert (
        f"<td>overlay</td><td>True</td><td>{sureness.query('correct').confidence.iloc[0]:.2f}"
        in shown
    )

    font = next((tmp_path / "fonts").iterdir())
    Image.fromarray(draw(font, "7")).save(tmp_path / "7.png")
    read = extended(
        "classify", tmp_path / "7.png", "--model", summary["model"], "--method", "worst"
    )
    assert read.split("\t")[1] == "7"
    parts = pd.read_parquet(next((tmp_path / "workspace" / "shards" / "parts").iterdir()))
    assert set(parts["length"]) == {128}  # 10 x 10 values, padded


def test_the_commands_know_the_additions(extended, sans_font, tmp_path):
    Image.fromarray(draw(sans_font, "472", 150)).save(tmp_path / "a.png")
    assert extended("spot", tmp_path / "a.png", "--method", "blobs") == "472\n"
    assert "overlay" in extended("classify", "--help")
    (tmp_path / "a.toml").write_text("tiles.sdie = 3")
    assert "did you mean 'tiles.side'?" in extended("run", tmp_path / "a.toml", status=2)
