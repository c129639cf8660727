"""The default recogniser's arithmetic, against independent oracles."""

from dataclasses import replace
from itertools import pairwise

import cv2
import numpy as np
import pytest
from crops import draw
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from scipy.special import logsumexp

from glyphparts import load_model
from glyphparts.classification.words import Recogniser
from glyphparts.glyph import Glyph
from glyphparts.parts.cells import CELL_SHAPE, describe_crops
from glyphparts.parts.normalise import find_ink, resample
from glyphparts.synthesis.crops.samples import augment, sample_count
from glyphparts.words.calibration import fit_sharpness
from glyphparts.words.lexicon import Lexicon
from glyphparts.words.loss import loss_terms
from glyphparts.words.matching import match_words
from glyphparts.words.projection import (
    DIMENSIONS,
    PART_CELLS,
    PART_OFFSET,
    PART_STRIDE,
    PARTS,
    Projection,
)
from glyphparts.words.refinement import Plan, projection_gradients, refine
from glyphparts.words.rivals import Rivals
from glyphparts.words.settings import WordSettings

seeded = settings(derandomize=True, deadline=None, max_examples=40)


def random_lexicon(rng, classes=5, words=3, spread=0.05):
    def values(*shape):
        return rng.normal(0, spread, shape).astype(np.float32)

    return Lexicon(
        Projection.random(rng),
        np.arange(classes, dtype=np.int32),
        values(classes, DIMENSIONS * PARTS),
        values(classes, DIMENSIONS, words * PARTS),
    )


def class_distances(parts, words):
    """(N, G) by SciPy, one position at a time."""
    return sum(
        np.column_stack(
            [cdist(parts[:, :, p], own[:, p::PARTS].T, "sqeuclidean").min(axis=1) for own in words]
        )
        for p in range(PARTS)
    )


def test_class_distances_equal_scipys():
    rng = np.random.default_rng(0)
    words = random_lexicon(rng).words
    parts = rng.normal(0, 0.1, (7, DIMENSIONS, PARTS)).astype(np.float32)
    everything = np.tile(np.arange(5, dtype=np.int32), (7, 1))
    found = match_words(parts, words, everything)[0].sum(axis=2)
    np.testing.assert_allclose(found, class_distances(parts, words), rtol=1e-4)


def test_gradients_agree_with_finite_differences():
    rng = np.random.default_rng(1)
    lexicon, owners = random_lexicon(rng), np.array([0, 1, 2, 3, 4, 0], np.int32)
    cells = rng.integers(0, 120, (6, *CELL_SHAPE), np.uint8)

    def loss():
        parts = lexicon.projection(cells).astype(float)
        by_centres = -cdist(parts.reshape(6, -1), lexicon.centres, "sqeuclidean")
        terms = ((0.3, by_centres), (1.0, -class_distances(parts, lexicon.words)))
        return sum(w * (logsumexp(s, axis=1) - s[range(6), owners]).sum() for w, s in terms)

    parts, trace = lexicon.projection.traced(cells)
    terms = loss_terms(lexicon, Rivals(lexicon), parts, owners)
    by_centres, by_words = (np.zeros_like(term.words) for term in terms)
    for term, gradient in zip(terms, (by_centres, by_words), strict=True):
        term.add_by_words(0, gradient[:2])
        term.add_by_words(2, gradient[2:])
    by_projection = projection_gradients(lexicon.projection, trace, terms)
    del by_projection[len(lexicon.projection.filters)]  # the cells have no bias
    arrays = (lexicon.centres, lexicon.words, *lexicon.projection.filters)
    arrays += lexicon.projection.biases[1:]
    gradients = (by_centres.reshape(5, -1), by_words, *by_projection)
    for values, gradient in zip(arrays, gradients, strict=True):
        step = 1e-3 * gradient / np.linalg.norm(gradient)
        values += step
        above = loss()
        values -= 2 * step
        slope = (above - loss()) / 2e-3
        values += step
        assert slope == pytest.approx(np.linalg.norm(gradient), rel=0.03)


@pytest.mark.parametrize("classes", [40, 900])
def test_rivals_are_the_own_class_the_junk_and_the_nearest_centres(classes):
    rng = np.random.default_rng(5)
    lexicon = random_lexicon(rng, classes, words=1)
    lexicon.owners[:3] = -1, -2, 3  # two kinds of junk, and a class of two vocabularies
    styles = rng.normal(0, 0.1, (30, DIMENSIONS * PARTS))
    lexicon.centres[:] += 1 + rng.normal(size=(classes, 30)) @ styles
    owners = rng.integers(3, classes, 200).astype(np.int32)
    owners[0] = 3
    flat = (1 + rng.normal(size=(200, 30)) @ styles).astype(np.float32)
    listed = Rivals(lexicon)(flat.reshape(200, DIMENSIONS, PARTS), owners, 8)

    distances = cdist(flat, lexicon.centres)
    distances[(lexicon.owners == owners[:, None]) | (lexicon.owners < 0)] = 0
    assert all(len(set(row)) == 12 for row in listed)
    for row, nearest in zip(listed, np.argsort(distances, axis=1)[:, :8], strict=True):
        assert set(nearest) <= set(row)


