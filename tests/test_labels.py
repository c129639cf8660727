import csv
import string
import unicodedata

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from glyphparts.errors import UsageError
from glyphparts.exports.datasets import Example, write_class_folders
from glyphparts.exports.records import write_csv
from glyphparts.fonts.render import read_faces
from glyphparts.glyph import CharacterClass
from glyphparts.inputs.charsets import charset, resolve_characters
from glyphparts.inputs.labels import read_labelled_images, read_renames
from glyphparts.inputs.records import read_records
from glyphparts.synthesis.scenes.truth import Marks

AWKWARD = ["NA", "0", "007", ",", ";", '"', "'", "|", "\\", "#", "=", "null", "𠮟", "\ufa19"]


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "t.csv").write_bytes(text.encode(encoding))
    images = read_labelled_images(tmp_path / "t.csv")
    return [(each.path.relative_to(tmp_path).as_posix(), each.label) for each in images]


@pytest.mark.parametrize(
    "text",
    [
        "path,label\nx/a.png,A\nb.png,b",
        "\ufeffpath,label\r\nx\\a.png,A\r\n\r\n,\r\nb.png,b\r\n",
        "Path;LABEL\rx/a.png;A\rb.png;b\r",
        "My crops, May\t\n\nLabel\tNote\tFile name\nA\tok, fine\tx/a.png\nb\t\tb.png\n",
        'sep=;\n"path";"label"\n"x/a.png";"A"\n"b.png";"b"\n',
        ",path,label,\n0, x/a.png, A ,\n,path,label,\n1,b.png,U+0062,\n",
        'path,label,note\nx/a.png,A,"two\nlines"\nb.png,b,\n',
    ],
)
def test_tables_as_spreadsheets_save_them(tmp_path, text):
    assert read(tmp_path, text) == [("x/a.png", "A"), ("b.png", "b")]


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    labels=st.lists(st.sampled_from(AWKWARD + list(string.punctuation)), min_size=1),
    delimiter=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_labels_stay_what_the_csv_module_wrote(tmp_path_factory, labels, delimiter, quoting):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter=delimiter, quoting=quoting)
        writer.writerows([("path", "label"), *(("a.png", label) for label in labels)])
    assert [each.label for each in read_labelled_images(path)] == labels


FORMULA_LIKE = ["->", "=>", "+1", "@a", "-", "'", "'-", "'->", "''=1", "'tis"]


def test_exported_labels_are_inert_and_read_back_as_they_were(tmp_path):
    labels = [*FORMULA_LIKE, "ch", " ", "\u3000", "a\rb", "🇯🇵"]
    quads, pixels = np.zeros((1, 4, 2), np.float32), np.zeros((4, 4), np.uint8)
    examples = (Example(pixels, Marks([each], quads, np.ones(1)), "=A1", False) for each in labels)
    write_class_folders(examples, tmp_path)
    with (tmp_path / "labels.csv").open(encoding="utf-8") as file:
        cells = [cell for row in csv.reader(file) for cell in row]
    assert [cell for cell in cells if cell[0] in "=+-@"] == ["-"]
    listed = read_labelled_images(tmp_path)
    assert [each.label for each in listed] == labels
    (tmp_path / "labels.csv").unlink()
    assert set(read_labelled_images(tmp_path)) == set(listed)


def test_answers_written_as_csv_read_back_as_they_were(tmp_path):
    with (tmp_path / "a.csv").open("w") as out:
        write_csv(["image", "label"], [("-1.png", each) for each in FORMULA_LIKE], out)
    expected = [{"image": "-1.png", "label": each} for each in FORMULA_LIKE]
    assert read_records(tmp_path / "a.csv") == expected


def test_bare_quotes_do_not_swallow_the_rows_between_them(tmp_path):
    labels = [label for _, label in read(tmp_path, 'path,label\na,"\nb,B\nc,"\n')]
    assert labels == ['"', "B", '"']


@pytest.mark.parametrize(
    ("text", "encoding", "message"),
    [
        ("path,label\na.png,é\n", "cp1252", "line 2: not UTF-8"),
        ("path,label\na.png,A\n", "utf-16", "UTF-8"),
        ("path,label\na.png,A\n", "utf-16-le", "UTF-16"),
        ("a.png,A\n", "utf-8", "begin it with path,label"),
        ("path,label\n", "utf-8", "lists no image"),
        ("path,label\na.png,A\nb.png,,\n", "utf-8", "line 3: no label"),
        ("path,label\na,b.png,A\n", "utf-8", "line 2: more cells"),
        ('path,label\n"a.png,A\nb.png,B\n', "utf-8", "line 2: unbalanced quotes"),
    ],
)
def test_a_bad_table_is_refused_with_its_line(tmp_path, text, encoding, message):
    with pytest.raises(UsageError, match=message):
        read(tmp_path, text, encoding)


