"""Between a learner in PyTorch and the file that teaching starts from."""

import io
import warnings

import numpy as np
import onnx
import torch
from onnx import numpy_helper

from glyphparts.errors import UsageError
from glyphparts.lines import network, words
from glyphparts.lines.strip import HEIGHT
from glyphparts.storage.model_file import Model
from glyphparts.training.corpus import pretraining_labels
from glyphparts.training.network import LineNetwork
from glyphparts.training.objective import SHARPNESS, Learner

_HALVED = ".half"


def export_network(learner: Learner, settings: dict[str, object]) -> Model:
    """Its layers stay unfused and keep their names, so that training can go on from the file."""
    copy = LineNetwork().eval()
    copy.load_state_dict(learner.network.state_dict())
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        torch.onnx.export(
            copy,
            (torch.zeros(1, 1, HEIGHT, 2 * HEIGHT),),
            file,  # type: ignore[arg-type]
            input_names=["strips"],
            output_names=["parts", "band"],
            dynamic_axes={"strips": {3: "width"}, "parts": {1: "steps"}, "band": {1: "steps"}},
            opset_version=17,
            do_constant_folding=False,
            dynamo=False,  # the newer exporter renames and fuses the weights
        )
    graph = _in_half_precision(onnx.load_from_string(file.getvalue())).SerializeToString()
    vectors = SHARPNESS * torch.nn.functional.normalize(learner.words.detach().cpu(), dim=1)
    sections = {
        network.SECTION: {"graph": np.frombuffer(graph, np.uint8)},
        words.SECTION: words.LineWords.of(pretraining_labels(), vectors.numpy()).arrays(),
    }
    return Model((), sections, settings)


def _in_half_precision(model: onnx.ModelProto) -> onnx.ModelProto:
    """Every model carries the network. ONNX Runtime widens the weights again as it loads them."""
    for weights in model.graph.initializer:
        if len(weights.dims) > 1:
            name, values = weights.name, numpy_helper.to_array(weights)
            weights.CopyFrom(numpy_helper.from_array(values.astype(np.float16), name + _HALVED))
            widen = onnx.helper.make_node("Cast", [weights.name], [name], to=onnx.TensorProto.FLOAT)
            model.graph.node.insert(0, widen)
    return model


def import_network(model: Model, learner: Learner) -> None:
    """Undo `export_network`. A class that the file lacks keeps its random word."""
    graph = onnx.load_from_string(model.sections[network.SECTION]["graph"].tobytes()).graph
    state = {
        each.name.removesuffix(_HALVED): torch.tensor(numpy_helper.to_array(each))
        for each in graph.initializer
    }
    try:
        learner.network.load_state_dict(state)
    except RuntimeError as error:
        raise UsageError(
            "the network to start from has other layers than this release's"
        ) from error
    known = words.LineWords.from_arrays(model.sections[words.SECTION])
    row_of = {label: row for row, label in enumerate(known.labels.tolist())}
    with torch.no_grad():
        for word, label in zip(learner.words, pretraining_labels(), strict=True):
            if label in row_of:
                word.copy_(torch.tensor(known.vectors[row_of[label]] / SHARPNESS))
