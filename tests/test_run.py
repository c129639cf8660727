"""The main flow, on a tiny project whose first run the tests share and copy."""

import errno
import json
import shutil
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import nullcontext
from pathlib import Path

import httpx
import pandas as pd
import pytest
from crops import draw
from flow_helpers import CHARS, history_rows, make_project, predictions_of, spare_name, write_family
from PIL import Image
from typer.testing import CliRunner

import glyphparts
from glyphparts.cli import make_app
from glyphparts.errors import UsageError
from glyphparts.flows.rebuild import rebuild, rebuild_dataset, rebuild_model
from glyphparts.flows.server import connect
from glyphparts.stages import glyphs
from glyphparts.storage.workspace import Workspace

pytestmark = pytest.mark.usefixtures("prefect_server")

SCRAMBLED = dict(zip(CHARS, CHARS[1:] + CHARS[0], strict=True))


@pytest.fixture(scope="module")
def first(tmp_path_factory, prefect_server):
    config = make_project(tmp_path_factory.mktemp("first"))
    fonts = config.parent / "fonts"
    (fonts / "<b>broken.ttf").write_bytes(b"\0\1\0\0 not a font")
    shutil.copy(min(fonts.glob("[A-Z]*")), fonts / "zz-copy.ttf")
    write_family(fonts, spare_name("test"), style="<script>")
    write_family(fonts, spare_name("test"), style="Bold")
    return config, glyphparts.run(config, workers=2)


@pytest.fixture
def project(first, tmp_path):
    """A copy of the project after its first run."""
    return shutil.copytree(first[0].parent, tmp_path / "project") / "project.toml"


def figures_of(summary):
    return json.loads(Path(summary.report).with_name("report.json").read_text())


def computed_stages(summary):
    return {row["stage"] for row in figures_of(summary)["stages"] if row["computed"]}


def command(project, *arguments):
    workspace = ["--workspace", str(project.parent / "workspace")]
    result = CliRunner().invoke(
        make_app(), [*map(str, arguments), *workspace], catch_exceptions=False
    )
    assert result.exit_code == 0, result.output
    return result.stdout


def current_bytes(project):
    return (project.parent / "workspace" / "current.model").read_bytes()


def history_row(project, run):
    return history_rows(project.parent / "workspace")[run]


def test_the_report_agrees_with_the_predictions(first):
    _, summary = first
    predictions, figures = predictions_of(summary.report), figures_of(summary)
    right = predictions["label"] == predictions["answer"]
    rates = (100 * right.groupby(predictions["method"]).mean()).to_dict()
    assert summary.rates == pytest.approx(rates, abs=0.01)
    assert min(rates.values()) > 90 and len(predictions) == 2 * 5 * len(CHARS)
    saved = pd.read_parquet(Path(summary.report).parent / "figures" / "rates.parquet")
    assert [row["rate"] for row in figures["rates"]] == pytest.approx(saved["rate"].tolist())
    sides = pd.DataFrame(figures["sources"]).groupby("family")["side"].nunique()
    assert sides.max() == 1


def test_the_page_lists_bad_fonts_as_text_and_needs_no_other_file(first):
    page = Path(first[1].report).read_text()
    assert "&lt;b&gt;broken.ttf" in page and "a copy of" in page
    assert "&lt;script&gt;" in page and "<script" not in page
    assert 'src="http' not in page and '<link rel="stylesheet"' not in page


def test_the_report_and_the_history_name_the_model_the_data_and_the_unused_fonts(first):
    config, summary = first
    page, row = Path(summary.report).read_text(), history_row(config, summary.id)
    assert Path(summary.model).parent.name == "models" and summary.model in page
    assert "11 faces of 11 families" in page
    assert "5 faces of 4 families, held out" in page and "5 faces of 4 families" in row
    assert "2 files not used" in row and "&lt;b&gt;broken.ttf" in row


def test_a_run_that_fails_on_its_configuration_is_in_the_history(project, prefect_server):
    workspace = project.parent / "workspace"
    project.write_text("sede = 1\n" + project.read_text())
    with pytest.raises(UsageError, match="sede"):
        glyphparts.run(project)
    project.write_text("[unclosed")
    with connect(prefect_server), pytest.raises(UsageError, match="not valid TOML"):
        rebuild(str(project), {"workspace": str(workspace)})  # as the dashboard starts it
    scheduled, by_hand, _ = history_rows(workspace).values()
    assert "failed: " in by_hand and "sede" in by_hand and "not valid TOML" in scheduled
    with pytest.raises(UsageError):
        glyphparts.run(project, workspace=project.parent / "other")
    assert not (project.parent / "other").exists()


