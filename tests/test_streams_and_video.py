"""Bytes, open files, pipes, PDFs, videos and animations."""

import csv
import gzip
import io
import json
import os
import weakref

import av
import cv2
import numpy as np
import pytest
from font_builders import MATPLOTLIB_FONTS
from moving_pictures import write_video
from PIL import Image, ImageDraw, ImageFont
from typer.testing import CliRunner

import glyphparts
from glyphparts.cli import make_app
from glyphparts.errors import UsageError
from glyphparts.inputs.images import Sampling, name_sources, source_pages
from glyphparts.inputs.stills import Still
from glyphparts.lines.reader import LineReader
from glyphparts.spotting.regions import RegionReader

FONT = ImageFont.truetype(MATPLOTLIB_FONTS / "DejaVuSans.ttf", 30)


def line(text, ink=0, paper=255):
    image = Image.new("L", (128, 48), paper)
    ImageDraw.Draw(image).text((12, 6), text, ink, FONT)
    return np.array(image)


def encoded(kind, *texts, **options):
    first, *others = (Image.fromarray(line(text)) for text in texts)
    first.save(file := io.BytesIO(), kind, save_all=bool(others), append_images=others, **options)
    return file.getvalue()


def pages(sources, **options):
    named = name_sources(sources, Sampling(**options))
    return [page for source in named for page in source_pages(*source)]


def command(*arguments, stdin=None):
    return CliRunner().invoke(make_app(), list(map(str, arguments)), input=stdin)


def vector_pdf(size="144 72", trailer="", page=""):
    content = "BT /F 24 Tf 20 28 Td (4827) Tj ET"
    return f"""%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 {size}]/Contents 4 0 R{page}
/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>> endobj
4 0 obj <</Length {len(content)}>> stream
{content}
endstream endobj
trailer <</Root 1 0 R{trailer}>>""".encode()


@pytest.fixture(scope="module")
def reader():
    return glyphparts.LineReader(workers=1)


@pytest.fixture(scope="module")
def counter(tmp_path_factory):
    """Three seconds at 10 frames a second. The left half changes twice, and the right never."""
    texts = ["245"] * 10 + ["378"] * 15 + ["245"] * 5
    frames = (np.hstack([line(text), line("96")]) for text in texts)
    return write_video(tmp_path_factory.mktemp("video") / "a.mp4", frames, crf="1")


@pytest.mark.parametrize("kind", ["PNG", "TIFF", "WEBP", "PDF"])
def test_bytes_and_open_files_give_the_pixels_of_the_path(kind, tmp_path):
    data, path = encoded(kind, "7"), tmp_path / "a"
    path.write_bytes(data)
    (tmp_path / "a.gz").write_bytes(gzip.compress(data))
    (just_written := io.BytesIO()).write(data)
    outlet, inlet = os.pipe()
    with open(inlet, "wb") as writer:
        writer.write(data)
    with (
        open(path, "rb") as file,
        gzip.open(tmp_path / "a.gz") as zipped,
        open(outlet, "rb") as pipe,
    ):
        found = pages([path, data, bytearray(data), just_written, file, zipped, pipe])
        assert not file.closed
    assert [each.name for each in found[:5]] == [str(path), "#1", "#2", "#3", str(path)]
    assert len(found) == 7 and all(np.array_equal(p.pixels, found[0].pixels) for p in found)


def test_deep_colour_needs_no_file_on_disk():
    samples = np.dstack([line("7").astype(np.uint16) * 4] * 3)
    (page,) = pages(cv2.imencode(".png", samples)[1].tobytes())
    np.testing.assert_allclose(page.pixels[..., 0], line("7"), atol=1)


def test_a_file_that_cannot_be_read_says_why():
    (closed := io.BytesIO()).close()
    errors = [page.error for page in pages([closed, io.StringIO("text"), b""])]
    assert "closed" in errors[0] and '"rb"' in errors[1] and "empty" in errors[2]


class Endless(io.RawIOBase):
    def __init__(self, chunk):
        self.chunk = chunk

    def read(self, count):
        return self.chunk[:count]


@pytest.mark.parametrize(("start", "cause"), [(b"y\n", "not a PNG"), (b"\x89PNG", "limited to")])
def test_an_endless_pipe_is_refused(start, cause, monkeypatch):
    monkeypatch.setattr("glyphparts.inputs.streams._IN_MEMORY_BYTES", 10**4)
    monkeypatch.setattr("glyphparts.inputs.streams.MAX_STREAM_BYTES", 10**5)
    assert cause in pages(Endless(start * 1000))[0].error


