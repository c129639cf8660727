"""Sets of scenes with their truth: generated from glyph shards, or the user's own."""

import io
import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
from PIL import Image

from glyphparts.errors import ImageError, UsageError
from glyphparts.glyph import Pixels
from glyphparts.inputs.images import find_images, read_image
from glyphparts.inputs.labels import resolve_listed_path
from glyphparts.inputs.records import Record, read_records
from glyphparts.stages.dataset import GlyphSet, Member
from glyphparts.stages.glyphs import read_glyphs
from glyphparts.stages.runner import Runner
from glyphparts.stages.stage import Job, stage
from glyphparts.storage.formats import Parquet
from glyphparts.storage.shards import InputFile, Shard, fingerprint
from glyphparts.synthesis.scenes.generate import generate_scene
from glyphparts.synthesis.scenes.settings import ScenePlan, SceneSettings
from glyphparts.synthesis.scenes.truth import MIXTURE, Marks, script_family

SCENES = pa.schema([("jpeg", pa.binary()), ("truth", pa.string())])  # one row; the truth is JSON

_OWN_SHEET = 40  # characters that a script needs to get sheets of its own

Picture = Shard[pa.Table] | InputFile


@dataclass(frozen=True, eq=False)
class KnownScene:
    name: str
    picture: Picture | None  # None when its file is missing
    truth: Marks


@dataclass(frozen=True)
class SceneSet:
    name: str
    scenes: tuple[KnownScene, ...]


def generate_scenes(
    runner: Runner, glyphs: GlyphSet, plan: ScenePlan, seed: int, fonts: str = ""
) -> list[SceneSet]:
    """A set for each layout and slant. `fonts` says, in their names, whose glyphs they show."""
    faces = defaultdict(list)
    for member in glyphs.members:
        faces[member.source].append(member)
    if not faces or not plan.count:
        return []
    # Ordered by a hash, so that one more font changes few scenes.
    ordered = sorted(faces.values(), key=lambda f: fingerprint([seed, f[0].source.content_hash]))
    photographs = [runner.share(Path(each)) for each in find_images(plan.photographs)]
    if plan.photographs and not photographs:
        raise UsageError(f"there is no photograph in {', '.join(plan.photographs)}")
    planned = []
    for kind in plan.kinds():
        first = plan.layouts.index(kind.layout) * plan.count  # every slant shows the same pages
        planned.append(
            list(_jobs(kind, ordered, photographs, range(first, first + plan.count), seed))
        )
    shards = iter(runner.run([job for jobs in planned for _, job in jobs]))
    return [
        SceneSet(
            ", ".join(filter(None, [kind.layout, f"{kind.slant:g}°", fonts])),
            tuple(_known(name, next(shards)) for name, _ in jobs),
        )
        for kind, jobs in zip(plan.kinds(), planned, strict=True)
    ]


def _jobs(
    kind: SceneSettings,
    faces: list[list[Member]],
    photographs: list[InputFile],
    numbers: range,
    seed: int,
) -> Iterator[tuple[str, Job[pa.Table]]]:
    for number in numbers:
        face = faces[number % len(faces)]
        sizes = Counter(script_family(label) for member in face for label in member.labels)
        scripts = sorted(script for script, size in sizes.items() if size >= _OWN_SHEET)
        if kind.layout != "sheet" or len(scripts) < 2:
            scripts = []
        for place, script in enumerate([*scripts, MIXTURE]):
            turn = number * (len(scripts) + 1) + place
            behind = photographs[turn % len(photographs)] if photographs else None
            shards = [member.shard for member in face]
            yield face[0].source.name, draw_scene(shards, script, kind, behind, (seed, turn))


@stage("scenes", format=Parquet(SCENES))
def draw_scene(
    face: Sequence[Shard[pa.Table]],
    script: str,
    settings: SceneSettings,
    photograph: InputFile | None,
    seed: tuple[int, int],
) -> pa.Table:
    glyphs = [glyph for shard in face for glyph in read_glyphs(shard)]
    glyphs = [each for each in glyphs if script in (MIXTURE, script_family(each.label))]
    try:
        behind = [scene_pixels(photograph)] if photograph else []
    except ImageError as error:
        raise UsageError(f"the photograph {photograph and photograph.name}: {error}") from error
    scene = generate_scene([glyphs], settings, seed, behind)
    jpeg = io.BytesIO()
    Image.fromarray(scene.pixels).save(jpeg, "JPEG", quality=95, subsampling=0)
    return pa.table([[jpeg.getvalue()], [json.dumps(scene.record(""))]], schema=SCENES)


def _known(name: str, shard: Shard[pa.Table]) -> KnownScene:
    return KnownScene(name, shard, Marks.from_record(json.loads(shard.read()["truth"][0].as_py())))


def given_scenes(runner: Runner, truth: Path) -> SceneSet:
    """The scenes of a truth file, whose images are named relative to it."""
    scenes = []
    for record in read_records(truth):
        path = resolve_listed_path(record["image"], truth)
        picture = runner.share(path) if path.is_file() else None
        if "error" not in record:
            scenes.append(KnownScene(record["image"], picture, checked_marks(record, truth)))
    if not scenes:
        raise UsageError(f"{truth} lists no scene")
    return SceneSet(str(truth), tuple(scenes))


def checked_marks(record: Record, origin: Path) -> Marks:
    try:
        return Marks.from_record(record)
    except AttributeError, KeyError, OverflowError, TypeError, ValueError:
        raise UsageError(
            f"{origin}: each character of {record['image']} needs a label and a quad of four [x, y]"
        ) from None


def scene_pixels(picture: Picture | None) -> Pixels:
    """Raises ImageError."""
    if picture is None:
        raise ImageError("no such file")
    if isinstance(picture, InputFile):
        with picture.reading() as path:
            return read_image(path)
    return read_image(Image.open(io.BytesIO(picture.read()["jpeg"][0].as_py())))