def test_an_evaluation_says_which_model_it_scored(project, first, sans_font):
    workspace, crops = project.parent / "workspace", project.parent / "crops"
    (crops / "A").mkdir(parents=True)
    Image.fromarray(draw(sans_font, "A")).save(crops / "A" / "1.png")
    for models, name in (((), "the bundled model"), ("current", f"model, of {first[1].id}")):
        summary = glyphparts.evaluate(crops, models=models, workspace=workspace)
        header = Path(summary.report).read_text().partition("</header>")[0]
        for text in (header, history_row(project, summary.id)):
            assert name in text and str(crops) in text
    scored = workspace / figures_of(summary)["run"]["models"][0]
    assert scored.read_bytes() == current_bytes(project)
    with pytest.raises(UsageError, match="has no current model"):
        glyphparts.evaluate(crops, models="current", workspace=project.parent / "other")


def test_an_unchanged_run_computes_nothing(project, first):
    answer = json.loads(command(project, "run", project, "--json"))
    assert (answer["computed"], answer["reused"]) == (0, first[1].computed)
    assert answer["rates"] == first[1].rates and answer["promotion"]["outcome"] == "unchanged"
    stages = json.loads(Path(answer["report"]).with_name("report.json").read_text())["stages"]
    assert sum(row["computed"] for row in stages) == 0
    assert Path(answer["model"]).is_absolute() and Path(answer["model"]).is_file()


def test_one_worker_and_teach_give_the_same_as_two_workers(first, tmp_path):
    config, summary = first
    alone = glyphparts.run(config, workspace=tmp_path / "workspace", workers=1)
    pd.testing.assert_frame_equal(predictions_of(alone.report), predictions_of(summary.report))
    train = [row["path"] for row in figures_of(summary)["sources"] if row["side"] == "train"]
    glyphparts.teach(train, out=tmp_path / "taught.model", config=config)
    assert (tmp_path / "taught.model").read_bytes() == Path(summary.model).read_bytes()


def test_a_new_font_is_promoted_compared_rolled_back_and_cleaned_up(project, first):
    before = current_bytes(project)
    write_family(project.parent / "fonts", spare_name("train"))
    second = glyphparts.run(project)
    assert 0 < second.computed < (second.computed + second.reused) / 10
    assert second.promotion.outcome == "promoted" and current_bytes(project) != before
    text = command(project, "compare", first[1].id, "latest")
    assert "Model: changed" in text and "Test set: the same" in text
    assert f"Added: {spare_name('train')} Regular (train)" in text

    command(project, "rollback")
    assert f"* {first[1].id}" in command(project, "models")
    assert "Current model" in history_row(project, first[1].id)
    assert "promoted, then rolled back" in history_row(project, second.id)
    assert glyphparts.run(project).promotion.outcome == "rolled back"
    assert current_bytes(project) == before
    write_family(project.parent / "fonts", spare_name("train", 1))
    assert glyphparts.run(project).promotion.outcome == "promoted"

    shards = project.parent / "workspace" / "shards"
    files = set(shards.rglob("*.*"))
    doomed = glyphparts.clean(shards.parent, dry_run=True).files
    assert doomed and set(shards.rglob("*.*")) == files
    command(project, "clean")
    assert files - set(shards.rglob("*.*")) == {shards.parent / name for name in doomed}
    assert computed_stages(glyphparts.run(project)) == set()
    command(project, "rollback", first[1].id)
    assert current_bytes(project) == before


def test_a_rollback_holds_across_a_rejected_experiment(project, first):
    before = current_bytes(project)
    write_family(project.parent / "fonts", spare_name("train"))
    second = glyphparts.run(project)
    assert "glyphparts rollback" in command(project, "run", project, "--chars", "01")
    command(project, "rollback")
    again = glyphparts.run(project)
    assert again.promotion.outcome == "rolled back" and current_bytes(project) == before
    assert glyphparts.roll_back(again.id, project.parent / "workspace") == second.id


