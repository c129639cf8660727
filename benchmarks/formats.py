"""Which public test files of image formats are refused."""

from pathlib import Path

from benchmarks.harness import Bench, Table, glyphparts


def table(bench: Bench) -> Table:
    folder = bench.path("formats")
    records = glyphparts("classify", folder, "--format", "jsonl").records
    refused = [each for each in records if "error" in each]
    files, bad_files = ({each["image"] for each in some} for some in (records, refused))
    note = f"{len(files - bad_files)} of {len(files)} files are read."
    result = Table("Image formats", note, ["Refused", "Cause"])
    for record in refused:
        result.add(Path(record["image"]).relative_to(folder), record["error"])
    return result
