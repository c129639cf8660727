"""Every fenced block of the README and the docs, run as it is written on small stand-in files."""

import json
import re
import shlex
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest
from crops import draw
from doc_pages import PAGES, ROOT, blocks
from flow_helpers import CHARS, make_project, spare_name, write_family
from font_builders import MATPLOTLIB_FONTS
from moving_pictures import write_video
from PIL import Image
from test_read import line as draw_line
from test_sprites import sheet
from typer.main import get_command
from typer.testing import CliRunner

import glyphparts
from glyphparts.cli import make_app
from glyphparts.config import PRESETS, Config, load_config
from glyphparts.inputs.labels import read_labelled_images, read_transcribed_images
from glyphparts.lines.settings import LineSettings
from glyphparts.storage.model_file import write_model
from glyphparts.synthesis.scenes.settings import ScenePlan
from glyphparts.words.settings import WordSettings

# Servers that never end, a download, a cluster, and presets that take minutes and Debian's fonts
ONLY_PARSED = re.compile(
    r"dashboard|pretrain|serve|teach .*ppocr|run (paper|japanese|.*--scheduler)"
)
# These set up a machine, so only their syntax is checked.
SET_UP = re.compile(r"export |python -m venv |sudo apt |\S*pip install ")
# What a page's examples must print, in this order
PRINTS = {
    "README.md": r"7\n.*letter.png\t7\t.*Wrote my.model.*7\n.*Report ",
    "architecture.md": r"^\[\d+ \d+\]\n",
    "inputs.md": r"would teach 4: A E H K\n  missing",
    "methods.md": r"Wrote letters.model.*a.png\t.*Wrote gothic.model",
    "operation.md": r"promoted.*now that of.*Admitted.*Model: changed.*Would delete",
    "pipeline.md": r'words +\d.*"rates".*predictions.*100.0%.*report.html',
    "python.md": r"^7 .*\n7\ncrops/7/1.png 7\n.*7\n7 ",
    "reading.md": r'word.png\t7\t.*\n7 .*words/1.png 7.*"exact".*Wrote old.model',
    "spotting.md": r'^7\n.*"text": "7".*images in digits.*images in scenes',
    "classifying.md": r'a.png\t7\t.*"label": "7"',
    "recipes.md": r"Wrote game.model.*Wrote meter.model.*Wrote script.model.*Report ",
    "teaching.md": r"Wrote my.model.*held-out lines.*Wrote game.model.*Classes ",
}


class QuickConfig(Config):
    words: WordSettings = WordSettings(copies=8, passes=0.1)
    lines: LineSettings = LineSettings(samples=4, tests=4)
    scenes: ScenePlan = ScenePlan(
        layouts=("sheet",), slants=(0,), width=400, height=300, characters=4
    )


