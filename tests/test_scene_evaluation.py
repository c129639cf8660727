"""Scoring on cases worked by hand, the flows' scenes, and exported data sets."""

import json
from pathlib import Path

import numpy as np
import pytest
from flow_helpers import make_project
from PIL import Image
from pycocotools.coco import COCO

import glyphparts
from glyphparts.errors import UsageError
from glyphparts.inputs.labels import read_labelled_images
from glyphparts.reports.scene_scores import precision_recall, score_scene, summarise
from glyphparts.synthesis.scenes.truth import Marks

SMALL = {"layouts": ["sheet"], "slants": [0], "width": 400, "height": 260, "characters": 12}


def marks(*characters):
    """From (label, x, side, confidence): squares on one row."""
    square = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) / 2
    listed = [
        {"label": label, "quad": square * side + (x, 0), "confidence": confidence}
        for label, x, side, confidence in characters
    ]
    return Marks.from_record({"characters": listed})


@pytest.mark.parametrize(
    ("found", "recall", "false"),
    [
        ([("a", 0, 10, 1), ("口", 100, 10, 1)], 100, 0),  # case and look-alikes are folded
        ([("A", 5, 10, 1)], 50, 0),
        ([("A", 5.1, 10, 1)], 0, 1),
        ([("A", 0, 30, 1), ("ロ", 100, 3.2, 1)], 50, 1),
        ([("A", 1, 10, 1), ("A", 2, 10, 1)], 50, 1),
        ([("B", 0, 10, 1), ("-", 50, 10, 1)], 0, 1),  # this truth lists no punctuation
        ([], 0, 0),
    ],
)
def test_what_counts_as_right(found, recall, false):
    truth = marks(("A", 0, 10, 1), ("ロ", 100, 10, 1))
    scores = summarise([score_scene("", truth, marks(*found))])
    assert (scores["recall"], scores["false"]) == (recall, false)


def test_an_empty_scene_counts_every_find():
    scores = summarise([score_scene("", marks(), marks(("-", 0, 10, 1)))])
    assert (scores["f1"], scores["false"]) == (None, 1)


def test_corners_turns_and_the_curve():
    truth = marks(("A", 0, 10, 1), ("B", 100, 10, 1))
    found = marks(("A", 1, 10, 0.9), ("X", 50, 10, 0.8), ("B", 101, 10, 0.7))
    found.quads[2] = np.roll(found.quads[2], 1, axis=0)
    scene = score_scene("", truth, found)
    assert (summarise([scene])["corner_error"], summarise([scene])["oriented"]) == (0.1, 50)
    np.testing.assert_allclose(precision_recall([scene]), [(50, 100), (50, 50), (100, 200 / 3)])


def test_a_run_spots_its_scenes_and_evaluate_reads_exported_ones(tmp_path, prefect_server):
    config = make_project(tmp_path, train=3)
    ran = glyphparts.run(config, scenes=SMALL | {"count": 1}, methods="words")
    scores = {each["data"]: each["f1"] for each in ran.results if "f1" in each}
    assert list(scores) == ["sheet, 0°, taught fonts", "sheet, 0°, test fonts"]
    assert min(scores.values()) > 70
    page = Path(ran.report).read_text(encoding="utf-8")
    for part in ("Features in a reference", "Recall / precision", "<title>hit: ", "<polyline"):
        assert part in page

    out = tmp_path / "out"
    glyphparts.export(config, out=out, format="coco", scenes=2, split="none")
    truth = out / "truth.jsonl"
    kept = truth.read_text().splitlines()[:2]
    truth.write_text("\n".join(kept))
    (out / json.loads(kept[1])["image"]).write_bytes(b"torn")
    workspace = tmp_path / "workspace"
    summary = glyphparts.evaluate(truth, models=ran.model, predictions=truth, workspace=workspace)
    ours, given = summary.results
    assert 50 < ours["f1"] < 67 and given["f1"] == 100  # half of the characters cannot be seen
    assert len(summary.skipped) == 1

    truth.write_text('{"image": "a.png", "characters": [{"label": "A", "quad": [1]}]}')
    with pytest.raises(UsageError, match="quad of four"):
        glyphparts.evaluate(truth, workspace=workspace)


def test_class_folders_read_back_with_their_labels(sans_font, tmp_path):
    assert glyphparts.export(out=tmp_path, fonts=sans_font, chars="aA/,") == {tmp_path: 4}
    listed = read_labelled_images(tmp_path)
    (tmp_path / "labels.csv").unlink()
    assert sorted(each.label for each in listed) == [",", "/", "A", "a"]
    assert set(read_labelled_images(tmp_path)) == set(listed)
    with pytest.raises(UsageError, match="in the way"):
        glyphparts.export(out=tmp_path, fonts=sans_font)


def test_coco_boxes_hold_the_ink_and_sides_keep_their_families(tmp_path):
    written = glyphparts.export(make_project(tmp_path), out=tmp_path / "out", format="coco")
    assert {side.name: count // 14 for side, count in written.items()} == {
        "train": 11,
        "validation": 2,
        "test": 3,
    }
    coco = COCO(tmp_path / "out/test/annotations.json")
    x, y, width, height = coco.anns[1]["bbox"]
    picture = Image.open(tmp_path / "out/test" / coco.imgs[1]["file_name"])
    assert picture.point(lambda grey: 255 - grey).getbbox() == (x, y, x + width, y + height)
