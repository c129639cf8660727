"""Teaching and classifying, as users call them."""

import json
import shutil
import string
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from crops import degrade, draw
from font_builders import ICONS, build_font, pixel_shapes
from fontTools.ttLib import TTFont
from PIL import Image, ImageSequence

from glyphparts import Classifier, GlyphpartsError, classify, load_model, teach
from glyphparts.classification.explanation import Explainer
from glyphparts.config import Config
from glyphparts.storage.model_file import write_model
from glyphparts.words.templates import Templates

QUICK = Config(words={"copies": 32, "passes": 2}, lines={"samples": 8})
ICON_LABELS = [chr(0xE000 + number) for number in range(len(ICONS))]


def rate(model, font, labels, repeats=4, **options):
    rng = np.random.default_rng(0)
    truth = list(labels) * repeats
    results = classify([degrade(font, label, rng) for label in truth], model, **options)
    return np.mean([r.label.upper() == t.upper() for r, t in zip(results, truth, strict=True)])


def glyphparts(*arguments):
    command = [sys.executable, "-m", "glyphparts", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.fixture(scope="module")
def digits(seven_segment_font, tmp_path_factory):
    return teach(seven_segment_font, charset="digits", out=tmp_path_factory.mktemp("m") / "digits")


def test_seven_segment_digits_are_not_taken_for_the_eight_that_holds_them(
    digits, seven_segment_font
):
    assert rate(digits, seven_segment_font, string.digits, repeats=10) >= 0.99


def test_a_dot_matrix_font_is_read(dot_matrix_font, tmp_path):
    model = teach(dot_matrix_font, chars=string.ascii_uppercase, out=tmp_path / "m")
    assert rate(model, dot_matrix_font, string.ascii_uppercase) >= 0.99


def test_icons_carry_their_names_and_can_be_renamed(icon_font, tmp_path):
    names = list(ICONS)
    (tmp_path / "names.csv").write_text(f"from,to\n{names[0]},first\nU+E001,second\n")
    model = teach(icon_font, rename=tmp_path / "names.csv", out=tmp_path / "m")
    results = classify([draw(icon_font, label) for label in ICON_LABELS], model)
    assert [each.label for each in results] == ["first", "second", *ICON_LABELS[2:]]
    assert [each.name for each in results] == names


def test_glyphs_renamed_to_one_label_are_one_class(sans_font, tmp_path):
    renames = {"A": "first", "U+03A9": "first", "seven": "last"}
    model = teach(sans_font, chars="7AB\u03a9", rename=renames, config=QUICK, out=tmp_path / "m")
    for _ in range(2):  # the second time, the same font is added to the renamed model in place
        assert [each.label for each in model.classes] == ["last", "first", "B"]
        results = classify([draw(sans_font, each) for each in "A\u03a9B7"], model)
        assert [each.label for each in results] == ["first", "first", "B", "last"]
        assert min(each.confidence for each in results) > 0.9
        assert {each.label for each in results[0].alternatives} == {"B", "last"}
        kept = Templates(**load_model(model).sections["templates"])
        assert len(kept.of_class(1)) >= 2
        model = teach(
            sans_font, chars="A", base=load_model(model), rename=renames, config=QUICK, out=model
        )


def test_icon_fonts_that_share_code_points_get_a_warning(icon_font, tmp_path, caplog):
    with TTFont(icon_font) as font:
        first, second = list(ICONS)[:2]
        for table in font["cmap"].tables:
            table.cmap |= {0xE000: second, 0xE001: first}
        font.save(tmp_path / "other.ttf")
    teach([icon_font, tmp_path / "other.ttf"], chars="U+E000", config=QUICK, out=tmp_path / "m")
    assert "different icons share a code point" in caplog.text


def test_identical_glyphs_are_one_answer_until_a_font_parts_them(sans_font, tmp_path):
    shapes = pixel_shapes()
    font = build_font(tmp_path / "caps.ttf", "Caps", shapes | {"a": shapes["A"]})
    model = teach(font, chars="AaB", config=QUICK, out=tmp_path / "m")
    assert [each.labels for each in model.classes] == [("A", "a"), ("B",)]
    result = classify(draw(font, "a"), model)
    assert (result.label, result.alternatives[0].label) == ("A", "a")
    assert result.confidence > 0.9
    assert classify(draw(font, "a"), model, chars="aB").label == "a"

    both = teach(sans_font, chars="Aa", base=model, config=QUICK, out=tmp_path / "both")
    assert [r.label for r in classify([draw(sans_font, c) for c in "Aa"], both)] == ["A", "a"]


def test_symbols_added_to_the_bundled_model_leave_its_letters_alone(
    icon_font, serif_font, tmp_path
):
    model = teach(icon_font, base="bundled", out=tmp_path / "m")
    assert rate(model, icon_font, ICON_LABELS) >= 0.95
    before, after = (rate(each, serif_font, string.ascii_letters) for each in (None, model))
    assert after >= before - 0.01 > 0.85


def test_labelled_images_are_taught_beside_a_font(cipher_font, sans_font, tmp_path):
    rng = np.random.default_rng(1)
    for label, letter in {"north": "A", "east": "B"}.items():
        (tmp_path / "set" / label).mkdir(parents=True)
        for number in range(3):
            crop = Image.fromarray(degrade(cipher_font, letter, rng))
            crop.save(tmp_path / "set" / label / f"{number}.png")
    with_images = teach(images=tmp_path / "set", config=QUICK, out=tmp_path / "images")
    model = teach(sans_font, base=with_images, chars="xy", config=QUICK, out=tmp_path / "m")
    queries = [draw(cipher_font, "A"), draw(cipher_font, "B"), draw(sans_font, "y")]
    assert [each.label for each in classify(queries, model)] == ["north", "east", "y"]


@pytest.mark.parametrize("projection", ["fixed", "tuned"])
def test_one_worker_and_two_write_the_same_bytes(sans_font, tmp_path, projection):
    config = Config(
        chars="abcdef", words={"copies": 64, "projection": projection}, lines={"samples": 8}
    )
    one, two = (teach(sans_font, config=config, workers=n, out=tmp_path / str(n)) for n in (1, 2))
    assert one.path.read_bytes() == two.path.read_bytes()


@pytest.mark.parametrize("margin", [0, 0.1, 3])
@pytest.mark.parametrize(
    ("ink", "paper"),
    [((0, 0, 0), (255,) * 3), ((255,) * 3, (0, 0, 90)), ((255, 0, 0), (0, 130, 0))],
)
def test_the_bundled_model_needs_no_word_on_colours_or_margins(serif_font, margin, ink, paper):
    shares = [draw(serif_font, letter, 40, margin)[..., None] / 255 for letter in "AEHLRg4"]
    crops = [(share * paper + (1 - share) * ink).astype(np.uint8) for share in shares]
    assert "".join(each.label for each in classify(crops)) == "AEHLRg4"


def test_an_image_without_a_character_has_no_label():
    rng = np.random.default_rng(0)
    plain = [np.full((h, w), level, np.uint8) for h, w, level in [(1, 1, 9), (40, 30, 255)]]
    grainy = [rng.normal(180, 6, (side, side)).astype(np.uint8) for side in (32, 64, 200)]
    shaded = np.tile(np.linspace(90, 200, 64).astype(np.uint8), (64, 1))
    assert {each.label for each in classify([*plain, *grainy, shaded])} == {None}


def test_an_unsure_answer_is_withheld_but_stays_among_the_alternatives(sans_font):
    circle = draw(sans_font, "o")
    assert classify(circle).label in "oO0"
    result = classify(circle, min_confidence=0.999)
    assert result.label is None
    assert result.alternatives[0].label in "oO0"


def test_the_explanation_adds_up_to_the_answer(sans_font, tmp_path):
    crop = draw(sans_font, "R")
    result = Classifier(explain=tmp_path / "why")(crop)
    model = load_model()
    labels = [each.label for each in model.classes]
    rival = result.alternatives[0].label
    explainer = Explainer(model, tmp_path)
    winner, runner_up = (explainer.match(crop, labels.index(c))[0] for c in ("R", rival))
    assert result.label == "R"
    assert winner.sum() < runner_up.sum()
    (picture,) = (tmp_path / "why").iterdir()
    assert np.array(Image.open(picture)).std() > 20


def test_additions_to_one_file_at_the_same_time_are_all_kept(digits, sans_font, tmp_path):
    path = shutil.copy(digits, tmp_path / "shared.model")
    with ThreadPoolExecutor(3) as pool:
        add = partial(teach, sans_font, base=path, out=path, config=QUICK)
        list(pool.map(lambda label: add(chars=label), "AKW"))
    assert {each.label for each in load_model(path).classes} == {*string.digits, *"AKW"}
    assert list(tmp_path.iterdir()) == [path]


def test_out_never_replaces_what_is_not_a_model(sans_font, tmp_path):
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(GlyphpartsError, match="not a model"):
        teach(sans_font, out=tmp_path / "notes")
    assert (tmp_path / "notes").read_text() == "mine"


def test_what_cannot_be_written_or_held_is_refused_before_the_work(
    sans_font, tmp_path, monkeypatch
):
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(GlyphpartsError, match="not a writable folder"):
        teach(sans_font, out=tmp_path / "notes" / "deeper" / "m")
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(total=10**6))
    with pytest.raises(GlyphpartsError, match="more memory"):
        teach(sans_font, charset="digits", out=tmp_path / "m")