def test_a_long_pipe_goes_through_a_temporary_file(counter, monkeypatch):
    monkeypatch.setattr("glyphparts.inputs.streams._IN_MEMORY_BYTES", 100)
    monkeypatch.setattr("glyphparts.inputs.streams._CHUNK_BYTES", 64)
    with gzip.open(io.BytesIO(gzip.compress(counter.read_bytes()))) as stream:
        assert [page.error for page in pages(stream)] == [None] * 30


def test_a_dash_is_standard_input():
    done = command("read", "-", "--format", "jsonl", stdin=encoded("PNG", "245"))
    assert (json.loads(done.stdout)["image"], json.loads(done.stdout)["text"]) == ("-", "245")
    assert command("classify", "-", stdin=b"").exit_code == 1
    assert "only once" in str(command("spot", "-", "-").exception)


def test_a_scanned_pdf_gives_back_its_scans(reader):
    data = encoded("PDF", "245", "378", resolution=300, quality=100)
    for page, text in zip(pages(data), ["245", "378"], strict=True):
        np.testing.assert_allclose(page.pixels, line(text), atol=3)
    assert [(each.page, each.text) for each in reader(data)] == [(1, "245"), (2, "378")]


def test_a_drawn_pdf_is_rendered_at_the_resolution_asked_for(reader):
    assert reader(vector_pdf()).text == "4827"
    assert pages(b"\r\n" + vector_pdf())[0].pixels.shape == (200, 400)
    assert pages(vector_pdf(page="/Rotate 90"), dpi=72)[0].pixels.shape == (144, 72)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (vector_pdf()[:100], "damaged or truncated"),
        (vector_pdf("14000 14000"), "limit of 250 megapixels"),
        (vector_pdf(trailer="/Encrypt<</Filter/Standard/V 1/R 2/O(a)/U(b)/P -4>>"), "password"),
        (b"\0\0\0\x18ftypisom" + bytes(99), "damaged"),
    ],
    ids=range(4),
)
def test_a_bad_pdf_or_video_is_refused_with_its_cause(data, cause):
    assert cause in pages(data)[0].error


@pytest.mark.parametrize(
    ("name", "codec"),
    [
        ("a.mp4", "libx264"),
        ("a.mov", "mpeg4"),
        ("a.webm", "libvpx-vp9"),
        ("a.avi", "mpeg4"),
        ("a.ts", "libx264"),
        ("a.mpg", "mpeg2video"),
        ("a.flv", "flv"),
        ("a.wmv", "wmv2"),
    ],
)
def test_each_frame_comes_with_its_time_and_colour(name, codec, tmp_path):
    colours = [(200, 8 * number, 30) for number in range(25)]
    frames = [np.full((48, 64, 3), each, np.uint8) for each in colours]
    found = pages(write_video(tmp_path / name, frames, 25, codec).rename(tmp_path / "unnamed"))
    assert [(p.page, p.time) for p in found] == [(n + 1, round(n / 25, 3)) for n in range(25)]
    np.testing.assert_allclose([page.pixels[20, 20] for page in found], colours, atol=6)


def test_a_rate_takes_the_frames_on_show_at_its_ticks(tmp_path):
    even = write_video(tmp_path / "a.mkv", [line("1")] * 60, 30)
    assert [page.page for page in pages(even, fps=2)] == [1, 16, 31, 46]
    assert len(pages(even, fps=30)) == len(pages(even, fps=float("inf"))) == 60
    uneven = write_video(tmp_path / "b.mkv", [line("1")] * 4, times=[0, 100, 200, 3500])
    assert [page.time for page in pages(uneven, fps=1)] == [0, 0.2]


@pytest.mark.skipif(not hasattr(av.VideoStream, "set_display_rotation"), reason="an older PyAV")
def test_a_phones_video_is_turned_upright(tmp_path):
    path = write_video(tmp_path / "a.mp4", [np.rot90(line("245"), -1)], rotation=90, crf="1")
    np.testing.assert_allclose(pages(path)[0].pixels[..., 0], line("245"), atol=8)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi"])
