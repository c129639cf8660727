"""Write rendered glyphs or generated scenes as a data set for other programs."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cv2
import numpy as np

from glyphparts.config import Config, load_config
from glyphparts.errors import UsageError
from glyphparts.exports.datasets import Example, write_class_folders, write_coco_folder
from glyphparts.runtime.workers import use_workers
from glyphparts.stages.dataset import GlyphSet, gather_glyphs
from glyphparts.stages.pictures import read_pictures
from glyphparts.stages.queries import QuerySet, glyph_queries
from glyphparts.stages.runner import Runner
from glyphparts.stages.scenes import generate_scenes, scene_pixels
from glyphparts.stages.split import build_dataset
from glyphparts.storage.workspace import Workspace
from glyphparts.synthesis.scenes.truth import Marks


def export(
    config: str | Path | Config | None = None,
    *,
    out: str | Path,
    format: str = "folders",
    scenes: int = 0,
    workers: int | None = None,
    **settings: Any,
) -> dict[Path, int]:
    """Export a configuration's glyphs, or that many scenes of each kind in its `scenes` table.

    Keywords such as `fonts` override the configuration. Without one, nothing is split off for
    testing unless `split="family"`. Returns the number of images in each folder written.
    """
    if format not in ("folders", "coco") or scenes < 0:
        raise UsageError("--format is folders or coco, and --scenes cannot be negative")
    folder = Path(out)
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(f"{folder} is in the way; export into a new or an empty folder")
    chosen = (load_config(config) if config else Config(split="none")).updated(**settings)
    if not (chosen.fonts or chosen.images):
        raise UsageError("nothing to export; name a preset, a configuration or --fonts")
    written = {}
    with TemporaryDirectory(prefix="glyphparts-") as scratch, use_workers(workers):
        labels, sides = _sides(Runner(Workspace.at(scratch), temporary=True), chosen, scenes)
        for side, examples in sides.items():
            if format == "coco":
                written[folder / side] = write_coco_folder(examples, labels, folder / side)
            else:
                written[folder / side] = write_class_folders(examples, folder / side)
    return written


def _sides(
    runner: Runner, config: Config, scenes: int
) -> tuple[list[str], dict[str, Iterator[Example]]]:
    """Every label, and the examples of each side of the split."""
    glyphs: dict[str, GlyphSet] = {}
    pictures: dict[str, QuerySet] = {}
    if config.split == "none":
        glyphs[""] = gather_glyphs(runner, config)
    else:
        dataset = build_dataset(runner, config)
        glyphs = {"train": dataset.train, "test": dataset.held_out}
        pictures["test"] = dataset.test
        if dataset.validation is not dataset.test:
            pictures["validation"] = dataset.validation
    shards = (shard for each in pictures.values() for shard in each.shards)
    labels = {label for shard in shards for label in shard.read()["label"].to_pylist()}
    labels.update(*(each.labels for each in glyphs.values()))
    if scenes:
        return sorted(labels), {
            side: _scenes(runner, each, config, scenes, seed=2 * config.seed + number)
            for number, (side, each) in enumerate(glyphs.items())
        }
    side, taught = next(iter(glyphs.items()))
    pictures = {side: glyph_queries(runner, side, taught.members), **pictures}
    return sorted(labels), {side: _glyphs(each) for side, each in pictures.items()}


def _glyphs(queries: QuerySet) -> Iterator[Example]:
    pictures = (picture for shard in queries.shards for picture in read_pictures(shard))
    for query, (label, pixels) in zip(queries.queries, pictures, strict=True):
        if pixels is not None:
            # A drawn glyph lies on white paper. A labelled image is taken whole.
            ink = (pixels.reshape(*pixels.shape[:2], -1) < 255).any(axis=2)
            x, y, width, height = cv2.boundingRect(np.asarray(ink, np.uint8))
            quad = np.array([[[0, 0], [1, 0], [1, 1], [0, 1]]]) * (width, height) + (x, y)
            marks = Marks([label], quad.astype(np.float32), np.ones(1, np.float32))
            yield Example(pixels, marks, query.source, is_scene=False)


def _scenes(
    runner: Runner, glyphs: GlyphSet, config: Config, count: int, seed: int
) -> Iterator[Example]:
    for each in generate_scenes(runner, glyphs, replace(config.scenes, count=count), seed):
        for scene in each.scenes:
            yield Example(scene_pixels(scene.picture), scene.truth, scene.name, is_scene=True)