@pytest.mark.parametrize(
    ("section", "key", "change"),
    [
        ("words", "words", lambda array: array[:2]),
        ("words", "owners", lambda array: array + 5),
        ("words", "filters1", lambda array: array.T),
        ("templates", "pixels", lambda array: array[:-1]),
        ("templates", None, None),
    ],
)
def test_a_misshapen_model_is_refused(digits, tmp_path, section, key, change):
    model = load_model(digits)
    sections = dict(model.sections)
    arrays = sections.pop(section)
    if key:
        sections[section] = arrays | {key: change(arrays[key])}
    with (tmp_path / "m").open("wb") as file:
        write_model(replace(model, sections=sections), file)
    with pytest.raises(GlyphpartsError, match=f"its {section} are missing or misshapen"):
        Classifier(tmp_path / "m")


def test_a_generator_may_reuse_or_close_what_it_has_yielded(sans_font, tmp_path):
    crops = [Image.fromarray(draw(sans_font, each)).resize((40, 40)) for each in "ARE"]
    crops[0].save(tmp_path / "pages.tif", save_all=True, append_images=crops[1:])

    def frames():
        buffer = np.empty((40, 40), np.uint8)
        for crop in crops:
            buffer[:] = crop
            yield buffer
        with Image.open(tmp_path / "pages.tif") as pages:
            yield from ImageSequence.Iterator(pages)

    assert "".join(each.label for each in classify(frames())) == "AREARE"
    assert classify(np.empty((0, 40, 40))) == []


