import re
from pathlib import Path

import pytest

from glyphparts.config import PRESETS, Config, load_config
from glyphparts.errors import UsageError
from glyphparts.storage.shards import fingerprint
from glyphparts.words.settings import WordSettings


def load(tmp_path, text):
    (tmp_path / "a.toml").write_bytes(text.encode())
    return load_config(tmp_path / "a.toml")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("font = ['a']", "unknown key 'font'; did you mean 'fonts'?"),
        ("[words]\ncuont = 3", "did you mean 'words.count'?"),
        ("passes = 3", "did you mean 'words.passes'?"),
        ("[wrods]\ncount = 3", "did you mean 'words'?"),
        ("[sift]\nuprigth = true", "did you mean 'sift.upright'?"),
        ("[sfit]\nroot = true", "did you mean 'sift'?"),
        ("[dense]\ncells = 13", "dense: cells runs from 1 to 12"),
        ("extractor = 'orb'", "extractor: choose from dense, sift, surf"),
        ("[sweep]\nextractors = ['orb']", "sweep.extractors.0: choose from dense"),
        ("split = 'random'", "split: Input should be 'family' or 'none'"),
        ("schedule = 'nightly'", "five cron fields"),
        ("schedule = '0 0 3 * * *'", "five cron fields"),
        ("timezone = 'Mars'", "time zone"),
        ("[sweep]\nblur = [-1]", "sweep.blur.0"),
        ("preset = 'dmeo'", "neither a file nor a preset"),
        ("fonts = [", "not valid TOML"),
    ],
)
def test_a_mistake_is_named_in_one_line(tmp_path, text, message):
    with pytest.raises(UsageError, match=re.escape(message)) as caught:
        load(tmp_path, text)
    assert "\n" not in str(caught.value)


def test_a_windows_file_with_paths_relative_to_itself(tmp_path):
    (tmp_path / "my" / "fonts").mkdir(parents=True)
    text = (
        "\ufefffonts = ['my\\fonts', 'DejaVu Sans']\r\nworkspace = 'out'\r\ncharset = 'latin'\r\n"
    )
    config = load(tmp_path, text)
    assert config.fonts == (str(tmp_path / "my" / "fonts"), "DejaVu Sans")
    assert (config.workspace, config.charset) == (str(tmp_path / "out"), ("latin",))


def test_a_file_builds_on_a_preset_table_by_table(tmp_path):
    demo, mine = load_config("demo"), load(tmp_path, "preset = 'demo'\n[words]\ncount = 9")
    assert (mine.fonts, mine.words.copies, mine.words.count) == (demo.fonts, demo.words.copies, 9)


def test_a_keyword_builds_on_a_preset_as_a_file_does(tmp_path):
    text = "preset = 'paper'\nwords.count = 9\nsurf.step = 2\nframe.size = 99"
    tables = {"words": {"count": 9}, "surf": {"step": 2}, "frame": {"size": 99}}
    assert load_config("paper").updated(**tables) == load(tmp_path, text)
    assert load_config("demo").updated(words={"count": 9}).words == WordSettings(9, 16, 2)
    assert load_config("demo").updated(words=WordSettings(9)).words == WordSettings(9)


@pytest.mark.parametrize(
    ("extractor", "released"),
    [("dense", "98fbc44830aa"), ("sift", "27064417013b"), ("surf", "424babda5e63")],
)
def test_extractors_name_their_shards_as_in_the_first_release(extractor, released):
    assert fingerprint(Config(extractor=extractor).describer).startswith(released)


def test_named_characters_and_data_replace_the_configured_ones():
    config = Config(fonts="a", charset="latin").updated(images=[Path("b")], chars=["x"], seed=None)
    assert (config.fonts, config.images, config.charset, config.chars) == ((), ("b",), (), ("x",))


@pytest.mark.parametrize("preset", sorted(path.stem for path in PRESETS.glob("*.toml")))
def test_presets_survive_the_trip_through_a_flows_parameters(preset):
    config = load_config(preset)
    assert Config().updated(**config.model_dump(mode="json")) == config


def test_every_key_is_documented():
    page = (Path(__file__).parents[1] / "docs" / "configuration.md").read_text()
    assert [key for key in Config.model_fields if not re.search(rf"`\[?{key}\]?`", page)] == []