@pytest.fixture(scope="module")
def named_files(sans_font, pixel_font, icon_font, tmp_path_factory):
    folder = tmp_path_factory.mktemp("examples")
    project = make_project(folder, train=2).rename(folder / "team.toml")
    for name in ("crops/7", "handwriting/7", "photos", "words", "installed", "meter", "scanned"):
        (folder / name).mkdir(parents=True)
    for name in ("MyFont.ttf", "ipag.ttf", "game.ttf"):
        shutil.copy(next((folder / "fonts").iterdir()), folder / name)
    shutil.copy(icon_font, folder / "icons.ttf")
    shutil.copy(MATPLOTLIB_FONTS / "DejaVuSerif.ttf", folder / "installed")
    for name in ("a.png", "word.png", "words/1.png", "letter.png", "handwriting/7/1.png"):
        Image.fromarray(draw(sans_font, "7")).save(folder / name)
    Image.fromarray(draw(pixel_font, "7")).save(folder / "seven.png")
    for size in range(1, 13):
        Image.fromarray(draw(pixel_font, "7", 40 + size)).save(folder / f"crops/7/{size}.png")
    for name in ("photo.jpg", "photos/a.jpg", "sign.jpg", "screenshot.png", "frame.png"):
        Image.fromarray(draw(pixel_font, "7", 60, 2)).save(folder / name)
    Image.open(folder / "word.png").save(folder / "scans.pdf", resolution=300)
    write_video(folder / "match.mp4", [draw(sans_font, "7")[:64, :48]] * 2)
    crops = [f"7/{size}.png" for size in range(1, 13)]
    (folder / "crops/labels.csv").write_text("\n".join(["path,label", *(f"{c},7" for c in crops)]))
    answers = (json.dumps({"image": each, "label": "7"}) for each in crops)
    (folder / "theirs.jsonl").write_text("\n".join(answers))
    for seed, name in enumerate(("a.model", "b.model", "game.model")):
        config = load_config(project).updated(seed=seed, methods="words")
        glyphparts.teach(folder / "game.ttf", config=config, out=folder / name)
    (folder / "words/labels.csv").write_text("path,text\n1.png,7\n")
    shutil.copy(folder / "a.model", folder / "my.model")
    shutil.copy(pixel_font, folder / "segments.ttf")
    sheet(pixel_font).save(folder / "sheet.png")
    (folder / "names.txt").write_text("7\n")
    readings = {f"meter/{n}.jpg": f"0071{n}.0" for n in (1, 2, 3)}
    for name, text in readings.items():
        draw_line(pixel_font, text, 30).save(folder / name)
        draw_line(pixel_font, text, 30).save(folder / "scanned" / f"{text}.png")
        (folder / "scanned" / f"{text}.gt.txt").write_text(text)
    (folder / "readings.csv").write_text("\n".join(["path,text", *map(",".join, readings.items())]))
    whole = glyphparts.load_model(folder / "a.model")
    with (folder / "old.model").open("wb") as file:
        sections = {name: whole.sections[name] for name in ("words", "templates")}
        write_model(replace(whole, sections=sections), file)
    shutil.copytree(PRESETS, folder / "presets")
    demo = project.read_text().replace('"fonts"', '"../fonts"').replace("workspace =", "# ")
    (folder / "presets/demo.toml").write_text(demo)
    return folder


@pytest.fixture
def small_world(named_files, prefect_server, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(named_files, tmp_path / "home"))
    home = Path.cwd()
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setattr("glyphparts.transcripts.lesson._MOST_VIEWS", 4)
    monkeypatch.setattr("glyphparts.config.PRESETS", home / "presets")
    monkeypatch.setattr("glyphparts.config.Config", QuickConfig)
    monkeypatch.setattr(
        "glyphparts.fonts.catalogue.installed_font_folders", lambda: [home / "installed"]
    )


@pytest.mark.parametrize("page", sorted(set(PAGES) - {"extending.md"}))  # see test_extending.py
def test_a_pages_examples_work(page, small_world, capsys):
    if page == "operation.md":
        _promote_two_models_and_hold_a_font()
        capsys.readouterr()
    names = {"frames": ["frame.png"]}
    for language, text in blocks(page):
        check_block(language, text, names)
    assert re.search(PRINTS.get(page, ""), capsys.readouterr().out, re.DOTALL)


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("sh", "glyphparts classify nowhere.png"),
        ("sh", "glyphparts dashboard --prot 1"),
        ("sh", "glyphparts dashboard nowhere.toml"),
        ("sh", "make nothing"),
        ("sh", "dask worker --prelaod glyphparts.tasks"),
        ("sh", "prefect deploy --everything"),
        ("sh", "ls"),
        ("console", "$ glyphparts fnots"),
        ("toml", "cuont = 3"),
        ("json", '{"image": "a.png", "lable": "R"}'),
        ("yaml", "a: 1"),
        ("", "glyphparts fonts"),
    ],
)
def test_a_wrong_or_unchecked_block_fails(language, text, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(Exception):  # noqa: B017 (each parser has its own)
        check_block(language, text, {})


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_to_files_and_headings(page):
    folder = ROOT if page == "README.md" else ROOT / "docs"
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page]):
        path = folder / (target or page)
        assert path.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", PAGES[path.name])
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def check_block(language, text, names):
    if language == "python":
        exec(text, names)  # noqa: S102 (our own page)
    elif language in ("sh", "console"):
        lines = text.replace("\\\n", "").splitlines()
        if text.startswith("$ "):  # the lines without a prompt are output
            lines = [line.removeprefix("$ ") for line in lines if line.startswith("$ ")]
        for line in filter(None, lines):
            _check_command(line)
    elif language == "toml":
        Path("example.toml").write_text(text)
        load_config("example.toml")
    elif language == "csv":
        Path("example.csv").write_text(text)
        read = read_transcribed_images if text.startswith("path,text") else read_labelled_images
        assert len(read(Path("example.csv"))) == text.count("\n") - 1
    elif language == "json":
        _check_records(text)
    else:
        assert not language and "→" in text, f"nothing checks this block:\n{text}"


