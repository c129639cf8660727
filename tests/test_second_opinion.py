"""The line network's opinion of cropped characters."""

import numpy as np
from test_read import line

import glyphparts
from glyphparts.classification.second_opinion import SecondOpinion


def test_it_breaks_a_tie_keeps_the_sum_and_gives_no_barred_class(sans_font):
    model = glyphparts.load_model()
    labels = [each.label for each in model.classes]
    crops = [np.asarray(line(sans_font, each, 40, 3)) for each in "RK4"]
    tied = np.array([[labels.index(each) for each in "BKR"] + [-1]] * 3, np.int32)
    shares = np.array([[0.2, 0.2, 0.2, 0]] * 3, np.float32)
    classes, shares = SecondOpinion(model, np.isin(labels, list("BKR")))(crops, tied, shares)
    assert [labels[each] for each in classes[:2, 0]] == ["R", "K"]
    assert set(classes.ravel()) == set(tied.ravel())
    np.testing.assert_allclose(shares.sum(axis=1), 0.6, rtol=1e-5)
