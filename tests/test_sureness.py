"""Unknown ink, refusals, patterns and word lists."""

import re
import subprocess

import numpy as np
import pandas as pd
import pytest
from flow_helpers import COMMAND
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy.special import expit
from test_read import line

import glyphparts
from glyphparts.errors import UsageError
from glyphparts.lines.calibration import Calibration
from glyphparts.lines.grammar import Grammar, WordList
from glyphparts.lines.patterns import Pattern
from glyphparts.reports.line_scores import outcomes_at, suggest_threshold

PATTERNS = st.recursive(
    st.sampled_from(["a", "b", "1", r"\d", "[ab]", "[^a]", ".", r"\.", "&"]),
    lambda inner: st.one_of(
        st.builds("{}{}".format, inner, inner),
        st.builds("({}|{})".format, inner, inner),
        st.builds("(?:{}){}".format, inner, st.sampled_from(["*", "+", "?", "{2}", "{0,2}", "+?"])),
    ),
    max_leaves=6,
)


def page(font, *texts):
    image = Image.new("RGB", (420, 60 * len(texts) + 20), "white")
    for row, text in enumerate(texts):
        image.paste(line(font, text), (20, 20 + 60 * row))
    return image


@settings(max_examples=150, deadline=None, derandomize=True)
@given(PATTERNS, st.lists(st.text("ab1.&", max_size=4), min_size=10, max_size=10))
def test_a_pattern_allows_what_pythons_own_does(pattern, texts):
    allows = Grammar(Pattern(pattern), None).allows
    assert list(map(allows, texts)) == [bool(re.fullmatch(pattern, each)) for each in texts]


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        ("(a", "not a regular"),
        (r"(a)\1", "back-ref"),
        ("a(?=b)", "look-around"),
        ("(a{99}){99}", "too large"),
        ("Ж+", "not taught"),
    ],
)
def test_a_pattern_that_cannot_be_taken_is_refused_in_one_line(pattern, cause):
    with pytest.raises(UsageError, match=cause) as refusal:
        glyphparts.LineReader(pattern=pattern)
    assert "\n" not in str(refusal.value)


def test_a_word_list_allows_its_entries_in_a_row_and_in_other_cases():
    allows = Grammar(None, WordList(["exit", "New York"])).allows
    assert all(map(allows, ["exit", "EXIT", "Exit New York"]))
    assert not any(map(allows, ["exi", "exits", "New", "exit "]))


def test_a_pattern_guides_look_alikes_but_forces_nothing(serif_font):
    reader = glyphparts.LineReader(pattern=r"\d+\.\d\d")
    assert reader(line(serif_font, "1O4.5O")).text == "104.50"
    for text in ("Hello", "104.5", "-104.50", "104.509"):
        refused = reader(line(serif_font, text))
        assert (refused.text, refused.guess, refused.characters) == (None, text, ())


def test_a_word_list_may_be_a_file_as_windows_saves_it(serif_font, tmp_path):
    (words := tmp_path / "words.txt").write_bytes("\ufeffcafe\u0301 \r\n\r\nOslo\r\n".encode())
    reader = glyphparts.LineReader(word_list=words)
    assert [reader(line(serif_font, x)).text for x in ("café", "0slo", "Paris")] == [
        "café",
        "Oslo",
        None,
    ]


def test_spot_and_regions_keep_the_stretches_that_match(sans_font):
    image = page(sans_font, "Total 59.90 EUR", "Thank you")
    found = glyphparts.spot(image, pattern=r"\d+\.\d+")
    assert (found.text, found.record()["confidence"]) == ("59.90", found.lines[0].confidence)
    regions = [(10, 10, 400, 55), (10, 70, 400, 55)]
    assert glyphparts.spot(image, pattern=r"\d+\.\d+", regions=regions).text == "59.90\n"


def test_a_large_match_comes_before_small_print(sans_font):
    image = Image.new("RGB", (420, 200), "white")
    image.paste(line(sans_font, "1200", 18), (20, 10))
    image.paste(line(sans_font, "5372", 90), (60, 70))
    assert glyphparts.spot(image, pattern=r"\d+").text == "5372\n1200"


def test_a_template_puts_no_letter_into_a_pattern_of_digits(sans_font, quick, tmp_path):
    model = glyphparts.teach(sans_font, chars="0123456789OlB", config=quick, out=tmp_path / "m")
    found = glyphparts.spot(page(sans_font, "41O75", "2l834", "5927"), model, pattern=r"\d+")
    assert "5927" in found.text
    assert re.fullmatch(r"[\d\n]+", found.text)


@pytest.mark.parametrize("text", ["-1250", "€45", "12U4"])
def test_ink_that_was_not_taught_is_marked_and_doubted(digits_model, sans_font, text):
    for read in (glyphparts.read, glyphparts.spot):
        result = read(line(sans_font, text, margin=14), digits_model)
        assert result.text == re.sub(r"\D", "\ufffd", text)
        assert result.confidence < 0.5


def test_a_crop_of_an_untaught_character_is_doubted(digits_model, sans_font):
    crops = [line(sans_font, each) for each in "UEHЖ0378"]
    sure = [
        each.label for each in glyphparts.classify(crops, digits_model) if each.confidence > 0.9
    ]
    assert sure == list("0378")


def test_the_least_confidence_refuses_whole_lines_and_regions(digits_model, sans_font):
    image = page(sans_font, "2748", "56U3")
    record = glyphparts.spot(image, digits_model, min_confidence=0.5).record()
    assert (record["text"], record["guess"]) == ("2748", "56\ufffd3")
    record = glyphparts.spot(
        image, digits_model, min_confidence=0.5, regions=(10, 10, 400, 120)
    ).record()
    assert (record["text"], record["regions"][0]["text"], record["characters"]) == (None, None, [])


def test_the_exit_status_can_say_that_nothing_was_found(sans_font, tmp_path):
    page(sans_font, "Way out").save(image := tmp_path / "a.png")
    command = [*COMMAND, "spot", image, "--must-find", "--find"]
    assert [subprocess.run([*command, x], check=False).returncode for x in ("out", "exit")] == [
        0,
        3,
    ]


def test_calibration_finds_a_planted_curve():
    rng = np.random.default_rng(0)
    evidence = rng.normal(2, 5, 20_000)
    right = rng.random(len(evidence)) < expit(0.3 * evidence - 1)
    assert Calibration().fitted(evidence, right) == pytest.approx((0.3, -1), abs=0.06)


def test_the_suggested_threshold_is_the_lowest_that_keeps_to_an_error_rate():
    confidence = np.repeat([0.2, 0.6, 0.9], [10, 10, 20])
    table = pd.DataFrame({"answer": "a", "confidence": confidence, "exact": np.arange(40) >= 12})
    assert [suggest_threshold(table, x) for x in (0.5, 0.1, 0.05, 0.01)] == [0, 0.21, 0.61, None]
    assert outcomes_at(table, 0.5) == {"threshold": 0.5, "right": 70, "wrong": 5, "refused": 25}
