"""Runs in RapidOCR's environment, without glyphparts: a JSON request in, a JSON answer out."""

import json
import sys
import time
from importlib import metadata, util
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Records = list[dict[str, Any]]

HEIGHT = 48  # what the recogniser was trained on
# RapidOCR pads every crop to 320 pixels. This is a fifth of the work; narrower loses accuracy.
CROP_WIDTH = 64
BATCH = 6


class Recogniser:
    """The recognition network alone, limited to some labels."""

    def __init__(self, labels: list[str]) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        models = Path(str(metadata.distribution("rapidocr").locate_file("rapidocr/models")))
        self.session = onnxruntime.InferenceSession(max(models.glob("*_rec_*.onnx")), options)
        known = self.session.get_modelmeta().custom_metadata_map["character"].splitlines()
        columns = {label: column for column, label in enumerate(["", *known, " "])}
        self.labels = [
            "",
            *(label for label in labels or known if label in columns),
        ]  # "": CTC's blank
        self.columns = [columns[label] for label in self.labels]

    def probabilities(self, images: list[NDArray[Any]], width: int) -> NDArray[Any]:
        """(N, steps, labels)"""
        import cv2

        batch = np.zeros((len(images), 3, HEIGHT, width), np.float32)
        for planes, image in zip(batch, images, strict=True):
            own_width = min(width, max(8, round(HEIGHT * image.shape[1] / image.shape[0])))
            method = cv2.INTER_AREA if len(image) > HEIGHT else cv2.INTER_LINEAR
            sized = cv2.resize(image, (own_width, HEIGHT), interpolation=method)
            planes[..., :own_width] = sized.transpose(2, 0, 1) / np.float32(127.5) - 1
        return np.asarray(self.session.run(None, {"x": batch})[0][..., self.columns])

    def crops(self, images: list[NDArray[Any]]) -> Records:
        if len(self.labels) == 1:  # it knows none of the labels
            return [{"label": None, "confidence": 0.0} for _ in images]
        scores = self.probabilities(images, CROP_WIDTH)[..., 1:].sum(axis=1)
        return [
            {"label": self.labels[1 + row.argmax()], "confidence": min(1.0, float(row.max()))}
            for row in scores
        ]

    def lines(self, images: list[NDArray[Any]]) -> Records:
        records = []
        for image in images:
            width = CROP_WIDTH + round(HEIGHT * image.shape[1] / image.shape[0])
            steps = self.probabilities([image], width)[0]
            best = steps.argmax(axis=1)
            distinct = best[np.diff(best, prepend=-1) != 0]
            text = "".join(self.labels[each] for each in distinct).strip()
            records.append({"text": text, "confidence": float(steps.max(axis=1).min())})
        return records


def read_crops(task: str, paths: list[str], labels: list[str]) -> tuple[Records, float]:
    import cv2

    read = getattr(Recogniser(labels), task)
    records, seconds = [], 0.0
    for first in range(0, len(paths), BATCH):
        files = [np.fromfile(path, np.uint8) for path in paths[first : first + BATCH]]
        images = [cv2.imdecode(data, cv2.IMREAD_COLOR) for data in files]
        started = time.process_time()
        records += read(images)
        seconds += time.process_time() - started
    return records, seconds


def read_scenes(paths: list[str]) -> tuple[Records, float]:
    from rapidocr import RapidOCR

    engine = RapidOCR(
        params={
            "Global.log_level": "error",
            "Global.return_word_box": True,
            "Global.return_single_char_box": True,
            "EngineConfig.onnxruntime.intra_op_num_threads": 1,
            "EngineConfig.onnxruntime.inter_op_num_threads": 1,
            "EngineConfig.onnxruntime.enable_cpu_mem_arena": True,
        }
    )
    for path in paths[:1]:
        engine(path)  # its networks load on first use
    started = time.process_time()
    records = [
        {"text": "\n".join(getattr(each, "txts", None) or ()), "characters": characters(each)}
        for each in map(engine, paths)
    ]
    return records, time.process_time() - started


def characters(result: Any) -> Records:
    lines = result.word_results if getattr(result, "txts", None) else ()
    return [
        {"label": label, "confidence": float(confidence), "quad": np.asarray(quad).tolist()}
        for line in lines
        for label, confidence, quad in line
        if label.strip()
    ]


def main() -> None:
    if not util.find_spec("rapidocr") or not util.find_spec("onnxruntime"):
        sys.exit(
            "not installed; set GLYPHPARTS_RAPIDOCR_PYTHON to a Python with it and onnxruntime"
        )
    import cv2

    cv2.setNumThreads(1)
    request = json.load(sys.stdin)
    task, paths = request["task"], request["paths"]
    records: Records = []
    seconds = 0.0
    if task == "scenes":
        records, seconds = read_scenes(paths)
    elif task != "version":
        records, seconds = read_crops(task, paths, request["labels"])
    named = [{"image": path, **record} for path, record in zip(paths, records, strict=True)]
    version = metadata.version("rapidocr")
    json.dump({"records": named, "cpu_seconds": seconds, "version": version}, sys.stdout)


if __name__ == "__main__":
    main()