def _check_command(line):
    line = line.replace("--scenes 100", "--scenes 1")
    line = re.sub(r"\bRUN\b", lambda _: glyphparts.list_models()[-1].run, line)
    if SET_UP.match(line):
        subprocess.run(["sh", "-n", "-c", line], check=True)
        return
    words = shlex.split(re.sub(r"^(\w+=\S+ )+", "", line), comments=True)
    program, *arguments = (re.sub("^~", str(Path.home()), each) for each in words if each != "&")
    if program == "glyphparts" and ONLY_PARSED.match(" ".join(arguments)):
        command = get_command(make_app()).commands[arguments[0]]
        load_config(command.make_context(arguments[0], arguments[1:]).params.get("config"))
    elif program == "glyphparts":
        piped = None
        if "<" in arguments:
            *arguments, _, source = arguments
            piped = Path(source).read_bytes()
        done = CliRunner().invoke(make_app(), arguments, input=piped)
        assert done.exit_code == 0, (line, done.output, done.exception)
        print(done.stdout, end="")
    elif program == "make":
        subprocess.run(["make", "--dry-run", *arguments], cwd=ROOT, check=True, capture_output=True)
    elif program == "dask":
        from distributed.cli import dask_scheduler, dask_worker

        command = {"scheduler": dask_scheduler.main, "worker": dask_worker.main}[arguments[0]]
        assert not command.make_context(arguments[0], arguments[1:]).params["preload_argv"]
    elif program == "prefect":
        from prefect.cli._app import _app

        _app.parse_args(
            _app.meta.parse_args(arguments, exit_on_error=False)[1].args, exit_on_error=False
        )
    else:
        raise AssertionError(f"nothing checks this command: {line}")


def _check_records(text):
    """Each object has only keys that the product prints."""
    seven = draw(MATPLOTLIB_FONTS / "DejaVuSans.ttf", "7", 60, 1)
    results = (glyphparts.classify(seven), glyphparts.spot(seven), glyphparts.spot("nowhere.png"))
    results += (glyphparts.read(seven), glyphparts.read(seven, chars="X", min_confidence=1))
    printed = _keys(json.dumps([each.record() for each in results]))
    for record in re.split(r"\n(?={)", text):
        assert _keys(json.dumps(json.loads(record))) <= printed


def _keys(text):
    return set(re.findall(r'"(\w+)":', text))


def _promote_two_models_and_hold_a_font():
    glyphparts.run("team.toml")
    write_family(Path("fonts"), spare_name("train"))
    scrambled = dict(zip(CHARS, CHARS[5:] + CHARS[:5], strict=True))
    write_family(Path("fonts"), spare_name("train", 1), scrambled).rename("fonts/Wingding.ttf")
    glyphparts.run("team.toml")