def test_a_truncated_video_keeps_its_start_and_reports_the_loss(name, tmp_path):
    noise = np.random.default_rng(0).integers(0, 256, (30, 48, 64), np.uint8)
    data = write_video(tmp_path / name, noise, codec="mpeg4").read_bytes()
    *kept, last = pages(data[: len(data) * 2 // 3])
    assert 5 < len(kept) < 30 and not any(page.error for page in kept)
    assert "truncated" in last.error or "damaged" in last.error


@pytest.mark.parametrize(
    ("limit", "cause"), [("MAX_VIDEO_SECONDS", "hours"), ("MAX_FRAME_PIXELS", "256 x 48")]
)
def test_a_video_past_a_limit_is_refused_before_any_frame(counter, limit, cause, monkeypatch):
    monkeypatch.setattr(f"glyphparts.inputs.video.{limit}", 2)
    (page,) = pages(counter)
    assert cause in page.error


@pytest.mark.parametrize("kind", ["GIF", "PNG", "WEBP", "AVIF"])
def test_an_animation_is_followed_when_asked(kind):
    data = encoded(kind, "245", "378", "96", duration=[100, 2000, 300])
    results = glyphparts.read(data, changes=True)
    assert [(r.time, r.text) for r in results] == [(0, "245"), (0.1, "378"), (2.1, "96")]
    assert [page.page for page in pages(data, fps=1)] == [1, 2]
    assert pages(encoded(kind, "7"), fps=1)[0].time is None


def counting(monkeypatch, reader):
    calls, original = [], reader.__call__
    monkeypatch.setattr(reader, "__call__", lambda *a, **k: calls.append(1) or original(*a, **k))
    return calls


@pytest.mark.parametrize("workers", [1, 3])
def test_a_region_is_read_again_only_when_it_changes(counter, workers, monkeypatch):
    calls = counting(monkeypatch, RegionReader)
    results = glyphparts.spot(counter, regions=["4,4,100,40", "132,4,100,40"], workers=workers)
    assert [r.text for r in results] == ["245\n96"] * 10 + ["378\n96"] * 15 + ["245\n96"] * 5
    assert len(calls) == 4


def test_a_line_that_stands_still_is_read_once(reader, tmp_path, monkeypatch):
    calls = counting(monkeypatch, LineReader)
    results = reader(write_video(tmp_path / "a.mp4", [line("245")] * 9, crf="10"))
    assert [r.text for r in results] == ["245"] * 9 and len(calls) == 1


def test_a_point_or_faint_text_is_a_change_but_noise_is_not():
    still, dotted = Still(line("25"), (4, 4, 100, 40)), line("25")
    dotted[34, 31] = 200
    noise = np.random.default_rng(0).integers(-5, 6, dotted.shape)
    assert still.lasts_in((line("25") + noise).clip(0, 255).astype(np.uint8))
    assert not still.lasts_in(dotted)
    assert not Still(line("25", 120, 128), None).lasts_in(line("26", 120, 128))


def test_the_command_prints_the_changes_with_their_times(counter, tmp_path):
    options = counter, "--region", "4,4,100,40", "--changes"
    expected = [("0.000", "245"), ("1.000", "378"), ("2.500", "245")]
    text = command("spot", *options).stdout
    assert text == "".join(f"==> {counter}, {time} s <==\n{each}\n" for time, each in expected)
    table = command("spot", *options, "--fps", 1, "--format", "csv", "--draw", tmp_path).stdout
    assert {row["time"] for row in csv.DictReader(io.StringIO(table))} == {"0.0", "1.0"}
    assert sorted(os.listdir(tmp_path)) == [f"a.page{n}.spotted.png" for n in (1, 11, 21)]


def test_each_video_starts_its_own_changes(tmp_path):
    path = write_video(tmp_path / "a.mp4", [line("7")] * 3)
    assert [each.time for each in glyphparts.classify([path, path], changes=True)] == [0, 0]
    assert len(glyphparts.classify(path, changes=True)) == 1


@pytest.mark.parametrize("options", [{"fps": 0}, {"fps": float("nan")}, {"dpi": 0}, {"dpi": 1e9}])
def test_a_senseless_rate_or_resolution_is_refused(options):
    with pytest.raises(UsageError):
        glyphparts.LineReader(**options)


def test_frames_are_let_go_as_a_video_is_read(tmp_path, monkeypatch):
    from glyphparts.inputs import video

    held, original = [], video._pixels

    def watched(*arguments):
        held.append(weakref.ref(pixels := original(*arguments)))
        return pixels

    monkeypatch.setattr(video, "_pixels", watched)
    path = write_video(tmp_path / "a.mp4", [np.tile(line("7"), (1, 2))] * 80)
    monkeypatch.setattr("glyphparts.api.reading._BATCH_BYTES", 1)
    results = glyphparts.LineReader(workers=1).stream(path)
    assert max(sum(each() is not None for each in held) for _ in results) < 8
    assert len(held) == 80
