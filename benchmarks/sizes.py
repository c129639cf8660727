"""Spotting at the ends of its range: tiny characters, crowded pages and huge photographs."""

from PIL import Image

from benchmarks.harness import Bench, Table, glyphparts
from benchmarks.models import model
from benchmarks.scenes import SceneSet
from glyphparts.fonts.render import read_faces, render_glyphs
from glyphparts.inputs.charsets import charset
from glyphparts.inputs.images import find_images, read_image
from glyphparts.scenes.generate import generate_scene
from glyphparts.scenes.settings import SceneSettings
from glyphparts.scenes.truth import Marks

_SEED = 977
_TINY = SceneSettings("scattered", 4368, 2912, count=200, min_size=18, max_size=26)
# Each scene's settings, and whether a photograph lies behind.
_SCENES = {
    "Characters of 16 to 24 pixels, on clutter": (_TINY, False),
    "The same, on a photograph": (_TINY, True),
    "A page of small characters": (SceneSettings("sheet", 1000, 750, 500, clutter=0), False),
    "Four times the page": (SceneSettings("sheet", 2000, 1500, 2000, clutter=0), False),
    "A photograph": (SceneSettings("scattered", 4368, 2912, 40, 80, 300), True),
    "Four times the photograph": (SceneSettings("scattered", 8736, 5824, 160, 80, 300), True),
}


def table(bench: Bench) -> Table:
    result = Table(
        "Sizes",
        "`spot` as a whole process on one core, on one generated scene in IPAGothic a row.",
        ["Scene", "Megapixels", "Characters", "Recall", "Precision", "CPU s", "Peak MB"],
    )
    labels = charset("hiragana") + charset("katakana") + charset("joyo-kanji")
    glyphs, _ = render_glyphs(read_faces(bench.font("ipag.ttf"))[0], labels, 128)
    photographs = [read_image(each) for each in find_images([bench.path("backgrounds")])]
    path = bench.scratch / "sized.jpg"
    options = ["--model", model(bench, "IPAGothic"), "--workers", 1, "--format", "jsonl"]
    for name, (settings, photographed) in _SCENES.items():
        scene = generate_scene([glyphs], settings, _SEED, photographs if photographed else ())
        Image.fromarray(scene.pixels).save(path, quality=92)
        done = glyphparts("spot", path, *options)
        scores = SceneSet(name, [path], [Marks.from_record(scene.record(""))]).score(done.records)
        size = settings.width * settings.height / 1e6, len(scene.labels)
        costs = done.cpu_seconds, round(done.peak_megabytes)
        result.add(name, *size, scores["recall"], scores["precision"], *costs)
    return result
