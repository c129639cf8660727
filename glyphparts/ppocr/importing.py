"""From PP-OCR's files to a model's sections. Layers are found by structure, as names differ."""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
import yaml

from glyphparts.errors import UsageError
from glyphparts.inputs.text import read_text
from glyphparts.ppocr.files import NAME
from glyphparts.storage.model_file import Section

NOTICE = (
    "This model holds PP-OCR, Copyright PaddlePaddle Authors, under the Apache License 2.0 "
    "(https://www.apache.org/licenses/LICENSE-2.0). Its recogniser is cut before its last layer."
)


def import_recogniser(path: Path, listing: Path | None) -> Section:
    """The graph up to its last matrix product, and that product's weights as words."""
    try:
        model = onnx.load_model_from_string(path.read_bytes())
        makers = {name: node for node in model.graph.node for name in node.output}
        constants = {each.name: each for each in model.graph.initializer}
        constants |= {
            x.output[0]: x.attribute[0].t for x in makers.values() if x.op_type == "Constant"
        }

        def source(name: str) -> str:
            while name in makers and makers[name].op_type in ("Identity", "Softmax"):
                name = makers[name].input[0]
            return name

        def operands(node: Any, kind: str) -> tuple[str, np.ndarray]:
            if node.op_type != kind:
                raise ValueError(f"it has {node.op_type} where {kind} belongs")
            flowing, fixed = sorted(map(source, node.input), key=constants.__contains__)
            return flowing, onnx.numpy_helper.to_array(constants[fixed])

        product, biases = operands(makers[source(model.graph.output[0].name)], "Add")
        final, weights = operands(makers[product], "MatMul")
        pooled = [x for x in model.graph.node if x.op_type == "AveragePool"][-1].output[0]
        labels = ["", *_characters(model, listing), " "]  # CTC's blank comes first
        if len(labels) != len(biases):
            raise ValueError(f"it has {len(biases)} outputs for {len(labels)} characters")
    except UsageError:
        raise
    except Exception as error:  # protobuf's errors share no narrower base
        raise UsageError(f"{path} is not a PP-OCR recogniser: {error}") from error
    _cut(model, [final, pooled])
    return {
        "name": np.array(NAME),
        "notice": np.array(NOTICE),
        "recogniser": np.frombuffer(model.SerializeToString(), np.uint8),
        "labels": np.array(labels),
        "weights": weights.T.astype(np.float16),
        "biases": biases.astype(np.float32),
    }


def _characters(model: onnx.ModelProto, listing: Path | None) -> list[str]:
    for each in model.metadata_props:
        if each.key == "character":
            return str(each.value).strip("\r\n").replace("\r\n", "\n").split("\n")
    if listing is None:
        raise ValueError("it lists no characters, and no inference.yml lies beside it")
    # Every scalar stays text, or `y` and `1` would not.
    return list(yaml.load(read_text(listing), yaml.BaseLoader)["PostProcess"]["character_dict"])


def _cut(model: onnx.ModelProto, outputs: list[str]) -> None:
    """Keep only what the outputs need. ONNX's own extractor wants shapes that these files lack."""
    graph, needed, nodes = model.graph, set(outputs), []
    for node in reversed(graph.node):
        if needed.intersection(node.output):
            needed.update(node.input)
            nodes.append(node)
    weights = [each for each in graph.initializer if each.name in needed]
    ends = [onnx.helper.make_tensor_value_info(x, onnx.TensorProto.FLOAT, None) for x in outputs]
    graph.CopyFrom(onnx.helper.make_graph(nodes[::-1], graph.name, graph.input, ends, weights))
    del model.metadata_props[:]
