"""The trials of a sweep. Whatever two of them share is the same shard, so is computed once."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path

from glyphparts.classification import CROP_METHODS, DEFAULT_CROP_METHOD
from glyphparts.config import Config
from glyphparts.errors import ModelError
from glyphparts.inputs.charsets import Characters
from glyphparts.runtime.progress import log
from glyphparts.stages.dataset import GlyphSet, cap_classes
from glyphparts.stages.evaluate import Trial, crop_methods, import_model
from glyphparts.stages.model import build_model
from glyphparts.stages.queries import QuerySet
from glyphparts.stages.runner import Runner
from glyphparts.stages.split import Dataset
from glyphparts.storage.model_file import Model
from glyphparts.storage.shards import Shard
from glyphparts.synthesis.distortions import Distortion

_DISTORTIONS = ("rotation", "slant", "blur", "noise", "occlusion")

Variant = tuple[str, Shard[Model], str]  # a name, a model and a method


def plan_trials(runner: Runner, dataset: Dataset, config: Config) -> list[Trial]:
    """Build every model of the sweep, and pair it with every version of the test set."""
    variants = list(_given_variants(runner, config))
    for size in dict.fromkeys(config.sweep.train_sizes) or [None]:
        train = cap_classes(runner, dataset.train, size)
        variants += _built_variants(runner, train, config, f", {size} a class" if size else "")
    tests: dict[tuple[str, float] | None, QuerySet] = {None: dataset.test}
    for kind in _DISTORTIONS:
        for amount in filter(None, getattr(config.sweep, kind)):
            distorted = dataset.test.distorted(runner, Distortion(**{kind: amount}), config.seed)
            tests[kind, amount] = replace(distorted, name=f"{distorted.name}, {kind} {amount:g}")
    return [
        Trial(name, model, method, queries, distortion=distortion)
        for (name, model, method), (distortion, queries) in product(variants, tests.items())
    ]


def network_models(runner: Runner, dataset: Dataset, config: Config) -> dict[str, Shard[Model]]:
    """A model on each line network that the sweep names. They differ only on lines."""
    plain = config.updated(methods=[DEFAULT_CROP_METHOD])
    return {
        Path(name).name: build_model(runner, dataset.train, plain.updated(network=name))
        for name in config.sweep.networks or filter(None, [config.network])
    }


def _built_variants(
    runner: Runner, train: GlyphSet, config: Config, size: str
) -> Iterator[Variant]:
    """Word counts matter only to the words, and extractors only to the papers' methods."""
    counts = dict.fromkeys(config.sweep.word_counts) or [config.words.count]
    by_count = {count: config.updated(words=replace(config.words, count=count)) for count in counts}
    if DEFAULT_CROP_METHOD in config.methods:
        for count, variant in by_count.items():
            model = build_model(runner, train, variant.updated(methods=[DEFAULT_CROP_METHOD]))
            yield f"{count} words{size}", model, DEFAULT_CROP_METHOD
    if methods := [name for name in crop_methods(config) if name != DEFAULT_CROP_METHOD]:
        for extractor in dict.fromkeys(config.sweep.extractors) or [config.extractor]:
            variant = next(iter(by_count.values())).updated(extractor=extractor, methods=methods)
            model = build_model(runner, train, variant)
            yield from ((f"{extractor}{size}", model, method) for method in methods)


def _given_variants(runner: Runner, config: Config) -> Iterator[Variant]:
    """Each given model with those of the methods that it was built for."""
    for path in dict.fromkeys(config.sweep.models):
        model = import_model(runner, Path(path))
        opened = model.read()
        for method in crop_methods(config):
            try:
                CROP_METHODS[method](opened, Characters().allowed(opened.classes))
            except ModelError:
                log.warning("%s was not built for %s, which is left out", path, method)
            else:
                yield path, model, method
