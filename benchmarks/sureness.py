"""How far a line's confidence can be trusted, and what patterns and word lists gain and cost."""

import string
from typing import Any

import numpy as np

import glyphparts
from benchmarks.harness import Bench
from benchmarks.models import model
from benchmarks.processes import cpu_clock
from benchmarks.table import Table
from benchmarks.text import SETS, load_set, loosened, read_set, score

_METER = r"\d{3,7}(\.\d)?"
_WORDS = 100_000


def table(bench: Bench) -> Table:
    result = Table(
        "Per cent of the lines that are loosely right, that have a confidence of 0.9 or more, and "
        "of the latter that are loosely wrong. Figures in brackets are for the odd-numbered.",
        ["Set", "Model", "Right", "Sure", "Wrong among the sure"],
    )
    trials = [(name, taught) for name, (taught, _) in SETS.items()]
    for name, taught in [
        *trials,
        ("greek", "fonts and greek"),
        ("meter-lines", "fonts and meter-lines"),
    ]:
        with result.optional():
            results, truth = read_set(bench, name, taught)[0], load_set(bench, name)[2]
            right = np.array(
                [loosened(a) == loosened(b.text) for a, b in zip(truth, results, strict=True)]
            )
            sure = np.array([each.confidence >= 0.9 for each in results])
            figures = [
                (right[x].mean(), sure[x].mean(), (sure & ~right)[x].sum() / max(sure[x].sum(), 1))
                for x in (slice(None), slice(1, None, 2))
            ]
            result.add(
                name,
                taught,
                *(f"{100 * a:.1f} ({100 * b:.1f})" for a, b in zip(*figures, strict=True)),
            )
    return result


def pattern_table(bench: Bench) -> Table:
    result = Table(
        f"The meters' pattern is `{_METER}`. The word list holds the set's words among "
        f"{_WORDS:,} random ones. Time is that of reading, over that of plain reading.",
        ["Set", "Guided by", "Measure", "Plain", "Guided", "Time"],
    )

    def guided(
        name: str, taught: str, kind: Any, **options: Any
    ) -> tuple[list[Any], list[Any], str]:
        (plain, seconds), images = read_set(bench, name, taught), load_set(bench, name)[1]
        reader = kind(model(bench, taught), workers=1, **options)
        reader(images[:2])
        with cpu_clock() as clock:
            results = reader(images)
        return plain, results, f"{clock[0] / seconds:.1f}"

    with result.optional():
        *both, time = guided(
            "meter-photos", "fonts and meter-photos", glyphparts.Spotter, pattern=_METER
        )
        truth = load_set(bench, "meter-photos")[2]
        for measure, end in (("contained", None), ("contained in the first line", 1)):
            answers = (["\n".join(x.text.split("\n")[:end]) for x in each] for each in both)
            result.add(
                "meter-photos",
                "pattern",
                measure,
                *(score(truth, x, "contained") for x in answers),
                time,
            )
    with result.optional():
        truth, rng = load_set(bench, "iiit5k")[2], np.random.default_rng(0)
        *both, time = guided("iiit5k", "bundled", glyphparts.LineReader, pattern=_METER)
        words = [i for i, text in enumerate(truth) if not any(map(str.isdigit, text))]
        refused = (100 * float(np.mean([each[i].text is None for i in words])) for each in both)
        result.add("iiit5k's words", "pattern", "refused", *refused, time)
        letters = np.array(list(string.ascii_lowercase))
        listed = ["".join(rng.choice(letters, size)) for size in rng.integers(3, 11, _WORDS)]
        listed += " ".join(truth).split()
        *both, time = guided("iiit5k", "bundled", glyphparts.LineReader, word_list=listed)
        rates = (score(truth, [x.text or "" for x in each], "loose") for each in both)
        result.add("iiit5k", "word list", "loose", *rates, time)
    return result
