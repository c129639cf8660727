import io
import os
import struct
import zlib
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image, ImageOps, PngImagePlugin, TiffImagePlugin

from glyphparts.errors import ImageError, UsageError
from glyphparts.inputs.images import (
    find_images,
    is_single_image,
    name_sources,
    read_image,
    source_pages,
)

# An F, which no turn or mirror leaves the same.
INK = np.zeros((48, 32), bool)
INK[8:40, 8:16] = INK[8:16, 8:28] = INK[24:30, 8:24] = True
GREY = np.where(INK, 0, 255).astype(np.uint8)
PICTURE = Image.fromarray(GREY)


def stream_pages(sources):
    return (page for source in name_sources(sources) for page in source_pages(*source))


def assert_shows(pixels, expected=GREY, tolerance=0):
    assert pixels.dtype == np.uint8 and pixels.flags.c_contiguous
    grey = pixels if pixels.ndim == 2 else pixels.mean(axis=2)
    assert grey.shape == expected.shape
    assert np.abs(grey.astype(float) - expected).mean() <= tolerance


def error_of(source):
    (page,) = stream_pages(source)
    assert page.pixels is None and "\n" not in page.error
    return page.error


@pytest.mark.parametrize(
    ("suffix", "mode", "tolerance"),
    [
        *[("png", mode, 0) for mode in ("1", "L", "LA", "P", "RGB", "RGBA")],
        *[("tif", mode, 0) for mode in ("1", "L", "P", "RGB", "CMYK", "F", "I")],
        *[("jpg", mode, 3) for mode in ("L", "RGB", "CMYK")],
        *[("bmp", mode, 0) for mode in ("1", "P", "RGB")],
        ("tif", "LAB", 3),
        ("tif", "YCbCr", 1),
        ("gif", "P", 0),
        ("pgm", "L", 0),
        ("jp2", "RGB", 0),
        ("webp", "RGB", 3),
        ("avif", "RGB", 3),
    ],
)
def test_every_format_and_mode_shows_the_same_picture(tmp_path, suffix, mode, tolerance):
    path = tmp_path / f"文字 é.{suffix}"
    PICTURE.convert("RGB").convert(mode).save(path)
    assert_shows(read_image(path.rename(path.with_suffix(".DAT"))), tolerance=tolerance)


