"""What a second worker gains, and what a running Prefect server saves."""

import json
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import Bench, Table, glyphparts
from benchmarks.models import listed_faces
from glyphparts.flows.server import start_server
from glyphparts.storage.workspace import Workspace

# The paper's extraction on a sample of its size: the parts of one method, and little else.
_EXTRACTION = """
preset = "paper"
methods = "single-voting"
baselines = []
train_per_class = 150
test_per_class = 1
[words]
copies = 1
passes = 0
"""


def table(bench: Bench) -> Table:
    result = Table(
        "Workers and servers",
        "Wall seconds of one stage, or of a whole process. The extraction has the paper preset's "
        "settings, on 150 glyphs a class.",
        ["Work", "One worker", "Two workers", "Speed-up"],
    )
    with TemporaryDirectory(dir=bench.scratch) as name:
        folder = Path(name)
        (folder / "extraction.toml").write_text(_EXTRACTION)
        fonts = [f"--fonts={path}" for path in listed_faces(bench)]
        for title, stage, arguments in (
            ("paper preset, extraction", "parts", ["run", folder / "extraction.toml", *fonts]),
            ("sweep preset, evaluation", "predictions", ["sweep"]),
        ):
            workspace = folder / stage
            one, two = (_stage_seconds(stage, workspace, arguments, n) for n in (1, 2))
            result.add(title, one, two, f"{one / two:.2f}")
        demo = ["run", "demo", "--workspace", folder / "demo"]
        glyphparts(*demo)
        result.add("unchanged demo, no server", None, glyphparts(*demo).seconds, None)
        with start_server(Workspace.at(folder / "demo")) as server:
            server.wait()
            done = glyphparts(*demo, variables={"PREFECT_API_URL": f"{server.url}/api"})
        result.add("unchanged demo, server running", None, done.seconds, None)
    return result


def _stage_seconds(stage: str, workspace: Path, arguments: list[object], workers: int) -> float:
    """Time one stage from nothing. A first run fills the other stages, and compiles kernels."""
    command = [*arguments, "--workspace", workspace, "--json"]
    if not workspace.exists():
        glyphparts(*command)
    shutil.rmtree(workspace / "shards" / stage)
    (summary,) = glyphparts(*command, "--workers", workers).records
    figures = json.loads(Path(summary["report"]).with_name("report.json").read_text())
    return next(float(row["seconds"]) for row in figures["stages"] if row["stage"] == stage)
