import json
import subprocess
import sys
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont, ImageOps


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


def test_tables_score_the_named_data_and_say_what_was_not_run(tmp_path, sans_font):
    write_data(tmp_path, sans_font)
    tables = ["crops", "scenes", "formats", "local-ransac"]
    command = [sys.executable, "-m", "benchmarks", "--data", tmp_path, "--fonts", tmp_path, *tables]
    output = subprocess.check_output(command, cwd=Path(__file__).parents[1], text=True)
    assert "| mine | 4 | bundled | 75.0 | 100.0 |" in output
    assert "| photos | glyphparts, bundled | 100.0 |" in output
    assert "Not run: --data has no formats" in output
    assert "Not run: --fonts has no ipag.ttf" in output
