"""CTC, refinement and decoding, against brute force and planted answers."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import approx_fprime
from scipy.special import softmax

from glyphparts.glyph import CharacterClass
from glyphparts.lines import strip
from glyphparts.lines.alignment import BLANK, FREE, step_targets
from glyphparts.lines.ctc import add_posteriors, log_probability
from glyphparts.lines.decoding import Decoder
from glyphparts.lines.direction import logical_order
from glyphparts.lines.framing import Frame
from glyphparts.lines.looks import Look, amended, choose
from glyphparts.lines.refinement import ctc_gradient, refine
from glyphparts.lines.samples import Sample
from glyphparts.lines.words import LineWords


def paths_of(probabilities, labels):
    """Every path that spells the labels, with its probability."""
    steps, classes = probabilities.shape
    for path in itertools.product(range(classes), repeat=steps):
        if [each for each, _ in itertools.groupby(path) if each] == list(labels):
            yield path, probabilities[np.arange(steps), path].astype(float).prod()


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.integers(1, 6), st.lists(st.integers(1, 2), max_size=4), st.integers(0, 99))
def test_ctc_sums_over_every_path(steps, labels, seed):
    probabilities = np.random.default_rng(seed).dirichlet(np.ones(3), steps).astype(np.float32)
    labels = np.array(labels, np.int32)
    paths = list(paths_of(probabilities, labels))
    total = sum(share for _, share in paths)
    assert math.exp(log_probability(probabilities, labels)) == pytest.approx(total, abs=1e-9)

    expected, found = np.zeros((steps, 3)), np.zeros((steps, 3), np.float32)
    for path, share in paths:
        expected[np.arange(steps), path] += share / total
    assert add_posteriors(probabilities, labels, found) == bool(paths)
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_the_gradient_is_that_of_the_loss():
    rng = np.random.default_rng(0)
    columns, labels = np.array([0, 0, 1, 2, 2], np.int32), np.array([2, 1], np.int32)
    parts, values = rng.normal(size=(4, 3)), rng.normal(size=(5, 4))

    def loss(flat):
        by_word = softmax(np.c_[parts, np.ones(4)] @ flat.reshape(5, 4).T, axis=1)
        by_class = by_word @ np.eye(3)[columns]
        return -math.log(sum(share for _, share in paths_of(by_class, labels)))

    found = ctc_gradient(values.astype(np.float32), columns, [(parts, labels)])
    np.testing.assert_allclose(found.ravel(), approx_fprime(values.ravel(), loss), atol=1e-4)


def decode(steps, classes=(), allows=lambda label: True):
    """Each step is a label's part, or lies between those of several labels."""
    labels = sorted({"", " ", *"".join(steps)})
    parts = np.array([[label in set(step or [""]) for label in labels] for step in steps], "f")
    decoded = Decoder(LineWords.of(labels, 15 * np.eye(len(labels))), classes, allows)(parts)
    return "".join(each.label for each in decoded.characters), decoded.probability(decoded)


@pytest.mark.parametrize(
    ("steps", "text"),
    [
        (["", "a", "a", "", "a", "b"], "aab"),
        ([" ", "a", " ", "", " ", "b", " "], "a b"),
        (["", ""], ""),
        (["1", "0O", "5"], "105"),
        (["B", "0O", "X"], "BOX"),
        (["m", "i", "Il1", "k"], "milk"),
        (["д", "oо", "м", " ", "d", "oо", "g"], "дом dog"),
    ],
)
def test_a_planted_text_is_decoded(steps, text):
    assert decode(steps)[0] == text


def test_confidence_is_that_of_the_whole_text():
    assert decode([" ", "a", "", "b", " ", "", " ", "c"])[1] > 0.999
    assert decode(["ab", "", "cd"])[1] == pytest.approx(0.25, abs=0.01)


def test_twins_are_one_class_whose_label_follows_its_neighbours():
    twins = [CharacterClass("o", "", ("о",))]
    text, confidence = decode(["д", "o", "м", " ", "d", "о", "g"], twins)
    assert (text, confidence > 0.99) == ("дом dog", True)


def test_ink_of_a_character_that_is_not_allowed_is_marked_and_a_look_alike_is_not():
    assert decode(["1", "U", "0O"], allows=str.isdigit)[0] == "1\ufffd0"


def test_refinement_parts_two_classes_and_leaves_fixed_words_alone():
    rng = np.random.default_rng(0)
    centres = {"": [1, 0, 0], " ": [-1, 0, 0], "a": [0, 1, 0.3], "b": [0, 1, -0.3]}

    def sample(text):
        parts = [centres[step] for label in text for step in (label, "")]
        return Sample(text, np.float16(parts + rng.normal(0, 0.03, (len(parts), 3))), None)

    def errors(words):
        decoder = Decoder(words, (), lambda label: True)
        read = ([each.label for each in decoder(np.float32(s.parts)).characters] for s in samples)
        return sum(text != each.labels for text, each in zip(read, samples, strict=True))

    samples = [sample(rng.choice(["a", "b"], 4).tolist()) for _ in range(240)]
    first = LineWords.of(list(centres), np.array([[9, 0, 0], [-9, 0, 0], [0, 9, 0], [0, 8, 0]]))
    refined = refine(first, 2, samples, 5, 0, map, lambda steps: None)
    assert errors(first) > 200
    assert errors(refined) == 0
    np.testing.assert_array_equal(refined.vectors[:2], first.vectors[:2])


