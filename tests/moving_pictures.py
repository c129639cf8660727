"""Videos for tests and benchmarks."""

from fractions import Fraction

import av
import numpy as np


def write_video(path, frames, fps=10, codec="libx264", times=None, rotation=0, **options):
    """Grey or RGB arrays of even sides. `times`, in milliseconds, give an uneven frame rate."""
    muxing = {"movflags": "faststart"} if str(path).endswith(".mp4") else {}
    with av.open(str(path), "w", options=muxing) as container:
        stream = container.add_stream(codec, fps, options)
        stream.cctx.thread_count = 1
        if times:
            stream.cctx.time_base = Fraction(1, 1000)
        if rotation:
            stream.set_display_rotation(rotation)
        for number, pixels in enumerate(frames):
            if number == 0:
                stream.cctx.height, stream.cctx.width = pixels.shape[:2]
            kind = "gray" if pixels.ndim == 2 else "rgb24"
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), kind)
            frame.pts = times[number] if times else number
            frame.time_base = Fraction(1, 1000 if times else fps)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path
