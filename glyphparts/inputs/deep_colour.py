"""Colour of more than 8 bits a sample, through OpenCV: Pillow keeps only the top 8."""

from typing import IO, Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from glyphparts.errors import ImageError
from glyphparts.inputs.streams import is_on_disk


def leaves_top_bit_unused(image: Image.Image) -> bool:
    """If the file has 16 bits a sample, its picture then lies partly in those that Pillow drops."""
    return image.mode in ("LA", "RGB", "RGBA") and all(
        np.asarray(image.getchannel(band).getextrema())[1] < 128
        for band in image.mode.removesuffix("A")
    )


def read_samples(file: IO[bytes], page: int = 0) -> NDArray[Any]:
    """(H, W) or (H, W, C) values as they are stored, with colour in the order RGB."""
    import cv2

    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    file.seek(0)
    data = np.memmap(file, np.uint8, "r") if is_on_disk(file) else np.frombuffer(file.read(), "B")
    decoded, pages = cv2.imdecodemulti(data, cv2.IMREAD_UNCHANGED, None, (page, page + 1))
    if not decoded:
        raise ImageError("the file is damaged, or the layout of its samples is not supported")
    samples = pages[0]
    if samples.ndim == 3 and samples.shape[2] >= 3:
        return samples[..., [2, 1, 0, 3][: samples.shape[2]]]
    return samples
