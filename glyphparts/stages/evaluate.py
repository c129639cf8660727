"""Read sets of pictures with models and with other programs, and score the answers."""

import time
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from glyphparts.baselines import CROP_PEERS
from glyphparts.baselines.program import PeerError
from glyphparts.classification import CROP_METHODS, DEFAULT_CROP_METHOD, CropMethod
from glyphparts.config import Config
from glyphparts.glyph import Pixels
from glyphparts.inputs.charsets import Characters
from glyphparts.inputs.text import normalised
from glyphparts.reports.metrics import fold
from glyphparts.reports.results import Evaluation
from glyphparts.runtime.progress import log
from glyphparts.runtime.registry import look_up
from glyphparts.runtime.workers import rebound_workers
from glyphparts.spotting import SCENE_METHODS
from glyphparts.stages.pictures import read_pictures
from glyphparts.stages.queries import QuerySet
from glyphparts.stages.runner import Runner
from glyphparts.stages.stage import stage
from glyphparts.storage.formats import MODEL, Parquet
from glyphparts.storage.model_file import Model, read_model
from glyphparts.storage.shards import InputFile, Shard, fingerprint, hash_file

ANSWERS = pa.schema(
    [
        ("picture", pa.string()),
        ("label", pa.string()),
        ("answer", pa.string()),
        ("confidence", pa.float32()),
        ("seconds", pa.float32()),  # this picture's share of its batch
        ("latency", pa.float32()),  # of reading one picture alone; on a shard's first row
    ]
)

_PEER_SHARDS = 8  # a peer is a process, and takes half a second to start

Answer = tuple[str | None, float]
Pictures = Sequence[tuple[str, Pixels | None]]


@dataclass(frozen=True)
class Trial:
    model_name: str
    model: Shard[Model]
    method: str
    queries: QuerySet
    characters: Characters = field(default_factory=Characters)
    distortion: tuple[str, float] | None = None


def evaluate_trials(runner: Runner, trials: Sequence[Trial]) -> list[Evaluation]:
    """All shards of all trials run side by side."""
    jobs = [
        predict(trial.model, trial.method, trial.characters, shard)
        for trial in trials
        for shard in trial.queries.shards
    ]
    shards = iter(runner.run(jobs))
    evaluations = []
    for trial in trials:
        answers = pa.concat_tables(next(shards).read() for _ in trial.queries.shards)
        evaluations.append(
            score(answers, trial.model_name, trial.method, trial.queries, trial.distortion)
        )
    return evaluations


def evaluate_baselines(
    runner: Runner, config: Config, queries: QuerySet, allowed: Collection[str], lines: bool = False
) -> tuple[list[Evaluation], dict[str, str]]:
    """The evaluations of the other programs that ran, and why the rest did not.

    With nothing allowed in particular, they choose among the labels of the pictures, or among the
    characters of the `lines`.
    """
    evaluations: list[Evaluation] = []
    not_run: dict[str, str] = {}
    if not (config.baselines and queries.queries):
        return evaluations, not_run
    if not allowed:
        shown = {label for each in queries.shards for label in each.read()["label"].to_pylist()}
        allowed = set("".join(shown)) - {" "} if lines else shown
    labels = sorted({*allowed, *(label.lower() for label in allowed if config.fold_case)})
    starts = range(0, len(queries.shards), _PEER_SHARDS)
    groups = [queries.shards[start : start + _PEER_SHARDS] for start in starts]
    for name in config.baselines:
        try:
            identity = CROP_PEERS[name].identify(labels)
            shards = runner.run(
                [ask_peer(name, identity, labels, group, lines) for group in groups]
            )
        except PeerError as error:
            log.warning("%s", error)
            not_run[name] = str(error)
        else:
            answers = pa.concat_tables(shard.read() for shard in shards)
            evaluations.append(score(answers, "", name, queries))
    return evaluations, not_run


def check_methods(config: Config) -> None:
    """Refuse a misspelt name at once, not after the model is built."""
    for name in config.methods:
        look_up("method", name, CROP_METHODS | SCENE_METHODS)
    for name in config.baselines:
        look_up("baseline", name, CROP_PEERS)


def crop_methods(config: Config) -> list[str]:
    named = [name for name in dict.fromkeys(config.methods) if name in CROP_METHODS]
    return named or [DEFAULT_CROP_METHOD]


