"""The four tables of the multiple-characters paper, beside its own figures."""

from collections import defaultdict

import numpy as np

from benchmarks.harness import Bench, NotRun
from benchmarks.models import model
from benchmarks.processes import cpu_clock, glyphparts
from benchmarks.scenes import SceneSet, scene_sets
from benchmarks.table import Table
from glyphparts.inputs.charsets import Characters, charset
from glyphparts.inputs.images import read_image
from glyphparts.runtime.workers import use_workers
from glyphparts.spotting.local_references import SECTION
from glyphparts.spotting.reader import SceneReader
from glyphparts.spotting.types import SpotOptions
from glyphparts.storage.model_file import Model, read_model

METHOD = "local-ransac"
_SHEETS = ("hiragana", "katakana", "kanji", "mixture")
SLANTS = (0, 30)

# The paper's figures, in the order of the sheets.
_REFERENCE_FEATURES = {"hiragana": 37.2, "katakana": 27.4, "joyo-kanji": 88.6}
_FEATURES = "Features a query (Table II)"
_RECALL, _PRECISION = "Recall, % (Table III)", "Precision, % (Table III)"
_SECONDS, _SEARCH = "Seconds without extraction (Table IV)", "Of which search"
_WHOLE = "CPU seconds with decoding and SIFT"
_PUBLISHED = {
    _FEATURES: {0: "5,055 2,397 8,149 6,831", 30: "2,882 2,278 7,429 5,238"},
    _RECALL: {0: "71.8 66.2 97.2 76.5", 30: "63.4 76.5 ? 71.7"},
    _PRECISION: {0: "89.5 100.0 97.4 99.1", 30: "91.8 94.4 98.3 95.5"},
    _SECONDS: {0: "42 15 79 57", 30: "21 15 72 42"},
    _SEARCH: {0: "14 7 25 18", 30: "8 6 24 13"},
}


def table(bench: Bench) -> Table:
    path = model(bench, "IPAGothic for local-ransac")
    taught, sets = read_model(path), {slant: sheets_at(bench, slant) for slant in SLANTS}
    reader = SceneReader(taught, METHOD, Characters(), SpotOptions())
    cells: dict[str, dict[int, list[str]]] = defaultdict(lambda: defaultdict(list))
    f1, peak = [], 0
    for slant, sheets in sets.items():
        options = ["--model", path, "--method", METHOD, "--workers", 1, "--format", "jsonl"]
        done = glyphparts("spot", *sheets.paths, *options)
        f1.append(f"{sheets.score(done.records)['f1']} at {slant}°")
        peak = max(peak, done.peak_megabytes)
        with use_workers(1):
            reader.read(read_image(sheets.paths[0]))  # loads the kernels and the index
            for place, sheet in enumerate(sheets.paths):
                scores = sheets.score(done.records, slice(place, place + 1))
                with cpu_clock() as clock:
                    _, spotted = reader.read(read_image(sheet))
                search, ransac = spotted.seconds["search"], spotted.seconds["ransac"]
                for title, figure in (
                    (_FEATURES, f"{spotted.features:,}"),
                    (_RECALL, f"{scores['recall']}"),
                    (_PRECISION, f"{scores['precision'] or '-'}"),
                    (_SECONDS, f"{search + ransac:.2f}"),
                    (_SEARCH, f"{search:.2f}"),
                    (_WHOLE, f"{clock[0]:.2f}"),
                ):
                    cells[title][slant].append(figure)
    section = taught.sections[SECTION]
    result = Table(
        f"One core. F1 is {' and '.join(f1)}, and `spot` takes at most {peak:,} MB. The index "
        f"holds {len(section['places']):,} features, and finds the exact nearest for "
        f"{100 * section['recall'][0]:.0f}%.",
        ["", "Slant", *map(str.title, _SHEETS)],
    )
    result.add("Features a reference (Table I)", "", *_reference_features(taught), "")
    for title, by_slant in cells.items():
        for slant, ours in by_slant.items():
            if title in _PUBLISHED:
                pairs = zip(ours, _PUBLISHED[title][slant].split(), strict=True)
                ours = [f"{here} ({published})" for here, published in pairs]
            result.add("" if slant else title, f"{slant}°", *ours)
    return result


def sheets_at(bench: Bench, slant: int) -> SceneSet:
    """The set of a slant, in the order of the paper's columns."""
    name = f"sheet{slant}"
    truth = {
        path.stem: (path, marks)
        for scenes in scene_sets(bench)
        if scenes.name == name
        for path, marks in zip(scenes.paths, scenes.truth, strict=True)
    }
    if not truth.keys() >= set(_SHEETS):
        raise NotRun(f"--data has no scenes/{name} with the sheets {', '.join(_SHEETS)}")
    return SceneSet(name, [truth[s][0] for s in _SHEETS], [truth[s][1] for s in _SHEETS])


def _reference_features(taught: Model) -> list[str]:
    section = taught.sections[SECTION]
    labels = [taught.classes[number].label for number in section["classes"]]
    return [
        f"{section['features'][np.isin(labels, list(charset(script)))].mean():.1f} ({published})"
        for script, published in _REFERENCE_FEATURES.items()
    ]
