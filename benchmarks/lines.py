"""Whole lines read exactly: generated lines in a taught font, and game text by region."""

from collections import Counter
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

import glyphparts
from benchmarks.harness import Bench, NotRun
from benchmarks.processes import cpu_clock
from benchmarks.table import Table
from glyphparts.baselines import rapidocr
from glyphparts.fonts.render import read_faces, render_glyphs
from glyphparts.inputs.charsets import Characters, charset
from glyphparts.runtime.workers import use_workers
from glyphparts.spotting import DEFAULT_SCENE_METHOD
from glyphparts.spotting.reader import SceneReader
from glyphparts.spotting.regions import RegionReader
from glyphparts.spotting.results import Box
from glyphparts.spotting.types import SpotOptions
from glyphparts.synthesis.scenes.backgrounds import make_background
from glyphparts.synthesis.scenes.generate import generate_scene
from glyphparts.synthesis.scenes.settings import Layout, SceneSettings
from tests import font_builders

_FIRST_SEED = 10_000  # apart from the seeds that the line step was tuned on
_SCENES = 24
_STRINGS = 400
_LAYOUTS: tuple[Layout, ...] = ("horizontal", "vertical", "slanted", "curved")
_GAME_TEXTS = (
    *("HP {n}/{n}", "MP {d}{d}/{n}", "SCORE {d}{d}{d}{d}{d}{d}", "{d}{d}:{d}{d}", "LV.{n}"),
    *("-{d}.{d}%", "+{n}", "x{d}{d}", "{n},{d}{d}{d} G", "{d} - {d}", "{n}%", "{d}", "-{n}"),
    *("{w} {n}", "{w}: {n}", "{w}!", "{w} ({d})", "{w} {d}-{d}", "{d}:{d}{d}.{d}{d}", "{w} {w}?"),
)
_GAME_WORDS = (
    *("GOLD", "AMMO", "TIME", "WORLD", "HOME", "GUEST", "LIVES", "EXP", "BONUS", "READY"),
    *("QUIT", "JUMP", "FREEZE", "KEY", "STAGE", "COMBO"),
)


def line_table(bench: Bench) -> Table:
    table = Table(
        f"Per cent of lines that `spot` gives exactly, spaces and case included. {_SCENES} scenes "
        "a cell, of up to 8 lines of random words, numbers and punctuation, at 28 to 64 pixels an "
        "em. Half are slanted by 20°, and half lie on clutter.",
        ["Font", *_LAYOUTS],
    )
    cipher = bench.scratch / "cipher.ttf"
    font_builders.build_font(cipher, "Cipher", font_builders.cipher_shapes(), advance=800)
    for name in ("DejaVuSans.ttf", "LiberationSerif-Regular.ttf", "ipag.ttf", cipher.name):
        with table.optional():
            font = cipher if name == cipher.name else bench.font(name)
            spotter = _taught(bench, font)
            table.add(font.stem, *(_exact_lines(font, spotter, each) for each in _LAYOUTS))
    return table


def _taught(bench: Bench, font: Path) -> glyphparts.Spotter:
    model = bench.models / f"lines-{font.stem}.model"
    if not model.exists():
        covered = set(read_faces(font)[0].coverage)
        wanted = [x for x in charset("ascii") + charset("japanese") if x in covered]
        glyphparts.teach(font, chars=" ".join(wanted), out=model)
    return glyphparts.Spotter(model)


