"""Whole runs of the pipeline, with no Prefect server started beforehand."""

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import Bench, Table, glyphparts
from benchmarks.models import listed_faces


def table(bench: Bench) -> Table:
    result = Table(
        "Pipeline",
        "`glyphparts run` as a whole process on all cores, in a new workspace.",
        ["Run", "Seconds", "Peak MB", "Shards computed", "Shards reused"],
    )

    def run(title: str, workspace: Path, *arguments: object) -> None:
        done = glyphparts("run", *arguments, "--workspace", workspace, "--json")
        (record,) = done.records
        result.add(
            title, done.seconds, round(done.peak_megabytes), record["computed"], record["reused"]
        )

    with TemporaryDirectory(dir=bench.scratch) as folder:
        run("demo", Path(folder, "demo"), "demo")
        run("demo, unchanged", Path(folder, "demo"), "demo")
        with result.optional():
            *most, last = (f"--fonts={path}" for path in listed_faces(bench))
            run(f"{len(most)} faces", Path(folder, "faces"), *most)
            run("the same and one more", Path(folder, "faces"), *most, last)
            run("the same, unchanged", Path(folder, "faces"), *most, last)
    return result