def test_each_character_is_placed_at_its_middle_unless_it_shares_its_span():
    spans = np.array([[0, 3], [3.5, 7.5], [3.5, 7.5], [9, 12]], np.float32)
    targets = step_targets(np.array([5, 6, 7, 8]), spans, 12)
    assert targets.tolist() == [
        BLANK,
        5,
        BLANK,
        BLANK,
        BLANK,
        FREE,
        BLANK,
        BLANK,
        BLANK,
        BLANK,
        8,
        0,
    ]


@pytest.mark.parametrize(
    ("seen", "written"),
    [
        ("12.5 CBA", "ABC 12.5"),
        ("ED 50% CBA", "ABC 50% DE"),
        ("FED new, york CBA", "ABC new, york DEF"),
        ("they said BA DC to me", "they said CD AB to me"),
        ("plain 12", "plain 12"),
    ],
)
def test_right_to_left_text_is_turned_round_but_not_its_numbers(seen, written):
    seen, written = (x.translate(str.maketrans("ABCDEF", "אבגדהו")) for x in (seen, written))
    assert "".join(seen[i] for i in logical_order(seen)) == written


def band_of(count, middles, width):
    """Characters `width` steps wide, at some places in steps."""
    band = np.zeros((count, strip.BAND_VALUES), np.float32)
    offsets = np.subtract.outer(middles, np.arange(count) + 0.5)
    band[:, strip.OFFSET] = offsets[np.abs(offsets).argmin(axis=0), np.arange(count)]
    band[:, strip.OFFSET] *= strip.STEP / strip.HEIGHT
    band[:, strip.INSIDE], band[:, strip.LOG_WIDTH] = 5, math.log(width * strip.STEP / strip.HEIGHT)
    return band


PLANTED = Decoder(LineWords.of(["", " ", *"abcd"], np.eye(6)), (), lambda label: True)


def look_at(*steps, band=None):
    """Each step has a label, or the probabilities of several."""
    shares = [each if isinstance(each, dict) else {each: 1} for each in steps]
    parts = np.log([[each.get(x, 1e-6) for x in ["", " ", *"abcd"]] for each in shares], dtype="f")
    decoded = PLANTED(parts, band)
    frame = Frame.of_box(0, 0, 9, 9)._replace(width=len(steps) * strip.STEP)
    return Look(frame, None, band, None, decoded, "".join(x.label for x in decoded.characters))


def test_a_faint_character_is_read_only_where_the_band_has_a_middle():
    steps = "", "a", "", "", {"": 0.75, "b": 0.25}, "", "", "c", ""
    assert look_at(*steps, band=band_of(9, [1.6, 4.6, 7.6], 3)).text == "abc"
    assert look_at(*steps, band=band_of(9, [1.6, 7.6], 3)).text == "ac"


def test_two_readings_of_one_wide_character_are_one_doubtful_character():
    steps = "", "", "a", {"b": 0.9, "a": 0.1}, "", ""
    assert look_at(*steps, band=band_of(6, [2.6, 3.6], 1)).text == "ab"
    (found,) = look_at(*steps, band=band_of(6, [3.1], 5)).decoded.characters
    assert (found.label, found.rivals[0][0]) == ("a", "b")
    assert found.confidence == pytest.approx(0.55, abs=0.01)


def test_looks_that_each_have_a_mistake_agree_on_the_right_text():
    def mistaken(place, label):
        steps = [step for each in "abcd" for step in (each, "")]
        steps[2 * place] = {label: 0.7, steps[2 * place]: 0.3}
        return look_at(*steps)

    looks = [mistaken(0, "d"), mistaken(1, ""), mistaken(3, "a")]
    assert [each.text for each in looks] == ["dbcd", "acd", "abca"]
    verdict = amended(first := choose(looks), looks)
    assert [(x.label, x.step) for x in verdict.characters] == list(
        zip("abcd", (0, 2, 4, 6), strict=True)
    )
    assert verdict.evidence > first.evidence


def test_what_is_learned_of_an_accent_serves_a_letter_that_was_not_seen_with_it():
    rng = np.random.default_rng(0)
    shapes = dict(zip("aáeéoó", np.eye(5)[[1, 1, 2, 2, 3, 3]], strict=True)) | {"": np.eye(5)[0]}
    first = LineWords.of(list(shapes), 9 * np.array(list(shapes.values())))
    shapes |= {each: shapes[each] + 0.5 * np.eye(5)[4] for each in "áéó"}

    def sample(text):
        parts = [shapes[step] for label in text for step in (label, "")]
        return Sample(text, np.float16(parts + rng.normal(0, 0.03, (len(parts), 5))), None)

    samples = [sample(rng.choice(list("aáeé"), 4).tolist()) for _ in range(240)]
    words = refine(first, 0, samples, 5, 0, map, lambda steps: None)
    plain, accented = words.scores(np.float32([shapes["o"], shapes["ó"]]))
    assert accented[5] > accented[4] + 1
    assert plain[4] > plain[5]
