"""Fonts and labelled images as sets of glyph shards."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import pyarrow as pa

from glyphparts.config import Config
from glyphparts.errors import UsageError
from glyphparts.fonts.catalogue import Catalogue, SkippedFont
from glyphparts.fonts.face import Face
from glyphparts.fonts.families import family_key
from glyphparts.fonts.isolation import stop_helpers
from glyphparts.inputs.charsets import Characters, is_visible, resolve_characters
from glyphparts.runtime.progress import log
from glyphparts.runtime.workers import thread_map
from glyphparts.stages.catalogue import catalogue_faces, catalogue_images
from glyphparts.stages.glyphs import (
    LABELS_PER_SHARD,
    SharedFace,
    choose_glyphs,
    read_outcomes,
    render_face,
)
from glyphparts.stages.pictures import (
    HashedImage,
    batch_images,
    cut_glyphs,
    load_images,
    read_errors,
)
from glyphparts.stages.runner import Runner
from glyphparts.storage.shards import ChangedInputError, Shard, fingerprint


@dataclass(frozen=True, slots=True)
class Source:
    """A face, or a set of labelled images."""

    name: str
    family: str  # the key that siblings share; empty for images
    path: Path
    content_hash: str
    family_name: str = ""


@dataclass(frozen=True, slots=True)
class Member:
    source: Source
    shard: Shard[pa.Table]
    labels: tuple[str, ...]  # of the glyphs that `read_glyphs` gives, in order
    face: SharedFace | None = None  # the font, for scripts that only it can set
    is_from_lines: bool = False  # cut from transcribed lines, which teach more than it does


@dataclass(frozen=True)
class GlyphSet:
    members: tuple[Member, ...] = ()  # none is empty
    skipped_fonts: tuple[SkippedFont, ...] = ()
    skipped_glyphs: Counter[str] = field(default_factory=Counter)  # by reason
    not_asked_for: int = 0  # further characters that the fonts have

    def __add__(self, other: Self) -> GlyphSet:
        return GlyphSet(
            self.members + other.members,
            self.skipped_fonts + other.skipped_fonts,
            self.skipped_glyphs + other.skipped_glyphs,
            self.not_asked_for + other.not_asked_for,
        )

    @property
    def shards(self) -> list[Shard[pa.Table]]:
        return [member.shard for member in self.members]

    @property
    def labels(self) -> Counter[str]:
        return Counter(label for member in self.members for label in member.labels)

    @property
    def sources(self) -> tuple[dict[str, Any], ...]:
        """For a model's manifest. It has no paths, so a moved font gives the same model."""
        distinct = dict.fromkeys(member.source for member in self.members)
        return tuple({"name": each.name, "hash": each.content_hash} for each in distinct)

    def with_members(self, members: Iterable[Member]) -> Self:
        return replace(self, members=tuple(members))


def gather_glyphs(runner: Runner, config: Config) -> GlyphSet:
    """Every font and image of a configuration, to be taught."""
    characters = resolve_characters(config.chars, config.charset)
    glyphs = render_faces(runner, catalogue_faces(runner, config), characters, config)
    for source in config.images:
        images = [i for i in catalogue_images(runner, source) if characters.allows(i.label)]
        glyphs += cut_images(runner, Path(source), images, config)
    if config.fonts or config.images:
        require_glyphs(glyphs)
    return cap_classes(runner, glyphs, config.train_per_class)


def require_glyphs(glyphs: GlyphSet) -> None:
    if not glyphs.members:
        first = glyphs.skipped_fonts[:1]
        cause = f" ({first[0].path.name}: {first[0].reason})" if first else ""
        raise UsageError(
            f"no usable font or image{cause}; name font files or folders that have the wanted "
            "characters (`glyphparts fonts` shows what they hold)"
        )


