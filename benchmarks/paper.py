"""The arbitrary-fonts paper at its full size, from one `glyphparts run paper`."""

from collections import Counter
from pathlib import Path

import pandas as pd

from benchmarks.harness import Bench, NotRun, once
from benchmarks.runs import FlowRun, fresh_flow
from benchmarks.table import Table
from glyphparts.classification.references import SECTION
from glyphparts.config import Config, load_config
from glyphparts.storage.model_file import read_model

PRESET = "paper"

PAPER_METHODS = {
    "single-voting": "Single voting",
    "class-distance": "Class distance",
    "bag-in-class": "Bag-of-features in a class",
}
_OTHERS = {
    "tesseract": "Tesseract",
    "rapidocr": "PP-OCR (RapidOCR)",
    "words": "Our default, `words`, taught the same images",
}
_PUBLISHED = {"single-voting": 62.8, "class-distance": 73.5, "bag-in-class": 71.5}


def paper_config(bench: Bench) -> Config:
    """The preset, with its Debian packages taken from the user's folders."""
    config = load_config(PRESET)
    return config.updated(fonts=[bench.package(f.removeprefix("debian:")) for f in config.fonts])


@once
def paper_run(bench: Bench) -> FlowRun:
    fonts = [f"--fonts={each}" for each in paper_config(bench).fonts]
    return fresh_flow(bench, "run", PRESET, *fonts, "--workers", 2)


def rate_table(bench: Bench) -> Table:
    run = paper_run(bench)
    rates = {row["method"]: row for row in run.report["rates"]}
    speeds = {row["name"]: row["images_per_second"] for row in run.report["recognition"]}
    as_whole = Counter[str]()
    for row in run.report["part_of"]:
        as_whole[row["method"]] += row["as_whole"]
    predictions = pd.read_parquet(Path(run.summary["report"]).with_name("predictions.parquet"))
    right = {name: rows["correct"].to_numpy() for name, rows in predictions.groupby("method")}
    ours, tested = right["class-distance"], rates["class-distance"]
    table = Table(
        f"Case-folded per cent on {tested['images']:,} images of {tested['families']} unseen "
        "families, with 95% intervals from resampling families. Gained and lost count the images "
        "that only the method reads, and that only class distance does. Part as whole counts I "
        "read as H, L as E, P as B and C as E.",
        [
            *("Method", "The paper's Table I", "Here", "Interval", "Gained / lost"),
            *("Part as whole", "Images a CPU second"),
        ],
    )
    for method, title in (PAPER_METHODS | _OTHERS).items():
        if method in run.report["not_run"]:
            table.gaps.append(NotRun(run.report["not_run"][method]))
            continue
        row, own = rates[method], right[method]
        interval = f"{row['rate_low']:.1f}-{row['rate_high']:.1f}"
        changed = None if own is ours else f"{(own & ~ours).sum()} / {(ours & ~own).sum()}"
        cells = float(row["rate"]), interval, changed, as_whole[method], round(speeds[method])
        table.add(title, _PUBLISHED.get(method), *cells)
    return table


def cost_table(bench: Bench) -> Table:
    run = paper_run(bench)
    section = read_model(Path(run.summary["model"])).sections[SECTION]
    table = Table(
        "The whole run on two workers. Memory includes mapped files. Recall is the per cent of "
        "parts whose exact nearest part the search finds.",
        ["", "Here"],
    )
    table.add("Training images", len(section["part_starts"]) - 1)
    table.add("SURF keypoints", int(section["part_starts"][-1]))
    table.add("Seconds", round(run.process.seconds))
    table.add("CPU seconds", round(run.process.cpu_seconds))
    table.add("Peak MB", run.process.peak_megabytes)
    table.add("Index MB", round(section["index"].nbytes / 1e6))
    for search, array in (("quick", "recall"), ("thorough", "thorough_recall")):
        table.add(f"Recall of the {search} search", 100 * float(section[array][0]))
    return table
