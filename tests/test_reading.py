"""What `Classifier` and `Spotter` share."""

import inspect
import pickle

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import glyphparts
from glyphparts.runtime.workers import worker_count

BLANK = np.zeros((20, 20), np.uint8)


def limits():
    return worker_count(), {each["filepath"]: each["num_threads"] for each in threadpool_info()}


@pytest.mark.parametrize(("reader", "count"), [("Classifier", 700), ("Spotter", 20)])
def test_interleaved_streams_leave_the_callers_limits_alone(reader, count, monkeypatch):
    kind = getattr(glyphparts, reader)
    kind()([BLANK] * count)  # loads every library
    read, seen = kind._read, []
    monkeypatch.setattr(kind, "_ROUND", 1)
    monkeypatch.setattr(kind, "_read", lambda *given: seen.append(limits()[1]) or read(*given))
    with threadpool_limits(3):
        before = limits()
        first, second = (kind(workers=n).stream([BLANK] * count) for n in (1, 3))
        assert (next(first).image, limits()) == ("#0", before)
        assert (next(second).image, limits()) == ("#0", before)
        first.close()  # not in the order of a stack
        assert [each.image for each in second] == [f"#{n}" for n in range(1, count)]
        assert limits() == before
    assert {threads for each in seen for threads in each.values()} == {1}


@pytest.mark.parametrize(("function", "reader"), [("classify", "Classifier"), ("spot", "Spotter")])
def test_a_function_shows_and_takes_the_options_of_its_class(function, reader):
    function, reader = getattr(glyphparts, function), getattr(glyphparts, reader)
    options = list(inspect.signature(reader).parameters)
    assert list(inspect.signature(function).parameters) == ["images", *options]
    assert pickle.loads(pickle.dumps(function))(images=BLANK, model=None, chars="7").error is None
    with pytest.raises(TypeError, match="charsets"):
        function(BLANK, charsets="digits")


def test_every_public_name_is_listed_and_loads():
    assert {"classify", "Config", "run"} <= set(dir(glyphparts))
    assert [getattr(glyphparts, name).__name__ for name in glyphparts.__all__] == glyphparts.__all__
