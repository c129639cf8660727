"""The papers' crop methods against their definitions, worked by brute force."""

import numpy as np
import pytest
from font_builders import MATPLOTLIB_FONTS
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from glyphparts.classification import CROP_METHODS
from glyphparts.classification.references import SECTION, References
from glyphparts.classification.transport import scale_histograms
from glyphparts.config import Config, load_config
from glyphparts.errors import ModelError, UsageError
from glyphparts.fonts.render import read_faces, render_glyphs
from glyphparts.stages.dataset import gather_glyphs
from glyphparts.stages.parts import extract_parts, read_parts
from glyphparts.stages.references import build_reference_sections
from glyphparts.stages.runner import Runner
from glyphparts.storage.model_file import Model
from glyphparts.storage.workspace import Workspace
from glyphparts.synthesis.distortions import on_paper

LABELS = "ABCEGHKRSX"
METHODS = ["single-voting", "weighted-voting", "class-distance", "bag-in-class"]
FONTS = ["DejaVuSans.ttf", "DejaVuSerif.ttf", "STIXGeneral.ttf"]
EVERY_CLASS = np.ones(len(LABELS), bool)


def pictures(font):
    glyphs, _ = render_glyphs(read_faces(MATPLOTLIB_FONTS / font)[0], list(LABELS), 64)
    return [on_paper(glyph.ink) for glyph in glyphs]


@pytest.fixture(scope="module", params=["dense", "sift", "surf"])
def taught(request, tmp_path_factory):
    """A model, and each taught glyph's class and descriptors as the part shards hold them."""
    fonts = [str(MATPLOTLIB_FONTS / name) for name in FONTS]
    config = Config(fonts=fonts, chars=LABELS, extractor=request.param, bag_words=3)
    runner = Runner(Workspace.at(tmp_path_factory.mktemp("workspace")))
    glyphs = gather_glyphs(runner, config).shards
    class_of = {label: index for index, label in enumerate(LABELS)}
    section = build_reference_sections(runner, glyphs, class_of, config)[SECTION].read()
    shards = runner.run([extract_parts(shard, config.describer) for shard in glyphs])
    parts = [(class_of[label], each.descriptors) for s in shards for label, each in read_parts(s)]
    return Model((), {SECTION: section}), parts


def by_definition(method, query, references, glyphs):
    classes = np.concatenate([[index] * len(parts) for index, parts in glyphs])
    distances = cdist(query, np.concatenate([parts for _, parts in glyphs]))
    nearest = distances.argmin(axis=1)
    if method == "single-voting":
        return np.bincount(classes[nearest]).argmax()
    if method == "weighted-voting":
        weights = np.concatenate([[1 / len(parts)] * len(parts) for _, parts in glyphs])
        return np.bincount(classes[nearest], weights[nearest]).argmax()
    if method == "class-distance":
        return np.argmin([distances[:, classes == c].min(axis=1).sum() for c in np.unique(classes)])
    return np.argmin([bag_distance(query, references, c) for c in np.unique(classes)])


def bag_distance(query, references, class_index):
    words = [references.index.read(lists)[1] for lists in references.words_of(class_index)]
    costs = np.column_stack([cdist(query, word).min(axis=1) for word in words])
    histograms = scale_histograms(references.histograms_of(class_index), len(query))
    slots = [np.repeat(costs, histogram, axis=1) for histogram in histograms]
    return min(each[linear_sum_assignment(each)].sum() for each in slots)


@pytest.mark.parametrize("method", METHODS)
def test_an_unseen_font_is_read_as_the_definition_says(taught, method):
    model, glyphs = taught
    references, images = References(model.sections[SECTION]), pictures("cmss10.ttf")
    queries = [references.describe(image).descriptors for image in images]

    ranking = CROP_METHODS[method](model, EVERY_CLASS).rank(images, 3)

    expected = [by_definition(method, query, references, glyphs) for query in queries]
    assert ranking.classes[:, 0].tolist() == expected
    assert (np.diff(ranking.confidence) <= 0).all() and (ranking.confidence.sum(1) < 1.001).all()


@pytest.mark.parametrize("method", METHODS)
def test_polarity_margin_blanks_and_allowed_classes(taught, method):
    model, _ = taught
    inverse = [np.pad(255 - image, 40) for image in pictures("DejaVuSerif.ttf")]
    blank = np.full((20, 30, 3), 90, np.uint8)

    found = CROP_METHODS[method](model, EVERY_CLASS).rank([blank, *inverse], 20).classes
    limited = CROP_METHODS[method](model, np.arange(len(LABELS)) == 4).rank(inverse[:2], 2).classes

    assert (found[0] == -1).all() and (found[:, len(LABELS) :] == -1).all()
    assert found[1:, 0].tolist() == list(range(len(LABELS)))
    assert limited.tolist() == [[4, -1], [4, -1]]


def test_histograms_count_each_glyphs_parts_in_each_word(taught):
    references = References(taught[0].sections[SECTION])
    histograms = references.histograms_of(2)

    assert histograms.sum(axis=1).tolist() == [len(p) for index, p in taught[1] if index == 2]
    sizes = [len(references.index.read(lists)[0]) for lists in references.words_of(2)]
    assert histograms.sum(axis=0).tolist() == sizes
    assert references.section["recall"].min() > 0.9


def test_a_model_without_references_names_the_option():
    with pytest.raises(ModelError, match="--method bag-in-class"):
        CROP_METHODS["bag-in-class"](Model((), {}), EVERY_CLASS)


def test_an_extractor_that_finds_nothing_is_a_usage_error(sans_font, tmp_path):
    config = Config(fonts=str(sans_font), chars="A", extractor="surf", surf={"threshold": 9})
    runner = Runner(Workspace.at(tmp_path))

    with pytest.raises(UsageError, match="surf finds no keypoint"):
        build_reference_sections(runner, gather_glyphs(runner, config).shards, {"A": 0}, config)


def test_surf_is_used_only_where_it_is_named():
    assert load_config("paper").describer.frame(np.ones((9, 5), np.uint8)).shape == (440, 440)
    assert load_config("paper").extractor == "surf"
    assert "surf" not in {load_config(name).extractor for name in (None, "japanese")}