def test_compare_passes_over_runs_of_another_kind(project, first, prefect_server):
    workspace = project.parent / "workspace"
    with connect(prefect_server):
        rebuild_dataset(str(project))
    with pytest.raises(UsageError, match="no `dataset` came before"):
        glyphparts.compare(workspace=workspace)
    glyphparts.run(project)
    assert glyphparts.compare(workspace=workspace).before == first[1].id


def test_the_users_own_files_in_a_workspace_survive(project, tmp_path):
    (tmp_path / "models.json").write_text('{"mine": 1}')
    with pytest.raises(UsageError, match="would overwrite its models.json"):
        glyphparts.run(project, workspace=tmp_path)
    assert (tmp_path / "models.json").read_text() == '{"mine": 1}'

    shards = project.parent / "workspace" / "shards"
    mine = {shards / "train-000.tar", shards / "glyphs" / "notes.parquet"}
    for path in mine:
        path.touch()
    glyphparts.clean(shards.parent, keep=0)
    left = {path for path in shards.rglob("*") if path.is_file()}
    assert mine <= left and {path.parent.name for path in left - mine} == {"queries"}


def test_a_new_test_font_changes_the_test_set_and_not_the_model(project):
    write_family(project.parent / "fonts", spare_name("test", 1), relabel={"A": "H"})
    glyphparts.run(project)
    comparison = glyphparts.compare(workspace=project.parent / "workspace")
    assert not comparison.model_changed and comparison.images_added == len(CHARS)
    words = comparison.methods[0]
    assert words.model_effect.value == 0 and words.test_set_effect < 0 and not words.newly_wrong


def test_another_number_of_words_recomputes_no_glyph_or_part(project):
    project.write_text(project.read_text() + "count = 3\n")
    summary = glyphparts.run(project)
    assert summary.computed == 0 and "words" in computed_stages(summary)


def test_a_scrambled_font_is_held_back_until_admitted(project):
    font = write_family(project.parent / "fonts", spare_name("train"), relabel=SCRAMBLED)
    summary = glyphparts.run(project)
    assert summary.held == [f"{spare_name('train')} Regular"]
    assert summary.promotion.outcome == "unchanged"
    assert "A specimen of" in Path(summary.report).read_text()
    command(project, "admit", font.name)
    summary = glyphparts.run(project)
    assert not summary.held and "words" in computed_stages(summary)


@pytest.mark.parametrize("sides", [{"train"}, {"train", "validation", "test"}])
def test_sabotaged_labels_are_rejected_while_the_current_model_answers(project, first, sides):
    for row in figures_of(first[1])["sources"]:
        if row["side"] in sides and row["name"].endswith("Regular"):
            write_family(project.parent / "fonts", row["name"].split()[0], relabel=SCRAMBLED)
    before = current_bytes(project)
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(glyphparts.run, project, screen_fonts=False)
        while not running.done():
            assert current_bytes(project) == before
            wait([running], timeout=0.05)
    summary = running.result()
    assert summary.promotion.outcome == "rejected" and current_bytes(project) == before
    assert "Model rejected" in Path(summary.report).read_text()
    assert "rejected" in (project.parent / "workspace" / "history.html").read_text()
    comparison = glyphparts.compare(workspace=project.parent / "workspace")
    assert len(comparison.methods[0].newly_wrong) > len(CHARS)


def test_a_model_that_loses_classes_is_rejected_and_prefect_shows_it(project, prefect_server):
    summary = glyphparts.run(project, chars=CHARS[:-1], methods="words")
    assert summary.promotion.reason == "1 class disappears: K"
    runs = httpx.post(f"{prefect_server}/flow_runs/filter", json={"sort": "START_TIME_DESC"}).json()
    assert runs[0]["state_name"] == "Rejected"


