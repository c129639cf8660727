"""Inputs of a given size, made from the user's data and fonts with seeds that tuned nothing."""

import csv
import json
import random
import unicodedata
from itertools import cycle, islice
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from benchmarks.crops import crop_sets
from benchmarks.harness import Bench, NotRun, once
from glyphparts.fonts.catalogue import catalogue_fonts
from glyphparts.fonts.families import family_key
from glyphparts.fonts.isolation import stop_helpers
from glyphparts.fonts.render import read_faces, render_glyphs
from glyphparts.inputs.charsets import charset
from glyphparts.synthesis.scenes.generate import generate_scene
from glyphparts.synthesis.scenes.settings import SceneSettings

LATIN_FONT, JAPANESE_FONT = "LiberationSerif-Regular.ttf", "ipag.ttf"
ALPHANUMERIC = charset("latin") + charset("digits")
THUMBNAIL = SceneSettings("horizontal", 160, 120, 2, 18, 30, clutter=0.5)

_SEED = 4409


@once
def crop_folder(bench: Bench, count: int) -> Path:
    """`count` files and their labels.csv, drawn evenly from the Latin sets, repeated as needed."""
    sets = [list(zip(s.paths, s.truth, strict=True)) for s in crop_sets(bench) if s.is_latin]
    if not sets:
        raise NotRun("--data has no set of Latin crops")
    folder = bench.new_folder()
    mixed = (crop for group in zip(*map(cycle, sets), strict=False) for crop in group)
    rows = [("path", "label")]
    for number, (path, label) in enumerate(islice(mixed, count)):
        name = f"{number:06}{path.suffix}"
        # Bytes after the image's end keep a flow from seeing that it has read this one before.
        (folder / name).write_bytes(path.read_bytes() + name.encode())
        rows.append((name, label))
    _write_labels(folder, rows)
    return folder


@once
def line_folder(bench: Bench, count: int, length: int) -> Path:
    """`count` different lines of `length` characters, and their labels.csv."""
    folder, rng, rows = bench.new_folder(), random.Random(_SEED), [("path", "text")]
    for number in range(count):
        words = ("".join(rng.choices(charset("latin"), k=rng.randint(3, 8))) for _ in range(length))
        text, name = " ".join(words).lower()[:length].strip(), f"{number:06}.jpg"
        text_image(text, 14 * length + 20, 36, 22).save(folder / name)
        rows.append((name, text))
    _write_labels(folder, rows)
    return folder


def letter_folder(bench: Bench, width: int, height: int) -> Path:
    """One picture that a letter fills, and its labels.csv."""
    folder = bench.new_folder()
    text_image("R", width, height, round(0.75 * height)).save(folder / "letter.jpg")
    _write_labels(folder, [("path", "label"), ("letter.jpg", "R")])
    return folder


def text_image(text: str, width: int, height: int, em: int) -> Image.Image:
    image = Image.new("RGB", (width, height), "white")
    font = ImageFont.load_default(em)
    ImageDraw.Draw(image).text((width / 2, height / 2), text, "black", font, "mm")
    return image


def _write_labels(folder: Path, rows: list[tuple[str, str]]) -> None:
    with (folder / "labels.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)


@once
def scene_folder(
    bench: Bench,
    settings: SceneSettings,
    count: int,
    font: str = LATIN_FONT,
    labels: str = ALPHANUMERIC,
) -> Path:
    """`count` different scenes and their truth.jsonl."""
    folder = bench.new_folder()
    glyphs, _ = render_glyphs(read_faces(bench.font(font))[0], labels, 128)
    with (folder / "truth.jsonl").open("w", encoding="utf-8") as truth:
        for number in range(count):
            scene, name = generate_scene([glyphs], settings, [_SEED, number]), f"{number:06}.jpg"
            Image.fromarray(scene.pixels).save(folder / name, quality=92)
            print(json.dumps(scene.record(name)), file=truth)
    return folder


def font_folder(bench: Bench, count: int) -> Path:
    """Links to `count` Latin fonts, spread evenly over the families."""
    fonts = _latin_fonts(bench)
    if len(fonts) < count:
        raise NotRun(f"--fonts has fewer than {count:,} fonts with letters and digits")
    folder = bench.new_folder()
    for number in range(count):
        font = fonts[number * len(fonts) // count]
        (folder / f"{number:04}{font.suffix}").symlink_to(font)
    return folder


@once
def _latin_fonts(bench: Bench) -> list[Path]:
    """The files of one face that have every letter and digit, in the order of their families."""
    faces = catalogue_fonts(bench.font_files).faces
    stop_helpers()
    several = {face.path for face in faces if face.index or face.instance is not None}
    return [
        face.path
        for face in sorted(faces, key=lambda face: (family_key(face.family), face.content_hash))
        if face.path not in several and set(ALPHANUMERIC) <= set(face.coverage)
    ]


def kanji(bench: Bench, count: int) -> str:
    """The first `count` of IPAGothic's kanji, in a seeded order."""
    coverage = read_faces(bench.font(JAPANESE_FONT))[0].coverage
    labels = [each for each in coverage if unicodedata.name(each, "").startswith("CJK UNIFIED")]
    if len(labels) < count:
        raise NotRun(f"{JAPANESE_FONT} has fewer than {count:,} kanji")
    random.Random(_SEED).shuffle(labels)
    return "".join(labels[:count])