def render_faces(
    runner: Runner, catalogue: Catalogue, characters: Characters, config: Config
) -> GlyphSet:
    with runner.measure("catalogue"):
        paths = list({face.path for face in catalogue.faces})
        files = dict(zip(paths, thread_map(runner.share, paths), strict=True))
    sources, jobs, shared_faces = [], [], {}
    asked = set[str]()
    for face in catalogue.faces:
        if face.path.stat().st_mtime_ns != face.modified:  # between the catalogue and the hash
            raise ChangedInputError.of(face.path)
        labels = characters.to_teach(face)
        asked.update(labels)
        shared = SharedFace(files[face.path], face.index, face.instance)
        shared_faces[_face_source(face)] = shared
        for start in range(0, len(labels) or 1, LABELS_PER_SHARD):
            batch = labels[start : start + LABELS_PER_SHARD]
            jobs.append(render_face(shared, batch, config.glyph_size, config.fold_case))
            sources.append(_face_source(face))
    glyphs, empty = _collect(sources, runner.run(jobs))
    stop_helpers()
    unusable = [SkippedFont(each.path, _why_empty(why)) for each, why in empty.items()]
    offered = set[str]().union(*{face.coverage for face in catalogue.faces})  # siblings share one
    glyphs = replace(
        glyphs,
        members=tuple(replace(each, face=shared_faces[each.source]) for each in glyphs.members),
        skipped_fonts=tuple(dict.fromkeys([*catalogue.skipped, *unusable])),
        not_asked_for=sum(map(is_visible, offered - asked)),
    )
    if glyphs.members or config.images:  # or else one line of error says it all
        for font in glyphs.skipped_fonts:
            if not font.duplicate:
                log.warning("skipped %s: %s", font.path, font.reason)
    return glyphs


def cut_images(
    runner: Runner, origin: Path, images: Sequence[HashedImage], config: Config
) -> GlyphSet:
    batches = list(batch_images(images))
    pictures = runner.run([load_images(batch) for batch in batches])
    shards = runner.run(
        [cut_glyphs(each, config.glyph_size, config.fold_case) for each in pictures]
    )
    source = Source(image_set_name(origin), "", origin.absolute(), fingerprint(batches))
    glyphs, _ = _collect([source] * len(shards), shards)
    if glyphs.skipped_glyphs["unreadable"]:
        for batch, shard in zip(batches, pictures, strict=True):
            for image, error in zip(batch, read_errors(shard), strict=True):
                if error:
                    log.warning("skipped %s: %s", image.path, error)
    return glyphs


def image_set_name(origin: Path) -> str:
    """Label files are mostly called labels.csv, so their folder is part of their name."""
    origin = origin.resolve()
    return origin.name if origin.is_dir() else f"{origin.parent.name}/{origin.name}"


def cap_classes(runner: Runner, glyphs: GlyphSet, limit: int | None) -> GlyphSet:
    """Keep at most `limit` glyphs of each class, chosen by a hash so that the choice is stable."""
    if limit is None:
        return glyphs
    tickets = defaultdict(list)
    for place, member in enumerate(glyphs.members):
        for row, label in enumerate(member.labels):
            ticket = hashlib.sha256(f"{member.shard.stable_key}/{row}".encode()).digest()
            tickets[label].append((ticket, place, row))
    kept = defaultdict(list)
    for _, place, row in (each for group in tickets.values() for each in sorted(group)[:limit]):
        kept[place].append(row)
    chosen = [(glyphs.members[place], sorted(kept[place])) for place in sorted(kept)]
    cut = [(member, rows) for member, rows in chosen if len(rows) < len(member.labels)]
    shards = runner.run([choose_glyphs(member.shard, rows) for member, rows in cut])
    smaller = {
        member: replace(member, shard=shard, labels=tuple(member.labels[row] for row in rows))
        for (member, rows), shard in zip(cut, shards, strict=True)
    }
    return glyphs.with_members(smaller.get(member, member) for member, _ in chosen)


def _face_source(face: Face) -> Source:
    return Source(face.name, family_key(face.family), face.path, face.content_hash, face.family)


def _collect(
    sources: Sequence[Source], shards: Sequence[Shard[pa.Table]]
) -> tuple[GlyphSet, dict[Source, list[str]]]:
    """The shards that hold glyphs, and the reasons of each source that gave none."""
    members = []
    reasons: dict[Source, list[str]] = defaultdict(list)
    for source, shard in zip(sources, shards, strict=True):
        labels, skipped = read_outcomes(shard)
        reasons[source] += skipped
        if labels:
            members.append(Member(source, shard, tuple(labels)))
    counts = Counter(reason for group in reasons.values() for reason in group)
    used = {member.source for member in members}
    empty = {source: group for source, group in reasons.items() if source not in used}
    return GlyphSet(tuple(members), skipped_glyphs=counts), empty


def _why_empty(reasons: Sequence[str]) -> str:
    causes = sorted(set(reasons) - {"missing"})
    detail = f" ({', '.join(causes)})" if causes else ""
    return f"it draws none of the wanted characters{detail}"
