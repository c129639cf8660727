"""Give a model's classes other labels."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from fontTools.agl import toUnicode

from glyphparts.glyph import CharacterClass
from glyphparts.lines import quick
from glyphparts.lines import words as line_words
from glyphparts.runtime.progress import log
from glyphparts.stages.classes import BASE_SECTIONS
from glyphparts.storage.model_file import Model
from glyphparts.words import lexicon, templates


def rename_classes(model: Model, renames: Mapping[str, str]) -> Model:
    """Relabel by glyph name or label. Classes that come to share a label become one."""
    known = {key for each in model.classes for key in (each.name, *each.labels) if key}
    # A name that only spells out its character, such as "alpha" or "uniE000", is not stored.
    meant = {key: key if key in known else toUnicode(key) for key in renames}
    if unknown := [key for key in renames if meant[key] not in known]:
        log.warning("not renamed, as no such glyph was taught: %s", ", ".join(unknown[:10]))
    new = {meant[key]: label for key, label in renames.items() if meant[key] in known}
    classes, relabelled = [], dict(new)
    for each in model.classes:
        first = new.get(each.name) or new.get(each.label, each.label)
        relabelled[each.label] = first
        _, *twins = dict.fromkeys([first, *(new.get(twin, twin) for twin in each.twins)])
        classes.append(CharacterClass(first, each.name, tuple(twins)))
    # A twin that takes another class's label is still drawn as its own class is.
    firsts = {each.label for each in classes}
    for old, each in zip(model.classes, classes, strict=True):
        relabelled |= {twin: each.label for twin in old.twins if new.get(twin) in firsts}
    sections = dict(model.sections)
    relabelled.pop(" ", None)  # the gaps between words, whatever a class of that label becomes
    for name in {line_words.SECTION, quick.SECTIONS[line_words.SECTION]}.intersection(sections):
        taught = line_words.LineWords.from_arrays(sections[name])
        sections[name] = taught.renamed(relabelled).arrays()
    return _join_namesakes(replace(model, classes=tuple(classes), sections=sections))


def _join_namesakes(model: Model) -> Model:
    """Apart, they would split their label's confidence and be each other's alternatives."""
    groups: dict[str, list[CharacterClass]] = defaultdict(list)
    for each in model.classes:
        groups[each.label].append(each)
    if len(groups) == len(model.classes):
        return model
    if set(model.sections) - BASE_SECTIONS:
        log.warning("classes of one label stay apart in a model with parts for the papers' methods")
        return model
    classes = []
    for label, group in groups.items():
        name = group[0].name if len({each.name for each in group}) == 1 else ""
        twins = dict.fromkeys(twin for each in group for twin in each.twins)
        classes.append(CharacterClass(label, name, tuple(twins)))
    place = {label: number for number, label in enumerate(groups)}
    moved = np.array([place[each.label] for each in model.classes], np.int32)

    words, kept = (dict(model.sections[name]) for name in (lexicon.SECTION, templates.SECTION))
    owners = words["owners"]
    words["owners"] = np.where(owners < 0, owners, moved[owners.clip(0)])  # junk is negative
    kept["classes"] = moved[kept["classes"]]
    order = np.argsort(kept["classes"], kind="stable")
    kept = {key: array if key == "pixels" else array[order] for key, array in kept.items()}
    sections = {**model.sections, lexicon.SECTION: words, templates.SECTION: kept}
    return replace(model, classes=tuple(classes), sections=sections)
