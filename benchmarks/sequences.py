"""Long PDFs and videos: their memory, and how fast regions are followed."""

from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from benchmarks.harness import Bench, once
from benchmarks.processes import glyphparts
from benchmarks.table import Table
from glyphparts.glyph import Pixels
from glyphparts.inputs.images import find_images, read_image
from tests.moving_pictures import write_video

_FPS, _CLIP_SECONDS = 30, 5
_WIDTH, _HEIGHT = 1920, 1080
_REGIONS = [(80, 60, 220, 48), (340, 60, 220, 48), (600, 60, 220, 48)]


def table(bench: Bench) -> Table:
    result = Table(
        "`spot --workers 1` as a whole process, start-up included. The videos are 1080p H.264 at "
        f"{_FPS} frames a second: a clip of a moving photograph, repeated. Every frame is read in "
        "three regions, of which one changes once a second, one five times, and one never. Without "
        "a panel behind the text, no region ever stands still. The PDFs are A4 scans at 150 dpi.",
        ["Input", "Frames or pages", "A CPU second", "Peak MB", "Regions right, %"],
    )
    regions = [word for box in _REGIONS for word in ("--region", ",".join(map(str, box)))]
    options = "--format", "jsonl", "--workers", 1
    glyphparts("spot", _video(bench, True, _CLIP_SECONDS), *regions, "--fps", 1)  # compiles
    for panel, seconds in ((True, 10), (True, 60), (False, 10)):
        done = glyphparts("spot", _video(bench, panel, seconds), *regions, *options)
        right = [
            region["text"] == text
            for number, record in enumerate(done.records)
            for region, text in zip(record["regions"], _texts(number), strict=True)
        ]
        name = f"{seconds} s of video, {'with' if panel else 'without'} a panel"
        count = len(done.records)
        result.add(name, count, count / done.cpu_seconds, done.peak_megabytes, 100 * np.mean(right))
    for pages in (4, 20):
        done = glyphparts("spot", _pdf(bench, pages), *options)
        count = len(done.records)
        result.add("A PDF", count, count / done.cpu_seconds, done.peak_megabytes, None)
    return result


def _texts(frame: int) -> list[str]:
    frame %= _FPS * _CLIP_SECONDS
    return [f"12:{34 + frame // _FPS}", str(48250 + 75 * (frame // 6)), "HARBOUR"]


def _frames(bench: Bench, panel: bool) -> Iterator[Pixels]:
    photograph = Image.fromarray(read_image(next(find_images([bench.path("backgrounds")]))))
    count, font = _FPS * _CLIP_SECONDS, ImageFont.load_default(36)
    wide = photograph.convert("RGB").resize((_WIDTH + 4 * count, _HEIGHT))
    for number in range(count):
        frame = wide.crop((4 * number, 0, 4 * number + _WIDTH, _HEIGHT))
        draw = ImageDraw.Draw(frame)
        if panel:
            draw.rectangle((50, 35, 850, 135), (20, 30, 60))
        for (x, y, _, _), text in zip(_REGIONS, _texts(number), strict=True):
            draw.text((x + 12, y + 2), text, "white", font, stroke_width=2, stroke_fill="black")
        yield np.asarray(frame)


@once
def _clip(bench: Bench, panel: bool) -> Path:
    path = bench.new_folder() / "clip.mp4"
    write_video(path, _frames(bench, panel), _FPS, preset="veryfast")
    return path


def _video(bench: Bench, panel: bool, seconds: int) -> Path:
    """The clip over and over, as encoding takes far longer than reading."""
    path = bench.new_folder() / "video.mp4"
    with av.open(_clip(bench, panel)) as clip, av.open(path, "w") as video:
        source = clip.streams.video[0]
        stream = video.add_stream_from_template(source)
        for start in range(0, seconds, _CLIP_SECONDS):
            clip.seek(0)
            for packet in clip.demux(source):
                if packet.dts is not None and packet.pts is not None and packet.time_base:
                    shift = round(start / packet.time_base)
                    packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                    packet.stream = stream
                    video.mux(packet)
    return path


def _pdf(bench: Bench, count: int) -> Path:
    pages = [Image.new("L", (1240, 1754), "white") for _ in range(count)]
    for number, page in enumerate(pages, 1):
        text = f"Delivery note {number}\nTotal {1234 * number:,}.50"
        ImageDraw.Draw(page).text((150, 150), text, "black", ImageFont.load_default(36))
    path = bench.new_folder() / "scans.pdf"
    pages[0].save(path, save_all=True, append_images=pages[1:], resolution=150)
    return path
