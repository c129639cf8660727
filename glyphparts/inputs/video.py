"""The frames of a video, decoded by FFmpeg through PyAV."""

from collections.abc import Iterator
from functools import partial
from typing import IO

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter

from glyphparts.errors import ImageError
from glyphparts.glyph import Pixels
from glyphparts.inputs.frames import Frame
from glyphparts.inputs.limits import MAX_FRAME_PIXELS, MAX_VIDEO_SECONDS

_USUAL_FPS = 25
_MISSING_SECONDS = 0.5  # less is within what containers round off or edit out


def video_frames(file: IO[bytes], demuxer: str) -> Iterator[Frame]:
    """Naming the demuxer keeps FFmpeg from playlists, which would open other files and URLs."""
    try:
        with av.open(file, "r", demuxer) as container:
            yield from _frames(container)
    except av.FFmpegError as error:
        raise ImageError("the video is damaged or truncated") from error


def _frames(container: InputContainer) -> Iterator[Frame]:
    stream = _picture_stream(container)
    converter, step = VideoReformatter(), 1 / float(stream.guessed_rate or _USUAL_FPS)
    last: Frame | None = None
    origin = 0.0
    for frame in _decoded(container, stream):
        if last is None:
            origin, start = frame.time or 0.0, 0.0
        else:
            start = last.end if frame.time is None else max(frame.time - origin, last.start)
            yield last._replace(end=start)  # a screen recording holds a frame for any time
        length = float(frame.duration * frame.time_base) if frame.time_base else 0
        last = Frame(start, start + (length or step), partial(_pixels, converter, frame))
    if last is None:
        raise ImageError("the video has no frame that can be decoded")
    yield last


def _picture_stream(container: InputContainer) -> av.VideoStream:
    stream = container.streams.best("video")
    if not isinstance(stream, av.VideoStream):
        raise ImageError("the file has no video in it")
    if stream.cctx is None:
        raise ImageError("the video's codec is not supported")
    if (container.duration or 0) / av.time_base > MAX_VIDEO_SECONDS:
        raise ImageError(f"the video is over the limit of {MAX_VIDEO_SECONDS // 3600} hours")
    if stream.cctx.width * stream.cctx.height > MAX_FRAME_PIXELS:
        raise ImageError(
            f"frames of {stream.cctx.width} x {stream.cctx.height} pixels are over the limit of "
            f"{MAX_FRAME_PIXELS // 10**6} megapixels"
        )
    stream.cctx.thread_count = 1  # all parallelism is ours
    stream.cctx.options = {"max_pixels": str(2 * MAX_FRAME_PIXELS)}  # if they grow later
    return stream


def _decoded(container: InputContainer, stream: av.VideoStream) -> Iterator[av.VideoFrame]:
    """Like a player, go on past damage. Unlike one, say in the end that something was lost."""
    damaged, reached = 0, 0.0
    for packet in container.demux():  # sound too, which may outlast the picture
        if packet.pts is not None and packet.time_base:
            reached = max(reached, float((packet.pts + (packet.duration or 0)) * packet.time_base))
        if packet.stream_index != stream.index:
            continue
        try:
            frames = stream.decode(packet)
        except av.InvalidDataError:
            damaged += 1
        else:
            whole = [each for each in frames if not each.is_corrupt]
            damaged += len(frames) - len(whole)
            yield from whole
    declared = (container.duration or 0) / av.time_base
    if reached < declared - _MISSING_SECONDS:
        raise ImageError(f"the video is truncated after {reached:.1f} of {declared:.1f} seconds")
    if damaged:
        raise ImageError(f"the video is damaged, and {damaged} of its frames could not be decoded")


def _pixels(converter: VideoReformatter, frame: av.VideoFrame) -> Pixels:
    pixels = converter.reformat(frame, format="rgb24", threads=1).to_ndarray()
    return np.ascontiguousarray(np.rot90(pixels, round(frame.rotation / 90)), np.uint8)
