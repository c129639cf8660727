import cv2
import numpy as np
import pytest

from glyphparts.parts import make_extractor
from glyphparts.parts.fast_hessian import detect_blobs, hessian_responses, integrate
from glyphparts.parts.surf import Surf


def blob(side, x, y, sigma):
    rows, columns = np.mgrid[:side, :side]
    return np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / (2 * sigma**2))


@pytest.fixture(scope="module")
def texture():
    noise = cv2.GaussianBlur(np.random.default_rng(0).normal(size=(400, 400)), (0, 0), 4)
    return cv2.normalize(noise, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)


def test_integral_image_equals_opencvs(texture):
    np.testing.assert_array_equal(integrate(texture), cv2.integral(texture))


@pytest.mark.parametrize(("lobe", "step"), [(3, 1), (5, 2), (9, 4)])
def test_responses_equal_convolution_with_the_published_filters(texture, lobe, step):
    side, reach = 3 * lobe, 3 * lobe // 2
    dyy, dxy = np.zeros((2, side, side))
    dyy[:, reach - lobe + 1 : reach + lobe] = np.repeat([1, -2, 1], lobe)[:, None]
    signs = np.r_[np.ones(lobe), 0, -np.ones(lobe)]
    dxy[reach - lobe : reach + lobe + 1, reach - lobe : reach + lobe + 1] = np.outer(signs, signs)
    xx, yy, xy = (cv2.filter2D(texture / 255, -1, k / side**2) for k in (dyy.T, dyy, dxy))
    found = np.zeros((400 // step, 400 // step), np.float32)

    hessian_responses(integrate(texture), lobe, step, found)

    expected = (xx * yy - (0.9 * xy) ** 2)[::step, ::step]
    np.testing.assert_allclose(found[15:-15, 15:-15], expected[15:-15, 15:-15], atol=1e-8)


@pytest.mark.parametrize("polarity", [1, -1])
def test_planted_blobs_are_found_between_pixels_and_in_proportion(polarity):
    scales = []
    for sigma in (3, 6, 12):
        image = np.uint8(128 + polarity * 120 * blob(300, 150.4, 141.7, sigma))
        blobs = detect_blobs(integrate(image), 1e-4, 4, 1)
        x, y, scale, _ = blobs[blobs[:, 3].argmax()]
        assert np.hypot(x - 150.4, y - 141.7) < 0.3
        scales.append(scale / sigma)
    assert max(scales) < 1.15 * min(scales)


@pytest.mark.parametrize(("degrees", "zoom"), [(0, 1.5), (90, 1.0), (30, 1.0), (200, 1.3)])
@pytest.mark.parametrize("length", [64, 128])
def test_keypoints_repeat_and_match_under_scale_and_rotation(texture, degrees, zoom, length):
    surf = Surf(length=length, upright=False, scale=0, threshold=3e-4, max_keypoints=0)
    warp = cv2.getRotationMatrix2D((200, 200), degrees, zoom)
    before, after = surf(texture), surf(cv2.warpAffine(texture, warp, (400, 400)))
    inner = np.linalg.norm(before.xy - 200, axis=1) < 100
    offsets = np.linalg.norm(
        cv2.transform(before.xy[None, inner], warp)[0, :, None] - after.xy, axis=2
    )
    repeated = offsets.min(axis=1) < 2.5
    matches = (before.descriptors[inner] @ after.descriptors.T).argmax(axis=1)
    right = offsets[np.arange(len(matches)), matches] < 2.5

    assert inner.sum() > 30
    assert repeated.mean() > 0.7
    assert right[repeated].mean() > 0.7
    zooms = after.size[matches[right]] / before.size[inner][right]
    assert np.median(zooms) == pytest.approx(zoom, rel=0.1)
    turns = np.exp(1j * (before.angle[inner][right] - after.angle[matches[right]]))
    assert abs(np.angle(turns.mean() / np.exp(1j * np.radians(degrees)))) < 0.1


def test_upright_descriptors_tell_a_shape_from_its_half_turn(texture):
    surf = Surf(scale=3, threshold=3e-4)
    before, after = surf(texture), surf(texture[::-1, ::-1])
    matches = (before.descriptors @ after.descriptors.T).argmax(axis=1)

    assert set(before.size) == {60} and not before.angle.any()
    assert (np.linalg.norm(399 - before.xy - after.xy[matches], axis=1) < 2.5).mean() < 0.05


@pytest.mark.parametrize("name", ["dense", "sift", "surf"])
def test_every_extractor_gives_unit_rows_and_nothing_for_a_blank(name, texture):
    extractor = make_extractor(name)
    found = extractor(texture)

    np.testing.assert_allclose(np.linalg.norm(found.descriptors, axis=1), 1, atol=1e-4)
    assert len(found) and (found.xy > -1).all() and (found.xy < 400).all()
    for shape in [(1, 1), (60, 60)]:
        blank = extractor(np.full(shape, 200, np.uint8))
        assert blank.descriptors.shape == (0, found.descriptors.shape[1])
