"""Which public test files of image formats are refused."""

from pathlib import Path

from benchmarks.harness import Bench
from benchmarks.processes import glyphparts
from benchmarks.table import Table


def table(bench: Bench) -> Table:
    folder = bench.path("formats")
    records = glyphparts("classify", folder, "--format", "jsonl", refusals=True).records
    causes = {Path(each["image"]).relative_to(folder): None for each in records} | {
        Path(each["image"]).relative_to(folder): each["error"]
        for each in records
        if "error" in each
    }
    result = Table("Public test files through `classify`.", ["Folder", "Files", "Read", "Refused"])
    for name in dict.fromkeys(path.parts[0] for path in causes):
        files = [path for path in causes if path.parts[0] == name]
        refused = [f"`{path.name}`: {causes[path]}" for path in files if causes[path]]
        result.add(name, len(files), len(files) - len(refused), "; ".join(refused) or None)
    return result
