"""`evaluate --lines`, and the lines of a run."""

import json
from pathlib import Path

import pandas as pd
import pytest
from flow_helpers import make_project
from test_read import line

import glyphparts
from glyphparts.errors import UsageError
from glyphparts.reports.line_scores import count_edits, summarise_lines
from glyphparts.storage.model_file import BUNDLED_MODEL


def test_scores_of_hand_worked_lines():
    rows = [("kitten", "sitting"), ("ab", "ab"), ("a", "wxyz"), ("12", None), ("", "")]
    table = pd.DataFrame(rows, columns=["label", "answer"]).assign(exact=[0, 1, 0, 0, 1])
    assert summarise_lines(table) == {"exact": 40.0, "cer": round(100 * (3 + 1 + 2) / 11, 2)}
    assert count_edits(table[:1]) == {("k", "s"): 1, ("e", "i"): 1, ("", "g"): 1}


@pytest.fixture
def table(sans_font, tmp_path):
    drawn = {"a.png": "Gate 27", "b.png": "Page 14", "c.png": "Market"}
    for name, text in drawn.items():
        line(sans_font, text).save(tmp_path / name)
    rows = "path,text\na.png,Gate  27\nb.png,Page 15\nc.png,<b>Market\ngone.png,x\n"
    (tmp_path / "labels.csv").write_text(rows)
    return tmp_path / "labels.csv"


def test_a_model_and_given_answers_are_scored(table, tmp_path, prefect_server):
    theirs = tmp_path / "theirs.jsonl"
    theirs.write_text(json.dumps({"image": "b.png", "text": "Page 15"}))
    summary = glyphparts.evaluate(
        lines=table,
        models=BUNDLED_MODEL,
        predictions=theirs,
        workspace=tmp_path / "w",
    )
    scores = [(each["method"], each["exact"], each["cer"]) for each in summary.results]
    assert scores == [("read", 25.0, 20.83), ("predictions", 25.0, 70.83)]
    assert [Path(each.path).name for each in summary.skipped] == ["gone.png"]
    page = Path(summary.report).read_text()
    assert "<mark>&lt;b&gt;</mark>Market" in page
    edits = pd.read_parquet(Path(summary.report).with_name("figures") / "line_edits.parquet")
    assert ["5", "4", 1] in edits[["written", "read", "count"]].to_numpy().tolist()


def test_a_run_reads_generated_lines_and_promotion_counts_them(tmp_path, prefect_server):
    project = make_project(tmp_path, train=2)
    first = glyphparts.run(project, methods="words", lines={"samples": 100, "tests": 30})
    (scores,) = first.lines
    assert (scores["data"], scores["cer"] < 30) == ("test lines", True)
    assert all("rate" in each for each in first.results)
    second = glyphparts.run(project, methods="words", lines={"samples": 101, "tests": 30})
    assert "on the validation lines" in second.promotion.reason


def test_without_data_nothing_starts(tmp_path):
    with pytest.raises(UsageError, match="--lines"):
        glyphparts.evaluate(workspace=tmp_path / "w")
