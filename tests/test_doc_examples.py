"""The examples in the pages on teaching and on Python, run as they are written."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from crops import draw
from font_builders import MATPLOTLIB_FONTS
from PIL import Image
from typer.testing import CliRunner

from glyphparts.cli import make_app

DOCS = Path(__file__).parents[1] / "docs"


def examples(page, language):
    text = (DOCS / page).read_text(encoding="utf-8")
    return "".join(re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL))


@pytest.fixture(autouse=True)
def named_files(pixel_font, icon_font, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in ("fonts", "crops", "handwriting/7", "installed"):
        Path(folder).mkdir(parents=True)
    shutil.copy(pixel_font, "MyFont.ttf")
    shutil.copy(pixel_font, "fonts")
    shutil.copy(icon_font, "icons.ttf")
    shutil.copy(MATPLOTLIB_FONTS / "DejaVuSerif.ttf", "installed")
    monkeypatch.setattr(
        "glyphparts.fonts.catalogue.installed_font_folders", lambda: [tmp_path / "installed"]
    )
    for name in ("seven.png", "a.png", "crops/7.png", "handwriting/7/1.png"):
        Image.fromarray(draw(pixel_font, "7")).save(name)
    Image.fromarray(draw(pixel_font, "7", 60, 2)).save("photo.jpg")


def test_the_python_examples_read_a_seven(capsys):
    names = {}
    exec(examples("python.md", "python"), names)  # noqa: S102 (our own page)
    assert capsys.readouterr().out.splitlines()[1:3] == ["7", "crops/7.png 7"]
    assert names["scene"].text == "7"


def test_the_shell_examples_read_a_seven():
    Path("quick.toml").write_text("[words]\ncopies = 8\npasses = 0.1\n")
    for line in examples("teaching.md", "sh").splitlines():
        _, command, *arguments = shlex.split(line)
        quick = ["--config", "quick.toml"] if command == "teach" else []
        done = CliRunner().invoke(make_app(), [command, *arguments, *quick])
        assert done.exit_code == 0, (line, done.output, done.exception)
    assert '"label": "7"' in done.stdout