def import_model(runner: Runner, path: Path) -> Shard[Model]:
    """Copy a model file into the workspace, where every worker can read it."""
    dict(read_model(path).sections)  # refuse a damaged one with its reason
    given = InputFile(hash_file(path), str(path))
    shard = Shard(runner.workspace, "given-model", given.fingerprint, MODEL)
    with runner.measure(shard.stage) as stage_log:
        stage_log.used.add(shard.name)
        if not shard.is_intact():
            given.upload(runner.workspace, shard.name)
    return shard


@stage("predictions", format=Parquet(ANSWERS), holds_gil=True)
def predict(
    model: Shard[Model], method: str, characters: Characters, queries: Shard[pa.Table]
) -> pa.Table:
    pictures = read_pictures(queries)
    images = _readable(pictures)
    if not images:
        return answer_table(pictures, [])
    with rebound_workers(1):  # so that this thread's clock sees all of the work
        reader, labels = _open_method(model, method, characters)
        reader.rank(images[:1], 1)  # kernels are compiled or loaded on first use
        started = time.thread_time()
        reader.rank(images[-1:], 1)
        alone = time.thread_time()
        ranking = reader.rank(images, 1)
        seconds = time.thread_time() - alone
    answers = [
        (labels[best] if best >= 0 else None, float(confidence))
        for best, confidence in zip(ranking.classes[:, 0], ranking.confidence[:, 0], strict=True)
    ]
    return answer_table(pictures, answers, seconds, latency=alone - started)


@lru_cache(maxsize=3)
def _open_method(
    shard: Shard[Model], method: str, characters: Characters
) -> tuple[CropMethod, list[str]]:
    model = shard.read()
    labels = [next(filter(characters.allows, each.labels), each.label) for each in model.classes]
    return CROP_METHODS[method](model, characters.allowed(model.classes)), labels


@stage("baselines", format=Parquet(ANSWERS), local=True)
def ask_peer(
    name: str, identity: str, labels: Sequence[str], shards: Sequence[Shard[pa.Table]], lines: bool
) -> pa.Table:
    """`identity` only names the shard, so that a new version of the program is asked again."""
    pictures = [picture for shard in shards for picture in read_pictures(shard)]
    started = time.perf_counter()
    peer = CROP_PEERS[name]
    found = (peer.read if lines else peer.classify)(_readable(pictures), labels)
    answers = [(each.label and normalised(each.label), each.confidence) for each in found]
    return answer_table(pictures, answers, time.perf_counter() - started)


def _readable(pictures: Pictures) -> list[Pixels]:
    return [pixels for _, pixels in pictures if pixels is not None]


def answer_table(
    pictures: Pictures,
    answers: Sequence[Answer],
    seconds: float | None = None,
    latency: float | None = None,
) -> pa.Table:
    """One row for each picture, given one answer for each that is readable."""
    remaining: Iterator[Answer] = iter(answers)
    share = seconds / len(answers) if seconds and answers else None
    rows = [
        (
            fingerprint([label, pixels])[:16],
            label,
            *((None, 0.0) if pixels is None else next(remaining)),
            share,
            None if place else latency,
        )
        for place, (label, pixels) in enumerate(pictures)
    ]
    return pa.table(list(map(list, zip(*rows, strict=True))), schema=ANSWERS)


def score(
    answers: pa.Table,
    model: str,
    method: str,
    queries: QuerySet,
    distortion: tuple[str, float] | None = None,
) -> Evaluation:
    table = answers.to_pandas()
    pairs = list(zip(answers["label"].to_pylist(), answers["answer"].to_pylist(), strict=True))
    predictions = pd.DataFrame(
        {
            "model": model,
            "method": method,
            "data": queries.name,
            "source": [query.source for query in queries.queries],
            "family": [query.family for query in queries.queries],
            **{name: table[name] for name in ("picture", "label", "answer", "confidence")},
            "exact": [label == (answer or "") for label, answer in pairs],
            "correct": [fold(label) == fold(answer or "") for label, answer in pairs],
        }
    )
    seconds, latency = table["seconds"].mean(), table["latency"].dropna()
    return Evaluation(
        model,
        method,
        queries.name,
        predictions,
        queries.picture,
        images_per_second=float(1 / seconds) if seconds > 0 else None,
        latency_seconds=float(np.median(latency)) if len(latency) else None,
        distortion=distortion,
    )
