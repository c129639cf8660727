"""Between a learner in PyTorch and the file that teaching starts from."""

import warnings
from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace

import numpy as np
import onnx
import torch
from onnxruntime import quantization

from glyphparts.errors import UsageError
from glyphparts.glyph import Floats
from glyphparts.lines import network, words
from glyphparts.spotting import text_maps
from glyphparts.storage.model_file import Model, Section
from glyphparts.training.corpus import pretraining_labels
from glyphparts.training.detector import DetectorLearner
from glyphparts.training.objective import SHARPNESS, Learner

_WEIGHTS = "weights"  # the section from which training can go on; models do not carry it


def export_network(
    learner: Learner, strips: Sequence[Floats], settings: dict[str, object]
) -> Model:
    """Some (1, 1, HEIGHT, W) `strips` show the range of each layer's values."""
    axes = {"strips": {3: "width"}, "parts": {1: "steps"}, "band": {1: "steps"}}
    vectors = SHARPNESS * torch.nn.functional.normalize(learner.words.detach().cpu(), dim=1)
    sections = {
        network.SECTION: _integer_graph(learner.network, strips, axes, "/band/"),
        words.SECTION: words.LineWords.of(pretraining_labels(), vectors.numpy()).arrays(),
        _WEIGHTS: _weights(learner.network),
    }
    return Model((), sections, settings)


def export_detector(
    learner: DetectorLearner, pictures: Sequence[Floats], settings: dict[str, object]
) -> Model:
    axes = {"pictures": {2: "height", 3: "width"}, "maps": {2: "rows", 3: "columns"}}
    graph = _integer_graph(learner.network, pictures, axes, "/head/")
    return Model((), {text_maps.SECTION: graph, _WEIGHTS: _weights(learner.network)}, settings)


def _weights(layers: torch.nn.Module) -> Section:
    state = layers.state_dict().items()
    return {name: (x.half() if x.ndim > 1 else x).detach().cpu().numpy() for name, x in state}


def _integer_graph(
    layers: torch.nn.Module, typical: Sequence[Floats], axes: dict[str, dict[int, str]], head: str
) -> Section:
    """In 8 bits it runs half as fast again. The `head` stays exact, as it gives places.

    `axes` are those that may vary, of the input and then of each output.
    """
    source, *outputs = axes
    inputs = ({source: each} for each in typical)
    with TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        exact, fused, rounded = (Path(folder, name) for name in ("exact", "fused", "rounded"))
        torch.onnx.export(
            deepcopy(layers).cpu().eval(),
            (torch.from_numpy(typical[0]),),
            str(exact),
            input_names=[source],
            output_names=outputs,
            dynamic_axes=axes,
            opset_version=17,
            dynamo=False,  # the newer exporter drops the names that tell the head's nodes
        )
        quantization.quant_pre_process(exact, fused, skip_symbolic_shape=True)
        quantization.quantize_static(
            fused,
            rounded,
            SimpleNamespace(get_next=lambda: next(inputs, None)),
            quantization.QuantFormat.QOperator,
            op_types_to_quantize=["Conv", "Add", "Relu", "Resize"],
            per_channel=True,
            reduce_range=True,  # or sums overflow on processors without VNNI
            activation_type=quantization.QuantType.QUInt8,
            nodes_to_exclude=[x.name for x in onnx.load(fused).graph.node if head in x.name],
        )
        return {"graph": np.frombuffer(rounded.read_bytes(), np.uint8)}


def import_weights(model: Model, learner: Learner | DetectorLearner) -> None:
    try:
        state = {name: torch.tensor(each) for name, each in model.sections[_WEIGHTS].items()}
        learner.network.load_state_dict(state)
    except (KeyError, RuntimeError) as error:
        raise UsageError("pretraining.start names no network of this release's layers") from error


def import_network(model: Model, learner: Learner) -> None:
    """Undo `export_network`. A class that the file lacks keeps its random word."""
    import_weights(model, learner)
    known = words.LineWords.from_arrays(model.sections[words.SECTION])
    row_of = {label: row for row, label in enumerate(known.labels.tolist())}
    with torch.no_grad():
        for word, label in zip(learner.words, pretraining_labels(), strict=True):
            if label in row_of:
                word.copy_(torch.tensor(known.vectors[row_of[label]] / SHARPNESS))