def test_each_image_in_memory_keeps_its_explanation(sans_font, tmp_path):
    (tmp_path / "letters.txt").write_text("ABC")
    classifier = Classifier(charset=tmp_path / "letters.txt", explain=tmp_path / "why")
    assert [classifier(draw(sans_font, each)).label for each in "AB"] == ["A", "B"]
    assert len(list((tmp_path / "why").iterdir())) == 2


def test_the_command_line_answers_good_files_around_a_bad_one(digits, seven_segment_font, tmp_path):
    for digit in "37":
        Image.fromarray(draw(seven_segment_font, digit)).save(tmp_path / f"{digit}.png")
    (tmp_path / "5.png").write_bytes((tmp_path / "3.png").read_bytes()[:60])
    done = glyphparts("classify", tmp_path, "--model", digits.path, "--format", "jsonl")
    records = [json.loads(line) for line in done.stdout.splitlines()]
    assert done.returncode == 1
    assert [each.get("label") for each in records] == ["3", None, "7"]
    assert "error" in records[1]


def test_a_method_without_its_section_names_the_option(digits, tmp_path):
    done = glyphparts("classify", tmp_path, "--model", digits.path, "--method", "single-voting")
    assert done.returncode == 2
    assert "--method single-voting" in done.stderr
    assert len(done.stderr.splitlines()) == 1


def test_bars_that_differ_only_in_proportion_are_told_apart(tmp_path):
    widths = {"I": 120, "l": 100}
    shapes = {bar: [[(0, 0), (0, 700), (w, 700), (w, 0)]] for bar, w in widths.items()}
    font = build_font(tmp_path / "bars.ttf", "Bars", shapes | {"H": pixel_shapes()["H"]})
    model, rng, truth = teach(font, out=tmp_path / "m"), np.random.default_rng(0), "Il" * 30
    results = classify([degrade(font, label, rng) for label in truth], model)
    assert sum(result.label == label for result, label in zip(results, truth, strict=True)) >= 54
