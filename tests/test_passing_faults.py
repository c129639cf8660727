"""A fault that may pass is never stored under the hash of a file's content."""

import errno
import shutil

import numpy as np
import pytest
from crops import draw
from flow_helpers import write_family
from PIL import Image

from glyphparts.config import Config
from glyphparts.errors import FontError
from glyphparts.fonts.render import render_glyphs
from glyphparts.inputs import image_files
from glyphparts.inputs.charsets import Characters
from glyphparts.stages import evaluate_scenes, glyphs, pictures
from glyphparts.stages.catalogue import catalogue_faces
from glyphparts.stages.dataset import gather_glyphs, render_faces
from glyphparts.stages.evaluate import import_model
from glyphparts.stages.runner import Runner
from glyphparts.storage.model_file import BUNDLED_MODEL
from glyphparts.storage.shards import ChangedInputError, DamagedShardError, InputFile
from glyphparts.storage.workspace import Workspace


@pytest.fixture
def runner(tmp_path):
    return Runner(Workspace.at(tmp_path / "workspace"))


@pytest.fixture
def font(tmp_path):
    return write_family(tmp_path / "fonts", "Plain")


@pytest.fixture
def image(tmp_path, sans_font):
    (tmp_path / "images" / "7").mkdir(parents=True)
    for label in "71":
        Image.fromarray(np.asarray(draw(sans_font, label))).save(
            tmp_path / "images" / "7" / f"{label}.png"
        )
    return tmp_path / "images" / "7" / "7.png"


def failing(error):
    def fail(*arguments):
        raise error

    return fail


def stored(runner):
    return set(runner.workspace.sizes("shards"))


@pytest.mark.parametrize(
    "render",
    [
        failing(FontError("reading it took more than 15 s")),
        lambda face, labels, size: (render_glyphs(face, "1", size)[0], {"7": "damaged"}),
    ],
)
def test_a_font_that_failed_once_is_whole_in_the_next_run(runner, font, monkeypatch, render):
    job = glyphs.render_face(glyphs.SharedFace(runner.share(font), 0, None), "17", 32, False)
    with monkeypatch.context() as patch:
        patch.setattr(glyphs, "render_glyphs", render)
        failed = runner.run_one(job)
        assert "7" not in glyphs.read_outcomes(failed)[0]
        assert runner.logs["glyphs"].used == {failed.name}
        assert runner.run_one(job) == failed  # so a font that always fails costs no later stage
    healed = runner.run_one(job)
    assert glyphs.read_outcomes(healed) == (["1", "7"], [])
    assert pictures.draw_glyphs([healed]).fingerprint != pictures.draw_glyphs([failed]).fingerprint


@pytest.mark.parametrize("fault", [MemoryError(), OSError(errno.EIO, "Input/output error")])
def test_an_image_that_failed_once_is_taught_in_the_next_run(runner, image, monkeypatch, fault):
    config, read = Config(images=image.parents[1]), image_files._read_picture

    def read_all_but_one(file, kind):
        return failing(fault)() if file.name == str(image) else read(file, kind)

    with monkeypatch.context() as patch:
        patch.setattr(image_files, "_read_picture", read_all_but_one)
        assert gather_glyphs(runner, config).labels == {"7": 1}
    assert gather_glyphs(runner, config).labels == {"7": 2}


def test_a_scene_that_failed_once_is_tried_again(runner, image, monkeypatch):
    monkeypatch.setattr(evaluate_scenes, "_open_reader", lambda *arguments: (None, {}))
    monkeypatch.setattr(image_files, "_read_picture", failing(MemoryError()))
    model = import_model(runner, BUNDLED_MODEL)
    job = evaluate_scenes.spot_scene(model, "default", Characters(), runner.share(image))
    assert "not enough memory" in runner.run_one(job).read()["record"][0].as_py()
    assert not job.shard(runner.workspace).is_intact()


@pytest.mark.parametrize("content", ["another font", "half of it", "nothing"])
def test_a_font_that_changes_after_it_was_hashed_leaves_no_shard(runner, font, sans_font, content):
    job = glyphs.render_face(glyphs.SharedFace(runner.share(font), 0, None), "17", 32, False)
    font.write_bytes(sans_font.read_bytes() if content == "another font" else b"\0\1\0\0")
    if content == "nothing":
        font.unlink()
    with pytest.raises(ChangedInputError, match=font.name):
        runner.run_one(job)
    assert not stored(runner)


def test_a_font_that_changes_after_it_was_catalogued_is_noticed(runner, font, sans_font):
    config = Config(fonts=font)
    catalogue = catalogue_faces(runner, config)
    shutil.copy(sans_font, font)
    with pytest.raises(ChangedInputError):
        render_faces(runner, catalogue, Characters(), config)


def test_an_image_that_changes_after_it_was_hashed_leaves_no_shard(runner, image):
    hashed = pictures.HashedImage(image, "7", runner.share(image).fingerprint)
    shutil.copy(image.with_name("1.png"), image)
    with pytest.raises(ChangedInputError):
        runner.run_one(pictures.load_images([hashed]))
    assert not stored(runner)


def test_a_copy_for_workers_never_holds_other_content_than_its_name_says(runner, font):
    shared, name = runner.share(font), "shards/fonts/copy"
    shared.upload(runner.workspace, name)
    runner.workspace.write(name, b"damaged")
    copy = InputFile(shared.fingerprint, name, runner.workspace)
    with pytest.raises(DamagedShardError), copy.reading():
        pass
    font.write_bytes(b"changed")
    with pytest.raises(ChangedInputError):
        shared.upload(runner.workspace, name)
    assert not stored(runner)