def test_damaged_shards_are_found_and_rebuilt(project, first):
    workspace = project.parent / "workspace"
    for name in ("glyphs", "augmented-parts", "words", "refinement", "model", "predictions"):
        path = min((workspace / "shards" / name).iterdir())
        content = bytearray(path.read_bytes())
        content[len(content) // 2] ^= 0xFF
        path.write_bytes(content)
    for name in ("current.model", f"runs/{first[1].id}/run.json"):
        (workspace / name).write_bytes(b"damaged")
    summary = glyphparts.run(project)
    assert summary.computed == 2
    pd.testing.assert_frame_equal(predictions_of(summary.report), predictions_of(first[1].report))
    assert current_bytes(project) == Path(first[1].model).read_bytes()


@pytest.mark.parametrize(
    ("fault", "attempts"),
    [(ConnectionResetError(), 2), (OSError(errno.ENOSPC, "full"), 1), (UsageError("bad"), 1)],
)
def test_only_a_passing_fault_is_retried(project, monkeypatch, fault, attempts):
    write_family(project.parent / "fonts", spare_name("test", 1))
    calls, render = [], glyphs.render_glyphs

    def fail_once(*arguments):
        calls.append(arguments)
        if len(calls) == 1:
            raise fault
        return render(*arguments)

    monkeypatch.setattr(glyphs, "render_glyphs", fail_once)
    with nullcontext() if attempts == 2 else pytest.raises(type(fault)):
        glyphparts.run(project)
    assert len(calls) == attempts
    assert ("failed:" in (project.parent / "workspace" / "history.html").read_text()) == (
        attempts == 1
    )


def test_a_font_that_is_replaced_during_a_run_is_read_again(project, monkeypatch):
    name, render = spare_name("test", 1), glyphs.render_glyphs
    write_family(project.parent / "fonts", name)

    def replace_first(*arguments):
        monkeypatch.setattr(glyphs, "render_glyphs", render)
        write_family(project.parent / "fonts", name, relabel={"A": "H"})
        return render(*arguments)

    monkeypatch.setattr(glyphs, "render_glyphs", replace_first)
    monkeypatch.setattr("glyphparts.flows.session._RETRY_SECONDS", [0])
    answers = predictions_of(glyphparts.run(project).report)
    assert set(
        answers[(answers["source"] == f"{name} Regular") & (answers["label"] == "A")]["answer"]
    ) == {"H"}
    write_family(project.parent / "fonts", name)
    assert "glyphs" in computed_stages(glyphparts.run(project))


def test_two_runs_share_a_workspace_and_cleaning_waits_for_neither(first, tmp_path):
    config, summary = first
    workspace = tmp_path / "workspace"
    with ThreadPoolExecutor(2) as pool:
        runs = [pool.submit(glyphparts.run, config, workspace=workspace) for _ in range(2)]
    assert sorted(run.result().promotion.outcome for run in runs) == ["promoted", "unchanged"]
    for run in runs:
        pd.testing.assert_frame_equal(
            predictions_of(run.result().report), predictions_of(summary.report)
        )
    with (
        Workspace.at(workspace).lock("in-use", shared=True),
        pytest.raises(UsageError, match="using"),
    ):
        glyphparts.clean(workspace)


def test_the_first_stages_are_flows_of_their_own(project, first, prefect_server):
    with connect(prefect_server):
        dataset, model = rebuild_dataset(str(project)), rebuild_model(str(project))
    assert dataset.model is None and dataset.reused == 18
    assert Path(model.model).name == Path(first[1].model).name


def test_too_little_data_says_what_to_do(tmp_path):
    font = write_family(tmp_path / "fonts", spare_name("train"))
    settings = {
        "workspace": tmp_path / "workspace",
        "methods": "words",
        "words": {"copies": 8},
        "lines": {"samples": 4, "tests": 4},
    }
    with pytest.raises(UsageError, match="too few families.*--split none"):
        glyphparts.run(fonts=font, **settings)
    with pytest.raises(UsageError, match="no usable font"):
        glyphparts.run(fonts=font, chars="あ", **settings)
    with pytest.raises(UsageError, match="unknown method 'wrods'"):
        glyphparts.run(fonts=font, **settings | {"methods": "wrods"})
    summary = glyphparts.run(fonts=font, split="none", **settings)
    assert summary.seen_fonts and "Seen fonts" in Path(summary.report).read_text()


def test_a_sweep_renders_and_extracts_once(project, first):
    settings = {"word_counts": [2, 3], "noise": [0.1, 0.75], "models": [first[1].model]}
    summary = glyphparts.sweep(project, sweep=settings, workspace=project.parent / "fresh")
    stages = {row["stage"]: row["computed"] for row in figures_of(summary)["stages"]}
    assert (stages["glyphs"], stages["parts"], stages["augmented-parts"]) == (18, 11, 11)
    assert len(predictions_of(summary.report).groupby(["model", "method", "data"])) == 15
    figures = figures_of(summary)
    assert figures["leaderboard"][0]["gap"] == 0 and len(figures["leaderboard"]) == 5
    curve = pd.DataFrame(figures["robustness"]).groupby("amount")["rate"].mean()
    assert curve[0.1] > curve[0.75]
