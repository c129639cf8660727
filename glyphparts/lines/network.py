"""Running a line network, which turns a strip into a part at every step."""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from glyphparts.errors import ModelError
from glyphparts.glyph import Floats, Pixels
from glyphparts.lines.strip import BAND_VALUES, HEIGHT, STEP, standardise

SECTION = "line-network"
# A model without classes: the network, and a word for each class that it was pretrained on.
PACKAGED_NETWORK = Path(str(resources.files("glyphparts"))) / "data" / "line-network.model"


@dataclass(frozen=True, slots=True, eq=False)
class Steps:
    """What a network sees at the T steps of one strip."""

    parts: Floats  # (T, D) of unit length
    band: Floats  # (T, BAND_VALUES); see `lines.strip`


class LineNetwork(Protocol):
    dimensions: int

    def __call__(self, strip: Pixels) -> Steps:
        """Describe a (HEIGHT, T * STEP) grey strip. Safe to call from several threads."""


class OnnxNetwork:
    """Our own convolutional network, from a model's section."""

    def __init__(self, section: Mapping[str, NDArray[Any]]) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_mem_pattern = False  # it would keep a plan for every width
        options.log_severity_level = 4  # its faults are raised as well
        try:
            self._session = onnxruntime.InferenceSession(
                section["graph"].tobytes(), options, providers=["CPUExecutionProvider"]
            )
            probe = self(np.zeros((HEIGHT, 2 * STEP), np.uint8))
            if probe.band.shape != (2, BAND_VALUES) or len(probe.parts) != 2:
                raise ValueError("its outputs are misshapen")
            self.dimensions = probe.parts.shape[1]
        except MemoryError:
            raise
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            reason = str(error).partition("\n")[0]
            raise ModelError(f"the model's line network cannot be run: {reason}") from error

    def __call__(self, strip: Pixels) -> Steps:
        parts, band = self._session.run(None, {"strips": standardise(strip)[None, None]})
        return Steps(parts[0], band[0])