def test_class_folders_as_macos_names_them(tmp_path):
    decomposed = unicodedata.normalize("NFD", "ば")
    for folder in [decomposed, "U+002F", "stop/night", ".git", "__MACOSX"]:
        (tmp_path / folder).mkdir(parents=True)
        (tmp_path / folder / "1.png").touch()
    assert sorted(each.label for each in read_labelled_images(tmp_path)) == ["/", "stop", "ば"]

    (tmp_path / "labels.csv").write_text("path,label\nば/1.png,x\n", encoding="utf-8")
    (image,) = read_labelled_images(tmp_path)
    assert image.path.exists()


def test_renames(tmp_path):
    path = tmp_path / "names.csv"
    path.write_text("From;To\narrow-left;back\nU+E001;down\n")
    assert read_renames(path) == {"arrow-left": "back", "\ue001": "down"}
    path.write_text("from,to\na,b\na,c\n")
    with pytest.raises(UsageError, match="line 3"):
        read_renames(path)


def test_named_charsets_have_their_sizes():
    sizes = {"latin": 52, "digits": 10, "ascii": 94, "hiragana": 71, "katakana": 71}
    assert {name: len(set(charset(name))) for name in sizes} == sizes
    assert len(set(charset("joyo-kanji"))) == 2136
    assert set("あア亜っャー。") < set(charset("japanese"))


def test_chars_and_charsets_join_in_order(tmp_path):
    (tmp_path / "more.txt").write_bytes("\ufeffは\u3099 b\r\n\r\n🇯🇵 U+E000-U+E001\r\n".encode())
    characters = resolve_characters(["b,a"], [str(tmp_path / "more.txt"), "DIGITS"])
    assert characters.labels == ("b", ",", "a", "ば", "🇯🇵", "\ue000", "\ue001", *string.digits)


@pytest.mark.parametrize(
    "text",
    [
        'Signs\nCharacter;Note\nA;first\n",";\nch;\n',
        "label\nA\n,\nch\n",
        "label;\nA;\n,;\nch;\n",
        'A;",";ch\n',
        "A\n,\nch\n",
        'A\n","\nch',
        "sep=;\nA;,\nch\n",
        'sep=,\nA\n","\nch\n',
        "Signs of the depot\n\nA\n,\nch\n",
        "Signs of the depot, May\n\nA\n,\nch\n",
        "Signs of the depot;;\nExported on 2 May;;\n;;\nA;,;ch\n",
    ],
)
def test_a_charset_table_has_a_label_in_each_cell(tmp_path, text):
    (tmp_path / "set.csv").write_text(text)
    assert resolve_characters([], [str(tmp_path / "set.csv")]).labels == ("A", ",", "ch")


@pytest.mark.parametrize(
    ("text", "line"),
    [("Signs\nA\nch\n", 1), ("sep=;\nZeichen;Notiz\nA;\n", 2), ("A\nTotal: 1\n", 2)],
)
def test_a_word_in_a_charset_table_needs_a_header(tmp_path, text, line):
    path = tmp_path / "set.csv"
    path.write_text(text)
    with pytest.raises(UsageError, match=f"line {line}: .* a column headed `label`"):
        resolve_characters([], path)


@pytest.mark.parametrize("text", ["label\nhome\nffi\n", "ffi\n👨‍👩‍👧\n", "U+E000\n"])
def test_long_labels_of_a_charset_table(tmp_path, text):
    (tmp_path / "set.csv").write_text(text, encoding="utf-8")
    expected = text.removeprefix("label").replace("U+E000", "\ue000").split()
    assert list(resolve_characters([], tmp_path / "set.csv").labels) == expected


@pytest.mark.parametrize(("chars", "charsets"), [([" "], []), ([], ["latim"]), (["U+D800"], [])])
def test_wrong_characters_are_wrong_usage(chars, charsets):
    with pytest.raises(UsageError):
        resolve_characters(chars, charsets)


def test_allowed_classes_count_twins_and_ignore_strangers():
    classes = [CharacterClass("A"), CharacterClass("O", twins=("0",))]
    assert resolve_characters("0あ").allowed(classes).tolist() == [False, True]
    assert resolve_characters().allowed(classes).all()
    with pytest.raises(UsageError):
        resolve_characters("あ").allowed(classes)


def test_what_is_taught_by_default(sans_font, icon_font):
    (text,), (icons,) = read_faces(sans_font), read_faces(icon_font)
    assert "".join(resolve_characters().to_teach(text)).startswith(charset("ascii") + "ÀÁ")
    assert resolve_characters().to_teach(icons) == [chr(0xE000 + n) for n in range(12)]
    assert "Ж" in resolve_characters(charsets="all").to_teach(text)
