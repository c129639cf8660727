"""From glyph shards to a model: the one chain that `teach` and the flows share."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

import pyarrow as pa

from glyphparts.config import Config
from glyphparts.lines import calibration, network, quick
from glyphparts.lines import words as line_words
from glyphparts.spotting.templates import build_templates
from glyphparts.stages.classes import BASE_SECTIONS, class_numbers, list_classes
from glyphparts.stages.dataset import GlyphSet
from glyphparts.stages.glyphs import read_glyphs
from glyphparts.stages.line_calibration import calibrate_lines
from glyphparts.stages.line_words import Shards, build_line_sections
from glyphparts.stages.networks import pretrained_words
from glyphparts.stages.references import build_reference_sections
from glyphparts.stages.runner import Runner
from glyphparts.stages.stage import stage
from glyphparts.stages.transcripts import Transcribed, teach_transcripts
from glyphparts.stages.words import build_words
from glyphparts.storage.formats import ARRAYS, MODEL
from glyphparts.storage.model_file import Model, Section
from glyphparts.storage.shards import Shard
from glyphparts.words import lexicon, templates


def build_model(
    runner: Runner, train: GlyphSet, config: Config, base: Shard[Model] | None = None
) -> Shard[Model]:
    return build_taught_model(runner, train, config, base)[0]


def build_taught_model(
    runner: Runner, train: GlyphSet, config: Config, base: Shard[Model] | None
) -> tuple[Shard[Model], Transcribed | None]:
    known = base.read() if base else Model((), {})
    train = train.with_members(each for each in train.members if not each.is_from_lines)
    sections, generated, lines = build_line_part(runner, train, config, base)
    from_files = train
    if lines:
        lines.warn()
    train += lines.glyphs if lines else GlyphSet()
    classes = _classes(runner, train, known)
    class_of = class_numbers(classes.read().classes)
    if base and not train.members:
        sections |= {
            x.SECTION: runner.run_one(keep_section(base, x.SECTION)) for x in (lexicon, templates)
        }
    else:
        sections[lexicon.SECTION] = build_words(
            runner, train, class_of, config.words, config.seed, base
        )
        sections[templates.SECTION] = runner.run_one(choose_templates(train.shards, class_of, base))
    sections = _calibrated(
        runner, classes, sections, config, generated, lines.arrays if lines else None
    )
    sections |= _quick_sections(runner, from_files, config, base, classes, sections)
    sections |= build_reference_sections(runner, train.shards, class_of, config)
    settings = {
        "seed": config.seed,
        "glyph_size": config.glyph_size,
        "fold_case": config.fold_case,
        "words": asdict(config.words),
        "lines": asdict(config.lines),
        **({"transcripts": lines.lesson.record()} if lines else {}),
    }
    sources = list(known.sources)
    for each in (*train.sources, *(lines.sources if lines else ())):
        sources += [each] * (each not in sources)
    return runner.run_one(assemble_model(classes, sections, settings, sources)), lines


def build_line_part(
    runner: Runner, train: GlyphSet, config: Config, base: Shard[Model] | None
) -> tuple[dict[str, Shard[Section]], Shards, Transcribed | None]:
    """The line sections: from the glyphs, and then from the transcribed images."""
    sections, generated = build_line_sections(
        runner, train, config.network, config.lines, config.fold_case, config.seed, base
    )
    if not config.transcripts:
        return sections, generated, None
    classes = _classes(runner, train, base.read() if base else Model((), {}))
    lines = teach_transcripts(runner, config, sections, generated, classes, base)
    return sections | {line_words.SECTION: lines.words}, generated, lines


def _classes(runner: Runner, train: GlyphSet, known: Model) -> Shard[Model]:
    faces = defaultdict(list)
    for member in train.members:
        faces[member.source].append(member.shard)
    return runner.run_one(list_classes(list(faces.values()), known.classes))


def adopt_model(runner: Runner, model: Model) -> Shard[Model]:
    """A model from elsewhere as a shard, named by what a new model takes from it."""
    sections = {name: dict(model.sections[name]) for name in BASE_SECTIONS & set(model.sections)}
    return runner.run_one(copy_model(Model(model.classes, sections, {}, model.sources)))


def upgrade_shard(runner: Runner, model: Shard[Model]) -> Shard[Model]:
    """The model itself, or one of format 1 with line words that are taught from its templates."""
    opened = model.read()
    if line_words.SECTION in opened.sections:
        return model
    return runner.run_one(add_sections(model, teach_templates(runner, opened, Config())))


def teach_templates(runner: Runner, model: Model, config: Config) -> dict[str, Shard[Section]]:
    """The line sections for a model that has none."""
    base, folds = adopt_model(runner, model), bool(model.settings.get("fold_case"))
    sections, generated = build_line_sections(
        runner, GlyphSet(), config.network, config.lines, folds, config.seed, base
    )
    config = config.model_copy(update={"fold_case": folds})
    sections = _calibrated(runner, base, sections, config, generated)
    return sections | _quick_sections(runner, GlyphSet(), config, base, base, sections)


def _quick_sections(
    runner: Runner,
    train: GlyphSet,
    config: Config,
    base: Shard[Model] | None,
    classes: Shard[Model],
    slow: Mapping[str, Shard[Section]],
) -> dict[str, Shard[Section]]:
    """The same lesson on our own network, if `slow` is on another and ours can learn it all."""
    graph = slow[network.SECTION].read()
    if network.name_of(graph) == network.OWN:
        return {}
    taught = {label for each in classes.read().classes for label in each.labels}
    if base and line_words.SECTION in base.read().sections:
        if (own := quick.quick_model(base.read())) is None:
            return {}
        base = adopt_model(runner, own)
        taught.update(own.sections[line_words.SECTION]["labels"].tolist())
    extra = set(slow[line_words.SECTION].read()["labels"].tolist()) - taught
    if not extra.issubset(pretrained_words(network.own_part(graph)).labels.tolist()):
        return {}
    lines = replace(config.lines, extra=" ".join(sorted(extra)).strip())
    config = config.model_copy(update={"network": None, "lines": lines})
    sections, generated, learned = build_line_part(runner, train, config, base)
    sections = {name: each for name, each in slow.items() if name == templates.SECTION} | sections
    trials = learned.arrays if learned else None
    sections = _calibrated(runner, classes, sections, config, generated, trials)
    return {own: sections[name] for name, own in quick.SECTIONS.items()}


def _calibrated(
    runner: Runner,
    classes: Shard[Model],
    sections: dict[str, Shard[Section]],
    config: Config,
    generated: Shards,
    trials: Shard[Section] | None = None,
) -> dict[str, Shard[Section]]:
    needed = {name: each for name, each in sections.items() if name != lexicon.SECTION}
    job = calibrate_lines(
        classes,
        needed,
        generated,
        trials,
        config.lines.calibration_lines,
        config.fold_case,
        config.seed,
    )
    return sections | {calibration.SECTION: runner.run_one(job)}


def with_sections(model: Model, added: Mapping[str, Shard[Section]]) -> Model:
    arrays = {name: shard.read() for name, shard in added.items()}
    return replace(model, sections={**model.sections, **arrays})


@stage("upgraded-model", format=MODEL)
def add_sections(model: Shard[Model], added: Mapping[str, Shard[Section]]) -> Model:
    return with_sections(model.read(), added)


@stage("base", format=MODEL)
def copy_model(model: Model) -> Model:
    return model


@stage("base-section", format=ARRAYS)
def keep_section(base: Shard[Model], name: str) -> Section:
    return dict(base.read().sections[name])


@stage("templates", format=ARRAYS)
def choose_templates(
    shards: Sequence[Shard[pa.Table]], class_of: Mapping[str, int], base: Shard[Model] | None
) -> Section:
    glyphs = (glyph for shard in shards for glyph in read_glyphs(shard))
    kept = templates.Templates(**base.read().sections[templates.SECTION]) if base else None
    return build_templates(glyphs, class_of, kept)


@stage("model", format=MODEL)
def assemble_model(
    classes: Shard[Model],
    sections: Mapping[str, Shard[Section]],
    settings: dict[str, Any],
    sources: Sequence[dict[str, Any]],
) -> Model:
    arrays = {name: shard.read() for name, shard in sections.items()}
    return Model(classes.read().classes, arrays, settings, tuple(sources))