@pytest.mark.parametrize("suffix", ["png", "tif"])
@pytest.mark.parametrize("white", [1023, 4095, 65535])
def test_deep_grey_is_scaled_not_clipped(tmp_path, suffix, white):
    values = np.where(INK, white // 5, white).astype(np.uint16)
    Image.fromarray(values).save(tmp_path / f"a.{suffix}")
    assert_shows(read_image(tmp_path / f"a.{suffix}"), np.where(INK, 51, 255))


@pytest.mark.parametrize("suffix", ["png", "tif", "ppm", "jp2"])
@pytest.mark.parametrize("white", [255, 1023, 4095, 65535])
def test_deep_colour_is_scaled_by_the_bits_that_it_uses(tmp_path, suffix, white):
    blue_green_red = np.where(INK[..., None], (0, white // 5, white * 4 // 5), white).astype(
        np.uint16
    )
    lossless = [cv2.IMWRITE_JPEG2000_COMPRESSION_X1000, 1000] if suffix == "jp2" else []
    cv2.imwrite(str(tmp_path / f"a.{suffix}"), blue_green_red, lossless)
    expected = np.where(INK[..., None], (204, 51, 0), 255)
    np.testing.assert_allclose(read_image(tmp_path / f"a.{suffix}"), expected, atol=1)


def png_chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


@pytest.mark.parametrize(("colour_type", "channels"), [(2, 3), (4, 2), (6, 4)])
def test_a_twelve_bit_png_keeps_its_orientation_and_transparency(tmp_path, colour_type, channels):
    samples = np.dstack([np.where(INK, 0, 4095)] * channels).astype(">u2")
    if channels != 3:
        samples[..., -1] = 65535
        samples[:3, :3] = 0  # black, but transparent
    exif = Image.Exif()
    exif[0x0112] = 8
    chunks = {
        b"IHDR": struct.pack(">IIBB3x", *PICTURE.size, 16, colour_type),
        b"eXIf": exif.tobytes().removeprefix(b"Exif\0\0"),
        b"IDAT": zlib.compress(b"".join(b"\0" + row.tobytes() for row in samples)),
        b"IEND": b"",
    }
    (tmp_path / "a.png").write_bytes(
        encoded("PNG")[:8] + b"".join(map(png_chunk, chunks, chunks.values(), strict=True))
    )
    assert_shows(read_image(tmp_path / "a.png"), np.rot90(GREY))


def deep_tiff(white, orientation=1, planes=False):
    samples = np.stack([np.where(INK, 0, white)] * 3, axis=0 if planes else 2).astype("<u2")
    tags = TiffImagePlugin.ImageFileDirectory_v2()
    size = samples.nbytes // 3 if planes else samples.nbytes
    offsets = tuple(range(0, samples.nbytes, size))
    tags.update({256: 32, 257: 48, 258: (16, 16, 16), 259: 1, 262: 2, 273: offsets, 277: 3})
    tags.update({274: orientation, 278: 48, 279: (size,) * len(offsets), 284: 1 + planes})
    tags.save(file := io.BytesIO())
    return file.getvalue() + samples.tobytes()


@pytest.mark.parametrize(("orientation", "turns"), [(1, 0), (3, 2), (6, 3), (8, 1)])
def test_a_twelve_bit_tiff_keeps_its_orientation(tmp_path, orientation, turns):
    (tmp_path / "a.tif").write_bytes(deep_tiff(4095, orientation))
    assert_shows(read_image(tmp_path / "a.tif"), np.rot90(GREY, turns))


@pytest.mark.parametrize("white", [4095, 65535])
def test_deep_planes_are_refused_rather_than_scrambled(tmp_path, white):
    (tmp_path / "a.tif").write_bytes(deep_tiff(white, planes=True))
    assert "separate planes" in error_of(tmp_path / "a.tif")


@pytest.mark.parametrize("kind", ["xmp", "text", "profile"])
def test_a_png_may_carry_megabytes_of_metadata(tmp_path, monkeypatch, kind):
    history, notes = "<step/>" * 300_000, PngImagePlugin.PngInfo()
    if kind == "xmp":
        notes.add_itxt("XML:com.adobe.xmp", history, zip=True)
    elif kind == "text":
        notes.add_text("Raw profile type xmp", history, zip=True)
    profile = history.encode() if kind == "profile" else None
    PICTURE.save(tmp_path / "a.png", pnginfo=notes, icc_profile=profile)
    assert_shows(read_image(tmp_path / "a.png"))
    monkeypatch.setattr("glyphparts.inputs.image_files.MAX_METADATA_BYTES", 10**6)
    assert "metadata is over the limit" in error_of(tmp_path / "a.png")


@pytest.mark.parametrize(("dtype", "full"), [(np.float32, 1), (np.float64, 1), (np.uint16, 65535)])
def test_deep_colour_tiff_keeps_its_channel_order(tmp_path, dtype, full):
    blue_green_red = np.zeros((8, 8, 3), dtype)
    blue_green_red[..., 2] = full
    cv2.imwrite(str(tmp_path / "a.tif"), blue_green_red, [cv2.IMWRITE_TIFF_COMPRESSION, 1])
    assert read_image(tmp_path / "a.tif")[0, 0].tolist() == [255, 0, 0]


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
@pytest.mark.parametrize(("ink", "expected"), [(0, GREY), (255, 255 - GREY)])
def test_ink_on_transparency_stays_visible(tmp_path, mode, ink, expected):
    layers = np.dstack([np.full((*INK.shape, 3), ink, np.uint8), 255 - GREY])
    Image.fromarray(layers).convert(mode).save(tmp_path / "a.png")
    assert_shows(read_image(tmp_path / "a.png"), expected)


def test_a_plate_with_transparent_corners_gets_no_frame():
    alpha = np.full_like(GREY, 255)
    alpha[:3, :3] = alpha[-3:, -3:] = 0
    assert_shows(read_image(np.dstack([GREY, alpha])))


def test_an_alpha_channel_left_at_zero_is_ignored():
    assert_shows(read_image(np.dstack([GREY, GREY, GREY, 0 * GREY])))


def test_ink_as_bright_as_its_background_survives():
    pixels = np.where(INK[..., None], (255, 0, 0), (0, 130, 0)).astype(np.uint8)
    assert np.ptp(np.asarray(Image.fromarray(pixels).convert("L"))) == 0
    np.testing.assert_array_equal(read_image(Image.fromarray(pixels)), pixels)


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif", "webp", "avif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_agrees_with_pillow(tmp_path, suffix, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    path = tmp_path / f"a.{suffix}"
    PICTURE.save(path, exif=exif.tobytes())
    tagged = PICTURE.copy()
    tagged.info["exif"] = exif.tobytes()
    expected = np.asarray(ImageOps.exif_transpose(tagged))
    assert_shows(read_image(path), expected, tolerance=3)
    with path.open("rb") as file:
        assert_shows(read_image(Image.open(file)), expected, tolerance=3)


@pytest.mark.parametrize(
    "array",
    [
        ~INK,
        (~INK).astype(np.uint8),
        GREY.astype(np.int64),
        GREY.astype(np.float64),
        GREY.astype(np.float16) / 255,
        GREY / 127.5 - 1,
        GREY.astype(">u2") * 257,
        (GREY.astype(np.int16) - 128).astype(np.int8),
        np.where(INK, 0, 1.02),
        np.asfortranarray(GREY),
        GREY[..., None],
        GREY[None],
        np.stack([GREY] * 3),
        np.dstack([GREY] * 3)[..., ::-1],
        np.dstack([GREY.astype(np.uint16) * 257] * 3 + [np.full(INK.shape, 65535, np.uint16)]),
    ],
)
def test_arrays_of_any_type_and_layout(array):
    assert_shows(read_image(array))


def test_a_phones_heic_is_turned_once():
    assert_shows(read_image(Path(__file__).parent / "data" / "turned.heic"), tolerance=3)


@pytest.mark.parametrize("shape", [(701, 503), (701, 503, 3), (2, 140_000)])
def test_a_large_image_keeps_every_pixel(shape):
    pixels = np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)
    np.testing.assert_array_equal(read_image(Image.fromarray(pixels)), pixels)


def test_values_that_are_not_numbers_count_as_dark():
    values = (~INK).astype(np.float32)
    values[10, 10] = np.nan
    assert_shows(read_image(values))


@pytest.mark.parametrize(
    "source",
    [np.zeros((0, 5)), np.zeros(9), np.zeros((9, 9), complex), np.array([["a"]]), b"bytes", None],
)
def test_what_is_no_image_gets_an_error(source):
    assert error_of(source)


def test_batches_keep_their_order_and_survive_a_bad_member(tmp_path):
    PICTURE.save(tmp_path / "a.png")
    pages = list(stream_pages(iter([GREY, tmp_path / "none.png", PICTURE, tmp_path])))
    assert [os.path.basename(page.name) for page in pages] == ["#0", "none.png", "#2", "a.png"]
    assert [page.error for page in pages] == [None, "no such file or directory", None, None]


@pytest.mark.parametrize(
    ("shape", "count"), [((9, 48, 32), 9), ((2, 48, 32, 3), 2), ((48, 32, 3), 1), ((3, 48, 32), 1)]
)
def test_a_stack_is_a_batch(shape, count):
    assert len(list(stream_pages(np.zeros(shape)))) == count
    assert is_single_image(np.zeros(shape)) == (count == 1)


@pytest.mark.parametrize("big", [False, True])
def test_each_page_of_a_tiff_is_read(tmp_path, big):
    others = [ImageOps.invert(PICTURE).convert("RGB"), PICTURE.convert("1")]
    PICTURE.save(tmp_path / "a.tif", save_all=True, append_images=others, big_tiff=big)
    pages = list(stream_pages(tmp_path / "a.tif"))
    assert [page.page for page in pages] == [1, 2, 3]
    for page, expected in zip(pages, [GREY, 255 - GREY, GREY], strict=True):
        assert_shows(page.pixels, expected)


def test_a_tiff_cut_short_keeps_its_first_page_and_reports_the_loss(tmp_path):
    path = tmp_path / "a.tif"
    PICTURE.save(path, save_all=True, append_images=[PICTURE])
    path.write_bytes(path.read_bytes()[:-1000])
    first, second = stream_pages(path)
    assert_shows(first.pixels)
    assert (second.page, second.error) == (2, "the file is truncated")


def test_an_animation_is_its_first_frame_by_default(tmp_path):
    PICTURE.save(tmp_path / "a.gif", save_all=True, append_images=[ImageOps.invert(PICTURE)])
    (page,) = stream_pages(tmp_path / "a.gif")
    assert page.page is None
    assert_shows(page.pixels)


def encoded(kind):
    PICTURE.save(file := io.BytesIO(), kind)
    return file.getvalue()


def png_claiming(width, height):
    data = encoded("PNG")
    return (
        data[:8] + png_chunk(b"IHDR", struct.pack(">II", width, height) + data[24:29]) + data[33:]
    )


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"<html>Not found</html>", "not a PNG"),
        (b"%PDF-1.7", "PDF"),
        (encoded("PNG")[:60], "truncated"),
        (encoded("JPEG")[:-30], "truncated"),
        (png_claiming(20_000, 20_000), "limit of 250 megapixels"),
        (png_claiming(100_000, 100_000), "limit of 250 megapixels"),
    ],
    ids=range(7),
)
@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_a_bad_file_is_refused_with_its_cause(tmp_path, data, cause):
    (tmp_path / "a.png").write_bytes(data)
    assert cause in error_of(tmp_path / "a.png")
    with pytest.raises(ImageError, match=cause):
        read_image(tmp_path / "a.png")


def test_a_photograph_of_200_megapixels_is_within_the_limit(tmp_path):
    Image.new("1", (16_320, 12_240), 1).save(tmp_path / "a.png")
    assert read_image(tmp_path / "a.png").shape == (12_240, 16_320)


def test_folders_are_searched_by_suffix_and_content(tmp_path):
    (tmp_path / "sub").mkdir()
    for name in ["b.PNG", "sub/scan", "sub/._scan.png", "a.bin"]:
        (tmp_path / name).write_bytes(encoded("PNG"))
    (tmp_path / "broken.jpg").write_text("no image")
    (tmp_path / "notes.txt").write_text("BMW and P1 cars")
    (tmp_path / "sub" / "loop").symlink_to(tmp_path)
    os.mkfifo(tmp_path / "pipe")
    found = [os.path.relpath(path, tmp_path) for path in find_images([tmp_path])]
    assert found == ["a.bin", "b.PNG", "broken.jpg", "sub/scan"]


def test_a_folder_without_images_is_wrong_usage(tmp_path):
    with pytest.raises(UsageError, match="no image"):
        list(stream_pages(tmp_path))
