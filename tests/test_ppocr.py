"""PP-OCR as a line network: a tiny network of its shape, and the real one where it is installed."""

import hashlib
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import onnx
import pytest
import yaml
from onnx import helper, numpy_helper
from test_read import line

import glyphparts
from glyphparts.baselines import rapidocr
from glyphparts.errors import UsageError
from glyphparts.lines.framing import Frame
from glyphparts.lines.network import PACKAGED_NETWORK, open_network, open_session
from glyphparts.ppocr import files
from glyphparts.ppocr.importing import import_recogniser
from glyphparts.ppocr.network import PaddleNetwork
from glyphparts.storage.model_file import read_model

LABELS = list("0123456789y:")
RNG = np.random.default_rng(0)
WEIGHTS = {
    "filters": RNG.normal(0, 0.1, (48, 3, 48, 12)),
    "mixing": RNG.normal(0, 1, (48, 16)),
    "last": RNG.normal(0, 0.1, (16, len(LABELS) + 2)),
    "biases": np.eye(len(LABELS) + 2)[0],
}


def save(path, nodes, weights, characters=None):
    ends = [[helper.make_tensor_value_info(x, onnx.TensorProto.FLOAT, None)] for x in "xy"]
    arrays = [numpy_helper.from_array(x.astype("f"), name) for name, x in weights.items()]
    graph = helper.make_graph(nodes, "tiny", *ends, arrays)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 11)], ir_version=7)
    helper.set_model_props(model, {"character": "\n".join(characters)} if characters else {})
    path.parent.mkdir(exist_ok=True, parents=True)
    onnx.save(model, path)
    return path


def recogniser(path, official=False):
    """The official kind has its characters in another file, and here its weights in nodes."""
    node = helper.make_node
    nodes = [
        node("Conv", ["x", "filters"], ["a"], strides=[1, 4], pads=[0, 4, 0, 4]),
        node("Relu", ["a"], ["b"]),
        node("AveragePool", ["b"], ["c"], kernel_shape=[1, 2], strides=[1, 2]),
        node("Squeeze", ["c"], ["d"], axes=[2]),
        node("Transpose", ["d"], ["e"], perm=[0, 2, 1]),
        node("MatMul", ["e", "mixing"], ["f"]),
        node("MatMul", ["f", "last"], ["g"]),
        node("Add", ["biases", "g"] if official else ["g", "biases"], ["h"]),
        node("Identity", ["h"], ["i"]),
        node("Softmax", ["i"], ["y"], axis=2),
    ]
    if not official:
        return save(path, nodes, WEIGHTS, LABELS)
    constants = [
        node("Constant", [], [name], value=numpy_helper.from_array(x.astype("f")))
        for name, x in WEIGHTS.items()
    ]
    save(path, constants + nodes, {})
    listing = yaml.safe_dump({"PostProcess": {"character_dict": LABELS}})
    path.with_suffix(".yml").write_text(listing.replace("'1'", "1"))
    return path


def detector(path):
    """It marks the dark parts of a blurred copy."""
    nodes = [
        helper.make_node("Conv", ["x", "w", "b"], ["a"], pads=[2, 15, 2, 15]),
        helper.make_node("Sigmoid", ["a"], ["y"]),
    ]
    return save(path, nodes, {"w": np.full((1, 3, 5, 31), -0.02), "b": np.array([14])})


@pytest.mark.parametrize("official", [False, True])
def test_the_cut_network_and_its_words_give_the_whole_networks_answer(tmp_path, official):
    path = recogniser(tmp_path / "a_rec" / "inference.onnx", official)
    found = files.find_files(str(tmp_path))
    own = read_model(PACKAGED_NETWORK).sections["line-network"]
    network = open_network({**own, **import_recogniser(found.recogniser, found.characters)})
    image = RNG.integers(256, size=(48, 384, 3), dtype=np.uint8)
    scores = network.words().scores(network.look(image, Frame.of_box(0, 0, 384, 48)).parts)
    planes = np.pad(image[..., ::-1] / 127.5 - 1, ((0, 0), (0, 16), (0, 0))).transpose(2, 0, 1)
    (whole,) = open_session(path.read_bytes()).run(None, {"x": planes[None].astype("f")})[0]
    shares = np.exp(scores - scores.max(axis=1, keepdims=True))
    np.testing.assert_allclose(shares / shares.sum(axis=1, keepdims=True), whole[:48], atol=0.02)
    assert network.words().labels.tolist() == ["", *LABELS, " "]