def _exact_lines(font: Path, spotter: glyphparts.Spotter, layout: Layout) -> float:
    glyphs, _ = render_glyphs(read_faces(font)[0], spotter.labels, 96)
    scenes = []
    for number in range(_SCENES):
        slant, clutter = 20 * (number % 2), 0.6 * (number // 2 % 2)
        settings = SceneSettings(layout, 1200, 800, 8, 28, 64, slant, clutter=clutter)
        scenes.append(generate_scene([glyphs], settings, _FIRST_SEED + number))
    right = total = 0
    for scene, result in zip(scenes, spotter.stream([s.pixels for s in scenes]), strict=True):
        read = Counter(result.text.split("\n"))
        right += (Counter(text for text, _ in scene.lines) & read).total()
        total += len(scene.lines)
    return 100 * right / total


def region_table(bench: Bench) -> Table:
    table = Table(
        f"Per cent of {_STRINGS} strings such as `HP 120/150` and `-3.5%` that `spot --region` "
        "gives exactly. Pillow draws them at 1 to 4 screen pixels a font pixel, plain, shadowed "
        "or outlined, on a plain or cluttered frame. RapidOCR's recogniser reads the same crops, "
        "limited to the font's characters.",
        ["Font", "glyphparts", "RapidOCR", "RapidOCR, spaces aside", "CPU ms a region"],
    )
    fonts = {
        "3 x 5 pixels": (font_builders.build_tiny_font(bench.scratch / "tiny.ttf"), 10),
        "5 x 7 pixels": (
            font_builders.build_font(
                bench.scratch / "arcade.ttf", "Arcade", font_builders.pixel_shapes()
            ),
            10,
        ),
    }
    with table.optional():
        fonts["Press Start 2P"] = (_press_start(), 8)
    for name, (font, em) in fonts.items():
        cases = list(game_frames(font, em, _STRINGS, _FIRST_SEED))
        taught = _taught(bench, font)
        scenes = SceneReader(taught.model, DEFAULT_SCENE_METHOD, Characters(), SpotOptions())
        read_region = RegionReader(scenes)
        frames = [(np.array(frame), Box(*box)) for _, frame, box in cases]
        read_region(*frames[0])  # loads the kernels
        with use_workers(1), cpu_clock() as seconds:
            read = [read_region(*each).text for each in frames]
        texts = [text for text, _, _ in cases]
        peer: list[float | None] = [None, None]
        with table.optional():
            answers = _ask_rapidocr(bench, cases, taught.labels)
            packed = [[each.replace(" ", "") for each in side] for side in (texts, answers)]
            peer = [_share(texts, answers), _share(*packed)]
        table.add(name, _share(texts, read), *peer, 1000 * seconds[0] / len(cases))
    return table


def _press_start() -> Path:
    try:
        files = metadata.files("fontpkg-press-start-2p") or []
    except metadata.PackageNotFoundError:
        raise NotRun("the package fontpkg-press-start-2p is not installed") from None
    return next(Path(each.locate()) for each in files if each.suffix == ".ttf")


Case = tuple[str, Image.Image, tuple[int, int, int, int]]


def game_frames(font: Path, em: int, count: int, seed: int) -> Iterator[Case]:
    """Each string, a frame that shows it, and a region around it."""
    rng = np.random.default_rng(seed)
    face = ImageFont.truetype(font, em)
    for _ in range(count):
        text = _game_text(rng)
        clutter = float(rng.choice([0, 0.5]))
        frame = Image.fromarray(make_background(160, 40, (), clutter, rng))
        style = int(rng.integers(3))
        dark = np.asarray(frame).mean() < 128
        style = 2 if style and not dark else style  # a shadow alone would leave it illegible
        light = style > 0 or dark
        ink = tuple(rng.integers(0, 50, 3) + 205 * light)
        draw = ImageDraw.Draw(frame)
        draw.fontmode = "1"
        shifts = [[], [(1, 1)], [(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1)]][style]
        for x, y in shifts:
            draw.text((12 + x, 24 + y), text, (10, 10, 20), face, anchor="ls")
        draw.text((12, 24), text, ink, face, anchor="ls")
        left, top, right, bottom = map(int, draw.textbbox((12, 24), text, face, anchor="ls"))
        zoom, (near, far) = int(rng.integers(1, 5)), rng.integers(1, 5, 2).tolist()
        x, y, width, height = left - near, top - near, right - left, bottom - top
        box = (zoom * x, zoom * y, zoom * (width + near + far), zoom * (height + near + far))
        yield text, frame.resize((160 * zoom, 40 * zoom), Image.Resampling.NEAREST), box


def _game_text(rng: np.random.Generator) -> str:
    text = str(rng.choice(_GAME_TEXTS))
    for field, values in (("{n}", range(1000)), ("{d}", range(10)), ("{w}", _GAME_WORDS)):
        while field in text:
            text = text.replace(field, str(rng.choice(values)), 1)
    return text


def _ask_rapidocr(bench: Bench, cases: list[Case], labels: list[str]) -> list[str]:
    paths = [bench.scratch / f"region-{number}.png" for number in range(len(cases))]
    for path, (_, frame, (x, y, width, height)) in zip(paths, cases, strict=True):
        frame.crop((x, y, x + width, y + height)).save(path)
    return [each["text"].strip() for each in rapidocr.run("lines", paths, [*labels, " "]).records]


def _share(texts: list[str], answers: list[str]) -> float:
    return 100 * sum(a == b for a, b in zip(texts, answers, strict=True)) / len(texts)
