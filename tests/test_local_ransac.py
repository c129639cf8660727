import cv2
import numpy as np
import pytest
from scipy.spatial.distance import cdist

from glyphparts.config import Config, load_config
from glyphparts.fonts.render import read_faces, render_glyphs
from glyphparts.spotting import SCENE_METHODS
from glyphparts.spotting.affine_ransac import draw_triples, fit_neighbourhoods, project
from glyphparts.spotting.local_ransac import Box, remove_duplicates
from glyphparts.spotting.local_references import DESCRIBER, SECTION, LocalRansacSettings, invert
from glyphparts.spotting.types import SpotOptions
from glyphparts.stages.dataset import gather_glyphs
from glyphparts.stages.references import build_reference_sections
from glyphparts.stages.runner import Runner
from glyphparts.storage.model_file import Model
from glyphparts.storage.workspace import Workspace

LABELS = "&@RgQ£"
PLANTED = [("&", 0, 60, 60), ("R", 35, 330, 150), ("g", 10, 620, 80), ("&", -80, 1050, 90)]


@pytest.fixture(scope="module")
def inks(serif_font):
    glyphs, _ = render_glyphs(read_faces(serif_font)[0], list(LABELS), 144)
    return {glyph.label: glyph.ink for glyph in glyphs}


@pytest.fixture(scope="module")
def spot(serif_font, tmp_path_factory):
    config = Config(fonts=str(serif_font), chars=LABELS, glyph_size=144, methods="local-ransac")
    runner = Runner(Workspace.at(tmp_path_factory.mktemp("workspace")))
    class_of = {label: index for index, label in enumerate(LABELS)}
    shards = build_reference_sections(
        runner, gather_glyphs(runner, config).shards, class_of, config
    )
    model = Model((), {SECTION: shards[SECTION].read()})

    def run(image, allowed=LABELS, **options):
        mask = np.array([label in allowed for label in LABELS])
        spotter = SCENE_METHODS["local-ransac"](model, mask, SpotOptions(**options))
        return sorted(spotter(image).detections, key=lambda each: each.quad[:, 0].mean())

    return run


@pytest.fixture(scope="module")
def scene(inks):
    """Two dark characters and two light ones, with their quads."""
    image, quads = np.full((400, 1200), 128.0), []
    for number, (label, degrees, x, y) in enumerate(PLANTED):
        height, width = inks[label].shape
        warp = cv2.getRotationMatrix2D((0, 0), degrees, 1.2) + [[0, 0, x], [0, 0, y]]
        image += (-0.45, 0.45)[number % 2] * cv2.warpAffine(inks[label], warp, (1200, 400))
        corners = np.float32([[[0, 0], [width, 0], [width, height], [0, height]]])
        quads.append(cv2.transform(corners, warp)[0])
    return np.uint8(image), quads


def test_planted_characters_of_both_polarities_are_found_once_with_their_boxes(spot, scene):
    found = spot(scene[0])

    assert [LABELS[each.class_index] for each in found] == [each[0] for each in PLANTED]
    np.testing.assert_allclose([each.quad for each in found], scene[1], atol=15)


def test_limits_and_blank_images(spot, scene):
    assert len(spot(scene[0], allowed="R")) == 1
    assert len(spot(scene[0], max_angle=20)) == 2
    assert not spot(scene[0], min_size=300)
    assert not spot(np.zeros((1, 1, 3), np.uint8))


def test_inverted_descriptors_are_those_of_the_inverse_image(inks):
    paper = DESCRIBER.frame(inks["&"])
    plain, inverse = (DESCRIBER.extractor(each).descriptors for each in (paper, 255 - paper))

    assert np.median(cdist(invert(plain), inverse).min(axis=1)) < 0.02
    assert np.median(cdist(plain, inverse).min(axis=1)) > 0.3


@pytest.mark.parametrize("size", [5, 12])
def test_ransac_recovers_a_planted_pose_but_not_a_mirrored_one(size):
    source = np.random.default_rng(0).uniform(0, 140, (size, 2))
    pose = np.array([[1.2, 0.4], [-0.3, 0.9], [50, 20]])
    target = project(source, pose)
    target[0] += 80

    poses, inliers, _ = fit_neighbourhoods(
        np.array([source, source]), np.array([target, target * (-1, 1)]), draw_triples(size, 100), 1
    )

    np.testing.assert_allclose(poses[0], pose)
    assert inliers[0] == size - 1 and inliers[1] <= 3


@pytest.mark.parametrize(
    ("reading", "kept"),
    [
        ("close-or-unlike", [0, 4]),
        ("close-and-unlike", [0, 1, 3, 4]),
        ("close-and-alike", [0, 2, 3, 4]),
    ],
)
def test_each_reading_of_the_duplicate_rule(reading, kept):
    # A whole character, its double, a part at its centre, a part off centre, and a neighbour.
    places = [(0, 200), (5, 200), (0, 60), (60, 60), (300, 60)]
    square = np.float32([[-1, -1], [1, -1], [1, 1], [-1, 1]]) / 2
    boxes = [Box(i, square * side + (x, 0), 5, 1 - i / 10, 0) for i, (x, side) in enumerate(places)]

    left = remove_duplicates(boxes[::-1], LocalRansacSettings(duplicates=reading))

    assert [box.class_index for box in left] == kept


def test_the_japanese_preset_extracts_its_parts_once():
    assert load_config("japanese").describer == DESCRIBER