def test_a_part_sees_only_its_own_window():
    rng = np.random.default_rng(2)
    projection = Projection.random(rng)
    cells = rng.integers(0, 120, (1, *CELL_SHAPE), np.uint8).repeat(2, axis=0)
    cells[1, 2, 9] += 100
    before, after = projection(cells)
    starts = PART_OFFSET + PART_STRIDE * np.arange(4)
    rows, columns = ((starts <= at) & (at < starts + PART_CELLS) for at in (2, 9))
    changed = np.abs(after - before).max(axis=0) > 1e-5
    np.testing.assert_array_equal(changed, np.outer(rows, columns).ravel())


def test_refinement_finds_a_planted_difference_and_leaves_fixed_words_alone():
    rng = np.random.default_rng(3)
    start, owners = random_lexicon(rng, classes=3), rng.integers(3, size=900).astype(np.int32)
    parts = rng.normal(0, 0.1, (900, DIMENSIONS, PARTS)).astype(np.float32)
    parts[np.arange(900), owners, 0] += 1
    refined = refine(start, parts, owners, np.arange(800), Plan(passes=20, fixed=1), seed=0)

    def rate(lexicon):
        return (class_distances(parts[800:], lexicon.words).argmin(axis=1) == owners[800:]).mean()

    assert rate(start) < 0.6
    assert rate(refined) > 0.95
    np.testing.assert_array_equal(refined.words[0], start.words[0])


def test_calibration_recovers_a_planted_temperature():
    rng = np.random.default_rng(4)
    lexicon = random_lexicon(rng, spread=0.3)
    parts = rng.normal(0, 0.3, (4000, DIMENSIONS, PARTS)).astype(np.float32)
    scores = -0.4 * class_distances(parts, lexicon.words)
    owners = (scores + rng.gumbel(size=scores.shape)).argmax(axis=1).astype(np.int32)
    assert fit_sharpness(lexicon, parts, owners) == pytest.approx(0.4, abs=0.04)


def test_the_shortlist_holds_the_class_that_a_full_search_finds(serif_font):
    model = load_model()
    recogniser = Recogniser(model, np.ones(len(model.classes), bool))
    lexicon = recogniser.lexicon
    parts = lexicon.projection(describe_crops([draw(serif_font, c.label) for c in model.classes]))
    distances = np.where(lexicon.owners >= 0, class_distances(parts, lexicon.words), np.inf)
    assert (recogniser.shortlist(parts) == distances.argmin(axis=1)[:, None]).any(axis=1).all()


@seeded
@given(st.integers(1, 12), st.integers(1, 12), st.integers(1, 5))
def test_resampling_equals_opencvs_area_average(width, height, factor):
    image = np.random.default_rng(0).random((height * factor, width * factor), np.float32)
    box = (0.0, 0.0, float(width * factor), float(height * factor))
    expected = cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA)
    np.testing.assert_allclose(resample(image, box, 0.0, width, height), expected, atol=1e-5)


@seeded
@given(st.lists(st.integers(6, 300), min_size=4, max_size=4), st.sampled_from([-80, 80]))
def test_a_planted_box_is_found_in_any_margins(margins, contrast):
    left, top, right, bottom = margins
    ink = np.pad(np.full((50, 30), contrast), ((top, bottom), (left, right)))
    grey = (120 + ink + np.random.default_rng(0).normal(0, 3, ink.shape)).astype(np.float32)
    np.testing.assert_allclose(find_ink(grey)[0], (left, top, 30, 50), atol=4)


@seeded
@given(st.integers(1, 200), st.integers(1, 200), st.integers(0, 255), st.sampled_from([0, 5, 900]))
def test_any_glyph_gives_the_same_samples_from_the_same_seed(width, height, level, em):
    glyphs = [Glyph("x", np.full((height, width), level, np.uint8), em=em, top=0.7)] * 2
    first, second = (augment(glyphs, 20, seed=5)[0] for _ in range(2))
    assert len(first) == sample_count(2, 20)
    np.testing.assert_array_equal(first, second)
    assert not np.array_equal(first, augment(glyphs, 20, seed=6)[0])


def test_more_fonts_never_need_a_sample_shard_that_fewer_did_not():
    plans = [WordSettings().rounds(glyphs) for glyphs in (1, 62, 600, 5000, 50_000, 10**6)]
    assert all(more == fewer[: len(more)] for fewer, more in pairwise(plans))
    assert sum(plans[0]) > sum(plans[-1])
    assert sum(replace(WordSettings(), copies=20).rounds(62)) == 32
