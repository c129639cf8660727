from types import SimpleNamespace

import numpy as np
import pandas as pd

from glyphparts.reports.results import Evaluation, Results
from glyphparts.reports.sections import paper

LABELS = ["I", "i", "H", "L", "C"]


def evaluation(method, answers):
    table = pd.DataFrame({"label": LABELS, "answer": pd.array(answers, "str"), "source": "Face"})
    table["correct"] = table["label"].str.upper() == table["answer"].str.upper()
    return Evaluation("model", method, "test", table, lambda row: np.zeros((8, 8), np.uint8))


def test_confusions_and_disagreements_are_counted():
    distance = evaluation("class-distance", ["H", "h", "I", "L", None])
    bag = evaluation("bag-in-class", ["I", "I", "H", "E", None])

    section = paper.build(Results(SimpleNamespace(), [distance, bag]))

    counts = section.tables["part_of"].set_index(["method", "part"])[["as_whole", "as_part"]]
    assert counts.loc["class-distance"].to_numpy().tolist() == [[2, 1], [0, 0], [0, 0]]
    assert counts.loc["bag-in-class"].to_numpy().tolist() == [[0, 0], [1, 0], [0, 0]]
    ((only_distance, only_bag),) = section.view["contests"]
    assert [row["label"] for _, row in only_distance["tiles"]] == ["L"]
    assert [row["answer"] for _, row in only_bag["tiles"]] == ["H", "h", "I"]


def test_there_is_no_analysis_without_class_distance():
    assert paper.build(Results(SimpleNamespace(), [evaluation("words", LABELS)])) is None
