"""Fitting the weights of the spotter's evidence."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

import glyphparts
from glyphparts.spotting.weights import Logistic, Weights

pytest.importorskip("wordfreq")
from glyphparts.training.weighing import Examples


def test_planted_weights_are_found_in_the_wanted_rows():
    rng, examples = np.random.default_rng(0), Examples()
    for _ in range(20):
        size, wanted = rng.normal(size=1000), rng.random(1000) < 0.5
        right = rng.random(1000) < expit(2 * size - 1)
        examples.add({"bias": 1.0, "size": size}, right == wanted, wanted)
    fitted = examples.fitted(Logistic({}), 0.01)
    assert fitted.weights == pytest.approx({"bias": -1, "size": 2}, abs=0.12)


def test_a_model_keeps_the_weights_that_it_was_taught_with():
    model = glyphparts.load_model()
    own = Weights.of(model)._replace(lone=Logistic({"bias": -99.0}))
    sections = {**model.sections, "detector": {**model.sections["detector"], **own.arrays()}}
    assert Weights.of(replace(model, sections=sections)) == own