def test_a_model_carries_the_networks_and_their_notice(sans_font, tmp_path, quick):
    recogniser(tmp_path / "net" / "tiny_rec.onnx")
    detector(tmp_path / "net" / "tiny_det.onnx")
    config, out = quick.updated(lines={"samples": 20}, methods="words"), tmp_path / "m"
    glyphparts.teach(sans_font, chars="017", network=tmp_path / "net", config=config, out=out)
    for each in (tmp_path / "net").iterdir():
        each.unlink()
    glyphparts.teach(sans_font, chars="4", base=out, config=config, out=out)
    record = glyphparts.show(out)
    assert (record["network"], "Apache" in record["notice"]) == ("ppocr", True)
    assert "paddle" in read_model(out).sections["detector"]
    assert glyphparts.spot(line(sans_font, "7", 60, 40), out).text == "7"
    glyphparts.teach(base=out, network="glyphparts", out=out)
    assert glyphparts.read(line(sans_font, "4170"), out).text == "4170"


def test_our_network_answers_first_and_the_slow_one_only_in_doubt(
    sans_font, tmp_path, quick, monkeypatch
):
    recogniser(tmp_path / "net" / "tiny_rec.onnx")
    config, out = quick.updated(lines={"samples": 20}, methods="words"), tmp_path / "m"
    taught = {"chars": "017", "rename": {"7": "T"}, "network": tmp_path / "net"}
    glyphparts.teach(sans_font, **taught, config=config, out=out)
    glyphparts.teach(sans_font, chars="4", base=out, config=config, out=out)
    reader, asked, look = glyphparts.LineReader(out, workers=1), [], PaddleNetwork.look
    monkeypatch.setattr(PaddleNetwork, "look", lambda *given: asked.append(1) or look(*given))
    assert (reader(line(sans_font, "4101")).text, asked) == ("4101", [])
    reader(RNG.integers(256, size=(32, 120), dtype=np.uint8))
    assert asked
    assert "T" in read_model(out).sections["quick-line-words"]["labels"]


def test_a_folder_without_a_recogniser_is_refused(tmp_path):
    with pytest.raises(UsageError, match="has no recogniser"):
        glyphparts.teach(network=tmp_path, out=tmp_path / "m")
    detector(tmp_path / "rec.onnx")
    with pytest.raises(UsageError, match="not a PP-OCR recogniser"):
        glyphparts.teach(network=tmp_path, out=tmp_path / "m")


def test_a_download_is_checked_and_kept_and_offline_is_explained(tmp_path, monkeypatch):
    (hub := tmp_path / "hub/PaddlePaddle/r/resolve/1").mkdir(parents=True)
    for name in "abc":
        (hub / name).write_text(name)
    pinned = [("r", "1", x, hashlib.sha256(x.encode()).hexdigest()) for x in "abc"]
    monkeypatch.setattr(files, "PINNED", pinned)
    monkeypatch.setattr("pooch.os_cache", lambda name: tmp_path / "cache")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "hub")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        (hub / "c").write_text("changed")
        with pytest.raises(UsageError, match="not the file that was expected"):
            files.find_files("ppocr")
        (hub / "c").unlink()
        with pytest.raises(UsageError, match="when offline"):
            files.find_files("ppocr")
        (hub / "c").write_text("c")
        (hub / "a").unlink()
        assert [each.read_text() for each in files.find_files("ppocr")] == list("abc")
        server.shutdown()


def test_the_real_network_reads_without_being_taught(serif_font, tmp_path):
    folders = list(Path(rapidocr.python()).parents[1].glob("lib/*/site-packages/rapidocr/models"))
    if not folders:
        pytest.skip("RapidOCR is not installed")
    config = glyphparts.Config(lines={"calibration": 5})
    taught = glyphparts.teach(
        network=folders[0], charset="digits", out=tmp_path / "m", config=config
    )
    assert glyphparts.read(line(serif_font, "20481"), taught).text == "20481"
    assert glyphparts.spot(line(serif_font, "20481", margin=60), taught).text == "20481"
