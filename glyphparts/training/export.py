"""Between a learner in PyTorch and the file that teaching starts from."""

import warnings
from collections.abc import Iterable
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
from glyphparts.lines.strip import HEIGHT
from glyphparts.storage.model_file import Model
from glyphparts.training.corpus import pretraining_labels
from glyphparts.training.network import LineNetwork
from glyphparts.training.objective import SHARPNESS, Learner

_WEIGHTS = "weights"  # the section from which training can go on; models do not carry it


def export_network(
    learner: Learner, strips: Iterable[Floats], settings: dict[str, object]
) -> Model:
    """Some (1, 1, HEIGHT, W) `strips` show the range of each layer's values."""
    state = {name: each.detach().cpu() for name, each in learner.network.state_dict().items()}
    copy = LineNetwork().eval()
    copy.load_state_dict(state)
    vectors = SHARPNESS * torch.nn.functional.normalize(learner.words.detach().cpu(), dim=1)
    sections = {
        network.SECTION: {"graph": np.frombuffer(_integer_graph(copy, strips), np.uint8)},
        words.SECTION: words.LineWords.of(pretraining_labels(), vectors.numpy()).arrays(),
        _WEIGHTS: {name: (x.half() if x.ndim > 1 else x).numpy() for name, x in state.items()},
    }
    return Model((), sections, settings)


def _integer_graph(layers: LineNetwork, strips: Iterable[Floats]) -> bytes:
    """In 8 bits it runs half as fast again. The band's head stays exact, as it gives places."""
    inputs = ({"strips": each} for each in strips)
    with TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        exact, fused, rounded = (Path(folder, name) for name in ("exact", "fused", "rounded"))
        torch.onnx.export(
            layers,
            (torch.zeros(1, 1, HEIGHT, 2 * HEIGHT),),
            str(exact),
            input_names=["strips"],
            output_names=["parts", "band"],
            dynamic_axes={"strips": {3: "width"}, "parts": {1: "steps"}, "band": {1: "steps"}},
            opset_version=17,
            dynamo=False,  # the newer exporter drops the names that tell the head's nodes
        )
        quantization.quant_pre_process(exact, fused, skip_symbolic_shape=True)
        quantization.quantize_static(
            fused,
            rounded,
            SimpleNamespace(get_next=lambda: next(inputs, None)),
            quantization.QuantFormat.QOperator,
            op_types_to_quantize=["Conv", "Add", "Relu"],
            per_channel=True,
            reduce_range=True,  # or sums overflow on processors without VNNI
            activation_type=quantization.QuantType.QUInt8,
            nodes_to_exclude=[x.name for x in onnx.load(fused).graph.node if "/band/" in x.name],
        )
        return rounded.read_bytes()


def import_network(model: Model, learner: Learner) -> None:
    """Undo `export_network`. A class that the file lacks keeps its random word."""
    try:
        state = {name: torch.tensor(each) for name, each in model.sections[_WEIGHTS].items()}
        learner.network.load_state_dict(state)
    except (KeyError, RuntimeError) as error:
        raise UsageError("pretraining.start names no network of this release's layers") from error
    known = words.LineWords.from_arrays(model.sections[words.SECTION])
    row_of = {label: row for row, label in enumerate(known.labels.tolist())}
    with torch.no_grad():
        for word, label in zip(learner.words, pretraining_labels(), strict=True):
            if label in row_of:
                word.copy_(torch.tensor(known.vectors[row_of[label]] / SHARPNESS))
