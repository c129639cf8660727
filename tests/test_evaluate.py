"""Scoring labelled crops, and running the main flow on them."""

import json
import shutil
from pathlib import Path

import pytest
from flow_helpers import predictions_of
from PIL import Image, ImageDraw, ImageFont
from typer.testing import CliRunner

import glyphparts
from glyphparts.cli import make_app
from glyphparts.errors import UsageError
from glyphparts.inputs.records import match_records

pytestmark = pytest.mark.usefixtures("prefect_server")

LABELS = "AEK47"


@pytest.fixture(scope="module")
def crops(tmp_path_factory, sans_font):
    """Class folders of twelve images each, drawn by Pillow and named alike in every folder."""
    root = tmp_path_factory.mktemp("crops")
    for label in LABELS:
        (root / label).mkdir()
        for size in range(30, 42):
            image = Image.new("RGB", (56, 56), "wheat")
            font = ImageFont.truetype(sans_font, size)
            ImageDraw.Draw(image).text((28, 28), label, "navy", font, anchor="mm")
            image.save(root / label / f"{size}.png")
    return root


def test_evaluate_agrees_with_classify_and_counts_a_bad_image_as_wrong(crops, tmp_path):
    (tmp_path / "bad.png").write_bytes(b"no image")
    good = sorted(crops.glob("*/30.png"))
    rows = [f"{path},{path.parent.name.lower()}" for path in good] + ["bad.png,A", "absent.png,E"]
    (tmp_path / "labels.csv").write_text("\n".join(["path,label", *rows]))
    arguments = ["evaluate", str(tmp_path / "labels.csv"), "--workspace", str(tmp_path), "--json"]
    done = CliRunner().invoke(make_app(), [*arguments, "--chars", LABELS], catch_exceptions=False)
    assert done.exit_code == 1
    answer = json.loads(done.stdout)
    (result,) = answer["results"]
    assert (result["data"], result["rate"]) == (arguments[1], round(100 * 5 / 7, 2))
    predictions = predictions_of(answer["report"]).set_index("source")
    for crop in glyphparts.classify(good, chars=LABELS):
        assert predictions.loc[crop.image, "answer"] == crop.label
    assert predictions["exact"].sum() == 2 and len(answer["skipped"]) == 2


def test_another_programs_answers_and_a_missing_baseline(crops, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    lines = [
        json.dumps({"image": f"C:\\data\\{label}\\{size}.png", "label": label if size % 2 else "?"})
        for label in LABELS[:-1]
        for size in range(30, 42)
    ]
    (tmp_path / "theirs.jsonl").write_text("\n".join(lines))
    summary = glyphparts.evaluate(
        crops, predictions=tmp_path / "theirs.jsonl", baselines="tesseract", workspace=tmp_path
    )
    assert [result["rate"] for result in summary.results] == [40]
    assert "not run: " in Path(summary.report).read_text()


def test_answers_that_fit_no_image_or_several_are_refused(tmp_path):
    (tmp_path / "theirs.csv").write_text("path,label\n1.png,A\n")
    with pytest.raises(UsageError, match="could be several"):
        match_records(tmp_path / "theirs.csv", ["/a/1.png", "/b/1.png"])
    with pytest.raises(UsageError, match="names none"):
        match_records(tmp_path / "theirs.csv", ["/a/2.png"])


def test_a_run_learns_from_labelled_images_and_tests_on_others(crops, tmp_path):
    summary = glyphparts.run(
        images=crops, methods="words", words={"copies": 8}, lines={"samples": 8}, workspace=tmp_path
    )
    sources = json.loads(Path(summary.report).with_name("report.json").read_text())["sources"]
    counts = {row["side"]: row["glyphs"] for row in sources}
    assert sum(counts.values()) == 60 and counts["test"] == len(predictions_of(summary.report))
    assert summary.rates["words"] > 90


def test_a_run_lists_the_test_images_that_it_could_not_read(crops, tmp_path):
    images = shutil.copytree(crops, tmp_path / "crops")
    for number in range(12):
        (images / "A" / f"bad{number}.png").write_text(f"no image {number}")
    summary = glyphparts.run(
        images=images,
        methods="words",
        words={"copies": 8},
        lines={"samples": 8},
        workspace=tmp_path,
    )
    tested = {source for source in predictions_of(summary.report)["source"] if "/A/bad" in source}
    assert tested and tested == {each.path for each in summary.skipped}
