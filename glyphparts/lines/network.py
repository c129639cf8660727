"""Running a line network, which turns the line in a frame into a part at every step."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Protocol

import numpy as np

from glyphparts.errors import ModelError
from glyphparts.glyph import Floats, Pixels
from glyphparts.lines import words
from glyphparts.lines.framing import Frame
from glyphparts.lines.strip import BAND_VALUES, HEIGHT, STEP, standardise, to_grey
from glyphparts.storage.model_file import Model, Section

SECTION = "line-network"
OWN = "glyphparts"
NETWORKS = {OWN: f"{__name__}:OnnxNetwork", "ppocr": "glyphparts.ppocr.network:PaddleNetwork"}
# A model without classes: the network, and a word for each class that it was pretrained on.
PACKAGED_NETWORK = Path(str(resources.files("glyphparts"))) / "data" / "line-network.model"


@dataclass(frozen=True, slots=True, eq=False)
class Steps:
    """What a network sees at T even steps along a frame. Networks differ in T for one frame."""

    frame: Frame  # the one that was given, with a width of T * STEP
    strip: Pixels  # (HEIGHT, T * STEP) grey
    parts: Floats  # (T, D) of about unit length
    band: Floats  # (T, BAND_VALUES); see `lines.strip`


class LineNetwork(Protocol):
    """Several threads may use one at once."""

    dimensions: int
    further_looks: int  # the most that a doubtful line is worth
    sure: float  # the confidence at which the first look is enough
    is_centred: bool  # whether it marks each character at its very middle

    def prepare(self, image: Pixels) -> Pixels:
        """A grey or RGB image as the other methods want it. A second call costs nothing."""

    def aim(self, image: Pixels, frame: Frame) -> Frame:
        """The frame for the first look at the line that a frame holds."""

    def look(self, image: Pixels, frame: Frame) -> Steps: ...


def open_network(section: Section) -> LineNetwork:
    """The network that a model's section holds."""
    if (name := name_of(section)) not in NETWORKS:
        raise ModelError(f"the model needs the line network {name!r}; upgrade glyphparts")
    opened: LineNetwork = resolve_name(NETWORKS[name])(section)
    return opened


def open_with_words(model: Model) -> tuple[LineNetwork, words.LineWords]:
    taught = words.LineWords.from_arrays(model.sections[words.SECTION])
    opened = open_network(model.sections.get(SECTION, {}))
    if taught.vectors.shape[1] != opened.dimensions:
        raise ModelError("the model is damaged: its line words do not fit its network")
    return opened, taught


def name_of(section: Section) -> str:
    return str(section.get("name", OWN))


def own_part(section: Section) -> Section:
    """Our own network, which goes with any other."""
    return {key: array for key, array in section.items() if key == "graph"}


class OnnxNetwork:
    """Our own convolutional network."""

    further_looks, sure, is_centred = 3, 0.8, True

    def __init__(self, section: Section) -> None:
        with refusing_damage("line network"):
            self._session = open_session(section["graph"].tobytes())
            parts, band = self.describe(np.zeros((HEIGHT, 2 * STEP), np.uint8))
            if band.shape != (2, BAND_VALUES) or len(parts) != 2:
                raise ValueError("its outputs are misshapen")
            self.dimensions = parts.shape[1]

    def prepare(self, image: Pixels) -> Pixels:
        return to_grey(image)

    def aim(self, image: Pixels, frame: Frame) -> Frame:
        return frame

    def look(self, image: Pixels, frame: Frame) -> Steps:
        strip = frame.cut(image)
        return Steps(frame, strip, *self.describe(strip))

    def describe(self, strip: Pixels) -> tuple[Floats, Floats]:
        """The parts and the band of a (HEIGHT, T * STEP) grey strip."""
        parts, band = self._session.run(None, {"strips": standardise(strip)[None, None]})
        return parts[0], band[0]


def open_session(graph: bytes) -> Any:
    """An ONNX Runtime session that works in the thread that calls it."""
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # in case it was imported before we were

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_mem_pattern = False  # it would keep a plan for every width
    options.log_severity_level = 4  # its faults are raised as well
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


@contextmanager
def refusing_damage(network: str) -> Iterator[None]:
    try:
        yield
    except MemoryError, ModelError:
        raise
    except Exception as error:  # ONNX Runtime's errors share no narrower base
        reason = str(error).partition("\n")[0]
        raise ModelError(f"the model's {network} cannot be run: {reason}") from error
