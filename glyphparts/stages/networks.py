"""Which line network and which detector a model is taught on."""

from contextlib import nullcontext
from dataclasses import dataclass

import numpy as np

from glyphparts.lines import network, words
from glyphparts.lines.words import LineWords
from glyphparts.ppocr.files import find_files
from glyphparts.ppocr.network import PaddleNetwork
from glyphparts.spotting import text_maps
from glyphparts.stages.runner import Runner
from glyphparts.stages.stage import stage
from glyphparts.storage.formats import ARRAYS
from glyphparts.storage.model_file import Model, Section, read_model
from glyphparts.storage.shards import InputFile, Shard


@dataclass(frozen=True, slots=True)
class Networks:
    lines: Shard[Section]
    detector: Shard[Section]


def choose_networks(runner: Runner, name: str | None, base: Shard[Model] | None) -> Networks:
    """A base's words are of use only on the network that they were taught on."""
    kept = base.read().sections if base else {}
    if name in (None, network.OWN) or network.SECTION in kept:
        own = base if network.SECTION in kept else None
        return Networks(runner.run_one(line_network(own)), runner.run_one(detector(own)))
    assert name
    recogniser, finder, listing = (
        runner.share(each) if each else None for each in find_files(name)
    )
    assert recogniser
    return Networks(
        runner.run_one(paddle_network(recogniser, listing)),
        runner.run_one(paddle_detector(finder) if finder else detector(None)),
    )


@stage("line-network", format=ARRAYS)
def line_network(base: Shard[Model] | None) -> Section:
    model = base.read() if base else read_model(network.PACKAGED_NETWORK)
    return dict(model.sections[network.SECTION])


@stage("detector", format=ARRAYS)
def detector(base: Shard[Model] | None) -> Section:
    kept = base.read().sections.get(text_maps.SECTION) if base else None
    return dict(kept or read_model(text_maps.PACKAGED_DETECTOR).sections[text_maps.SECTION])


@stage("line-network", format=ARRAYS)
def paddle_network(recogniser: InputFile, listing: InputFile | None) -> Section:
    from glyphparts.ppocr.importing import import_recogniser  # slow to import

    with recogniser.reading() as graph, listing.reading() if listing else nullcontext() as listed:
        return {**line_network.function(None), **import_recogniser(graph, listed)}


@stage("detector", format=ARRAYS)
def paddle_detector(file: InputFile) -> Section:
    with file.reading() as path:
        return {**detector.function(None), text_maps.PADDLE: np.fromfile(path, np.uint8)}


def pretrained_words(section: Section) -> LineWords:
    """None of them, if a base model brought an earlier release's network."""
    opened = network.open_network(section)
    if isinstance(opened, PaddleNetwork):
        return opened.words()
    packaged = read_model(network.PACKAGED_NETWORK).sections
    if np.array_equal(packaged[network.SECTION]["graph"], section["graph"]):
        return LineWords.from_arrays(packaged[words.SECTION])
    return LineWords.of([], np.zeros((0, opened.dimensions), np.float32))
