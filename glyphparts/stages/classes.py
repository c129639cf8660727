"""Which answers a model gets: labels, less those that every taught face draws alike."""

import hashlib
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import pyarrow as pa
from fontTools.agl import toUnicode

from glyphparts.glyph import CharacterClass, Glyph
from glyphparts.lines import calibration, network, quick, words
from glyphparts.runtime.progress import log
from glyphparts.spotting import text_maps
from glyphparts.stages.glyphs import read_glyphs
from glyphparts.stages.stage import stage
from glyphparts.storage.formats import MODEL
from glyphparts.storage.model_file import Model
from glyphparts.storage.shards import Shard
from glyphparts.words import lexicon, templates

# The ones that can be added to
BASE_SECTIONS = frozenset(
    each.SECTION for each in (lexicon, templates, network, words, calibration, text_maps)
).union(quick.SECTIONS.values())

_NUMBERED_NAMES = ("cid", "gid", "glyph", "aj", "afii", "uni", "u", "g", "index")


@stage("classes", format=MODEL)
def list_classes(
    faces: Sequence[Sequence[Shard[pa.Table]]], base: Sequence[CharacterClass]
) -> Model:
    """A model without sections. The base's classes keep their places."""
    drawings: dict[str, set[tuple[int, bytes]]] = defaultdict(set)
    names = {each.label: each.name for each in base}
    clashes: dict[str, str] = {}
    for face, shards in enumerate(faces):
        for glyph in (each for shard in shards for each in read_glyphs(shard)):
            drawings[glyph.label].add((face, _drawing(glyph)))
            if glyph.label not in names:
                names[glyph.label] = _telling_name(glyph)
            elif _is_another_icon(glyph, names[glyph.label]):
                clashes[glyph.label] = f"{names[glyph.label]} and {glyph.name}"
    if clashes:
        log.warning(
            "different icons share a code point and become one answer (%s; %d in all); to keep "
            "them apart, teach one font with --rename and add the next with --base",
            next(iter(clashes.values())),
            len(clashes),
        )
    alike: dict[frozenset[tuple[int, bytes]], list[str]] = defaultdict(list)
    classes = [_without_parted_twins(each, drawings) for each in base]
    for label in sorted(drawings.keys() - class_numbers(classes).keys()):
        alike[frozenset(drawings[label])].append(label)
    classes += [CharacterClass(first, names[first], tuple(rest)) for first, *rest in alike.values()]
    return Model(tuple(classes), {})


def class_numbers(classes: Sequence[CharacterClass]) -> dict[str, int]:
    return {label: number for number, each in enumerate(classes) for label in each.labels}


def _drawing(glyph: Glyph) -> bytes:
    # Size and place count, or a font's c and C, or its comma and apostrophe, would be one.
    measures = repr((glyph.ink.shape, round(glyph.em), round(glyph.top, 2))).encode()
    return hashlib.blake2b(measures + glyph.ink.tobytes(), digest_size=8).digest()


def _telling_name(glyph: Glyph) -> str:
    """The glyph's name, unless it is a mere number or only spells out the label."""
    stem = glyph.name.rstrip("0123456789ABCDEF")
    numbered = stem != glyph.name and stem in _NUMBERED_NAMES
    ordinary = toUnicode(glyph.name) == glyph.label or (
        glyph.label.isalpha() and not glyph.label.isascii()
    )
    return "" if numbered or ordinary else glyph.name


def _is_another_icon(glyph: Glyph, known_name: str) -> bool:
    """Icon fonts number their glyphs from the same private-use code points."""
    private = unicodedata.category(glyph.label[0]) == "Co"
    return private and bool(known_name) and _telling_name(glyph) not in ("", known_name)


def _without_parted_twins(
    known: CharacterClass, drawings: Mapping[str, set[tuple[int, bytes]]]
) -> CharacterClass:
    """A twin that a new face draws in its own way becomes a class of its own."""
    first = drawings.get(known.label)
    return replace(known, twins=tuple(t for t in known.twins if drawings.get(t, first) == first))
