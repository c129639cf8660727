"""SURF's speed on the arbitrary-fonts paper's images, and the trial that chose its settings."""

from dataclasses import replace
from string import ascii_letters

from benchmarks.harness import Bench
from benchmarks.models import listed_faces
from benchmarks.paper import PAPER_METHODS, PRESET, paper_config
from benchmarks.processes import cpu_clock
from benchmarks.runs import LEAST_WORDS
from benchmarks.table import Table
from glyphparts.config import load_config
from glyphparts.fonts.render import read_faces, render_glyphs
from glyphparts.parts.surf import Surf
from glyphparts.runtime.workers import use_workers
from glyphparts.stages.evaluate import Trial, evaluate_trials
from glyphparts.stages.model import build_model
from glyphparts.stages.runner import Runner
from glyphparts.stages.split import build_dataset
from glyphparts.storage.workspace import Workspace

_EVERY = 3  # one letter from every so many faces

_TRAIN_PER_CLASS = 100
_KEYPOINTS = 40
_VALIDATION_SHARDS = 5
_FAST, _BAG = ["single-voting", "class-distance"], ["bag-in-class"]
# Each variant's extractor, its words for bag-of-features, and the methods that it is tried with.
_VARIANTS = {
    "Scale 10": (Surf(scale=10), 8, _FAST),
    "Scale 14": (Surf(scale=14), 8, _FAST),
    "Scale 18": (Surf(scale=18), 8, _FAST + _BAG),
    "Scale 22": (Surf(scale=22), 8, _FAST),
    "18, with 128 values": (Surf(scale=18, length=128), 8, _FAST),
    "18, with 4 words": (Surf(scale=18), 4, _BAG),
    "18, with 16 words": (Surf(scale=18), 16, _BAG),
}


def speed_table(bench: Bench) -> Table:
    frame = load_config(PRESET).describer.frame
    images = [
        frame(glyph.ink)
        for number, path in enumerate(listed_faces(bench)[::_EVERY])
        for glyph in render_glyphs(read_faces(path)[0], [ascii_letters[number % 52]], frame.size)[0]
    ]
    result = Table(
        f"Detection and description of {len(images)} glyphs of 440 x 440 pixels, on one core.",
        ["Settings", "Keypoints an image", "CPU ms an image"],
    )
    variants = {
        "the `paper` preset": Surf(),
        "128 values, oriented, detected scale": Surf(length=128, upright=False, scale=0),
    }
    for name, surf in variants.items():
        surf(images[0])  # loads the kernels
        with cpu_clock() as seconds:
            keypoints = sum(len(surf(image)) for image in images)
        result.add(name, keypoints // len(images), 1000 * seconds[0] / len(images))
    return result


def scale_table(bench: Bench) -> Table:
    config = paper_config(bench).updated(train_per_class=_TRAIN_PER_CLASS, words=LEAST_WORDS)
    runner = Runner(Workspace.at(bench.new_folder()))
    with use_workers(None):
        dataset = build_dataset(runner, config)
        validation = replace(
            dataset.validation,
            shards=dataset.validation.shards[:_VALIDATION_SHARDS],
            queries=tuple(q for q in dataset.validation.queries if q.shard < _VALIDATION_SHARDS),
        )
        table = Table(
            f"Case-folded per cent on {len(validation.queries):,} glyphs of validation families, "
            f"after a reduced training: {dataset.train.labels.total():,} glyphs of at most "
            f"{_KEYPOINTS} keypoints. SURF has 64 values and a class 8 words, unless noted.",
            ["Settings", *PAPER_METHODS.values()],
        )
        for name, (surf, words, methods) in _VARIANTS.items():
            variant = config.updated(surf=replace(surf, max_keypoints=_KEYPOINTS), bag_words=words)
            model = build_model(runner, dataset.train, variant)
            trials = [Trial(name, model, method, validation) for method in methods]
            rates = {each.method: float(each.rate) for each in evaluate_trials(runner, trials)}
            table.add(name, *map(rates.get, PAPER_METHODS))
    return table
