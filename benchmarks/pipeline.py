"""Whole runs of the pipeline, and what a second run reuses."""

from benchmarks.harness import Bench
from benchmarks.models import listed_faces
from benchmarks.runs import FlowRun, demo_run, fresh_flow, run_flow
from benchmarks.table import Table
from glyphparts.config import load_config
from glyphparts.flows.server import start_server
from glyphparts.storage.workspace import Workspace

_ONE_MORE = "FreeSerif.ttf"  # its family falls to the training side, where it costs most


def table(bench: Bench) -> Table:
    result = Table(
        "`glyphparts run` as a whole process on all cores, with a private server unless one is "
        "said to be running. The counts are of glyph and part shards.",
        ["Run", "Seconds", "Peak MB", "Shards computed", "Shards reused"],
    )

    def add(title: str, run: FlowRun) -> None:
        counts = run.summary["computed"], run.summary["reused"]
        result.add(title, run.process.seconds, run.process.peak_megabytes, *counts)

    demo = demo_run(bench)
    add("demo", demo)
    add("demo, unchanged", demo.again())
    with start_server(Workspace.at(demo.workspace)) as server:
        server.wait()
        served = demo.again(variables={"PREFECT_API_URL": f"{server.url}/api"})
    add("demo, unchanged, server running", served)
    fewer_words = bench.config(preset="demo", words={"count": 2})
    add("demo, another number of words", run_flow(demo.workspace, "run", fewer_words))
    with result.optional():
        fonts = [*load_config("demo").fonts, bench.font(_ONE_MORE)]
        add("demo, one more font", demo.again(*(f"--fonts={each}" for each in fonts)))
    with result.optional():
        faces = listed_faces(bench)
        large = fresh_flow(bench, "run", *(f"--fonts={path}" for path in faces))
        add(f"{len(faces)} faces", large)
        add("the same, unchanged", large.again())
    return result
