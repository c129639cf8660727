import json
import re
import shutil
import subprocess
import sys

import pytest
from PIL import Image, ImageDraw, ImageFont, ImageOps

from benchmarks.__main__ import PAGE, TABLES, renew
from benchmarks.harness import Bench, NotRun, once
from benchmarks.headlines import README, headlines
from benchmarks.page import Page
from benchmarks.processes import measure
from benchmarks.table import Table

OLD_PAGE = """Before
<!-- table: first -->
old first
<!-- end -->
Between
<!-- table: second -->
old second
<!-- end -->
<!-- table: empty -->
<!-- end -->
"""


def write_data(root, font_path):
    """Four crops, one of them labelled wrongly, and a photograph with one character."""
    font = ImageFont.truetype(font_path, 80)
    crops, scenes = root / "crops" / "mine", root / "scenes" / "photos"
    crops.mkdir(parents=True)
    scenes.mkdir(parents=True)
    for letter in "EGKR":
        image = Image.new("L", (110, 110), 255)
        ImageDraw.Draw(image).text((55, 55), letter, 0, font, "mm")
        image.save(crops / f"{letter}.png")
    (crops / "labels.csv").write_text("path,label\nE.png,e\nG.png,G\nK.png,O\nR.png,R\n")
    image.save(scenes / "0.png")
    left, top, right, bottom = ImageOps.invert(image).getbbox()
    quad = [[left, top], [right, top], [right, bottom], [left, bottom]]
    truth = {"image": "0.png", "characters": [{"label": "R", "quad": quad}]}
    (scenes / "truth.jsonl").write_text(json.dumps(truth))


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path, [], tmp_path, tmp_path)


@pytest.fixture
def page(tmp_path):
    (tmp_path / "page.md").write_text(OLD_PAGE)
    return Page(tmp_path / "page.md", "today")


def whole(bench):
    return Table("A note.", ["Name", "Figure"], [["a|b\\1", 1234]])


def partial(bench):
    table = whole(bench)
    with table.optional():
        bench.font("absent.ttf")
    return table


def crashing(bench):
    raise KeyError("a bug")


def failing(bench):
    measure([sys.executable, "-c", "raise SystemExit(1)"])


def test_the_page_has_one_place_for_each_table_and_no_figures_outside_them():
    text = PAGE.read_text(encoding="utf-8")
    assert re.findall(r"<!-- table: (.*) -->", text) == list(Page(PAGE, "").blocks()) == [*TABLES]
    assert re.findall(r"^#.* \(`(.*)`\)$", text, re.MULTILINE) == [*TABLES]
    prose = re.sub(r"(?s)<!-- table.*?<!-- end -->", "", text).partition("## Running")[0]
    assert "\n|" not in prose


def test_tables_score_the_named_data_and_say_what_was_not_run(tmp_path, sans_font):
    write_data(tmp_path, sans_font)
    copy = Page(shutil.copy(PAGE, tmp_path / "copy.md"), "")
    before = copy.blocks()
    options = ["--data", tmp_path, "--fonts", tmp_path, "--page", copy.path]
    tables = ["crops", "confidence", "scenes", "formats", "local-ransac"]
    command = [sys.executable, "-m", "benchmarks", *options, *tables]
    output = subprocess.check_output(command, cwd=PAGE.parents[1], text=True)
    assert "| mine | 4 | bundled | 75.0 | 100.0 |" in output
    assert "| photos | glyphparts, bundled | 100.0 |" in output
    assert "Not run: --data has no formats" in output
    assert "Not run: --fonts has no ipag.ttf" in output
    after = copy.blocks()
    assert "| mine | bundled |" in after["confidence"]
    assert after["teach"] == before["teach"]


def test_a_whole_table_replaces_its_block_and_nothing_else(bench, page, monkeypatch):
    monkeypatch.setitem(TABLES, "first", whole)
    assert renew(["first"], bench, page) == 0
    block = (
        "A note.\n\n| Name | Figure |\n| --- | --- |\n| a\\|b\\1 | 1,234 |\n\n"
        "<sub>From the run of today.</sub>"
    )
    assert page.path.read_text() == OLD_PAGE.replace("old first", block)


@pytest.mark.parametrize(("table", "status"), [(partial, 0), (crashing, 1), (failing, 1)])
def test_an_incomplete_table_keeps_its_figures_and_costs_no_other(
    bench, page, monkeypatch, table, status
):
    monkeypatch.setitem(TABLES, "first", table)
    monkeypatch.setitem(TABLES, "second", whole)
    assert renew(["first", "first", "second"], bench, page) == status
    assert page.blocks()["first"] == "old first\n\n**Not renewed** by the run of today."
    assert "1,234" in page.blocks()["second"]


def test_a_table_with_gaps_fills_an_empty_block_and_names_them(bench, page):
    page.enter("empty", partial(bench))
    assert "1,234 |\n\nNot run: --fonts has no absent.ttf" in page.blocks()["empty"]


def test_an_interrupted_run_keeps_the_tables_that_it_finished(bench, page, monkeypatch):
    def interrupted(bench):
        raise KeyboardInterrupt

    monkeypatch.setitem(TABLES, "first", whole)
    monkeypatch.setitem(TABLES, "second", interrupted)
    with pytest.raises(KeyboardInterrupt):
        renew(["first", "second"], bench, page)
    assert "1,234" in page.blocks()["first"] and page.blocks()["second"] == "old second"


def test_shared_work_is_done_once_for_each_argument_even_when_it_fails(bench):
    calls = []

    @once
    def work(bench, count):
        calls.append(count)
        if not count:
            raise NotRun("nothing")
        return 2 * count

    for _ in range(2):
        assert (work(bench, 1), work(bench, 2)) == (2, 4)
        with pytest.raises(NotRun):
            work(bench, 0)
    assert calls == [1, 2, 0]


def test_the_readmes_figures_are_those_of_the_benchmarks():
    assert Page(README, "").blocks()["headlines"] == str(headlines(Page(PAGE, "")))
