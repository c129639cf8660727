"""The one typed configuration, read from a TOML file or a packaged preset."""

import dataclasses
import difflib
import tomllib
import zoneinfo
from collections.abc import Mapping
from importlib import resources
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    create_model,
)

from glyphparts.errors import UsageError
from glyphparts.inputs.text import read_text
from glyphparts.lines.settings import LineSettings
from glyphparts.parts import EXTRACTORS, make_extractor
from glyphparts.parts.describer import Describer
from glyphparts.parts.frame import Frame
from glyphparts.spotting.local_references import LocalRansacSettings
from glyphparts.storage.workspace import DEFAULT_WORKSPACE
from glyphparts.synthesis.scenes.settings import ScenePlan
from glyphparts.training.settings import PretrainingSettings
from glyphparts.words.settings import WordSettings

PRESETS = Path(str(resources.files("glyphparts"))) / "presets"
CRON_ADVICE = 'write five cron fields, such as "0 3 * * *", or a name such as "@daily"'

Location = Annotated[str, BeforeValidator(lambda v: str(v) if isinstance(v, Path) else v)]
# One string may stand for a list of one.
Names = Annotated[
    tuple[Location, ...], BeforeValidator(lambda v: (v,) if isinstance(v, str | Path) else v)
]
Share = Annotated[float, Field(ge=0, lt=0.5)]
Fraction = Annotated[float, Field(ge=0, le=1)]
Count = Annotated[int, Field(ge=1)]


def _checked_cron(schedule: str) -> str:
    """Only its shape, as Prefect is slow to import. The dashboard asks Prefect about the rest."""
    # Cron programs disagree on whether a sixth field, the seconds, comes first or last.
    if len(schedule.split()) != (1 if schedule.startswith("@") else 5):
        raise ValueError(CRON_ADVICE)
    return schedule


def _checked_timezone(name: str) -> str:
    if name != "UTC" and name not in zoneinfo.available_timezones():
        raise ValueError('write a time zone such as "UTC" or "Asia/Tokyo"')
    return name


def _checked_extractor(name: str) -> str:
    if name not in EXTRACTORS:
        raise ValueError(f"choose from {', '.join(EXTRACTORS)}")
    return name


ExtractorName = Annotated[str, AfterValidator(_checked_extractor)]


@dataclasses.dataclass(frozen=True)
class SweepSettings:
    """The values to try. An empty list keeps the configuration's own value."""

    models: Names = ()  # model files to evaluate beside those that are built
    extractors: tuple[ExtractorName, ...] = ()
    networks: Names = ()
    word_counts: tuple[Count, ...] = ()
    train_sizes: tuple[Count, ...] = ()  # glyphs of each class
    # One distortion at a time, in the units of `Distortion`
    rotation: tuple[Annotated[float, Field(ge=0, le=180)], ...] = ()
    slant: tuple[Annotated[float, Field(ge=0, le=75)], ...] = ()
    blur: tuple[Fraction, ...] = ()
    noise: tuple[Fraction, ...] = ()
    occlusion: tuple[Fraction, ...] = ()


if TYPE_CHECKING:
    _ExtractorTables = BaseModel
else:  # a sub-table for each extractor, such as `[sift]`
    _ExtractorTables = create_model(
        "ExtractorTables",
        **{name: (type(default := make_extractor(name)), default) for name in EXTRACTORS},
    )


class Config(_ExtractorTables):
    """Every setting of a run; docs/configuration.md describes them. A sub-table is a dataclass."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    seed: int = Field(default=0, ge=0)
    workspace: Location = DEFAULT_WORKSPACE

    # The data set
    fonts: Names = ()  # files, folders, installed families, "pypi:NAME" and "debian:NAME"
    exclude_families: Names = ()  # shell patterns, in any case
    faces_per_family: Count | None = None  # so that families of many weights do not dominate
    images: Names = ()  # class folders and label files
    transcripts: Names = ()  # tables of images with their text; `--lines`
    chars: Names = ()
    charset: Names = ()
    fold_case: bool = False
    glyph_size: int = Field(default=64, ge=16, le=1024)  # pixels along the ink's longest side
    split: Literal["family", "none"] = "family"
    validation_share: Share = 0.1
    test_share: Share = 0.2
    train_per_class: Count | None = None
    test_per_class: Count = 50

    # The model
    methods: Names = ("words", "single-voting", "class-distance")
    words: WordSettings = WordSettings()
    lines: LineSettings = LineSettings()
    network: Location | None = (
        None  # "glyphparts", "ppocr" or a folder; by default a base's, or ours
    )

    # The papers' methods
    extractor: ExtractorName = "dense"
    frame: Frame | None = None  # each extractor has its own default
    bag_words: int = Field(default=8, ge=1, le=256)  # for each class
    local_ransac: LocalRansacSettings = LocalRansacSettings()

    # The line network
    pretraining: PretrainingSettings = PretrainingSettings()

    # Evaluation and operation
    baselines: Names = ()
    scenes: ScenePlan = ScenePlan()
    screen_fonts: bool = True
    sweep: SweepSettings = SweepSettings()
    schedule: Annotated[str, AfterValidator(_checked_cron)] = "0 3 * * *"
    timezone: Annotated[str, AfterValidator(_checked_timezone)] = "UTC"
    scheduler: str | None = None  # a Dask scheduler's address

    @property
    def describer(self) -> Describer:
        extractor = getattr(self, self.extractor)
        return Describer(self.extractor, extractor, self.frame or extractor.frame)

    def updated(self, **changes: object) -> Self:
        """A checked copy. None and [] change nothing, so options that were not given pass.

        Fonts, images and transcripts together are the data, and chars and charset the characters,
        so giving one of a group replaces all. `lines` names transcripts, unless it is a table.
        """
        given = given_settings(changes)
        for group in ({"fonts", "images", "transcripts"}, {"chars", "charset"}):
            if group & given.keys():
                given = dict.fromkeys(group, ()) | given
        return self.checked(_merged(self.model_dump(), given), "settings")

    @classmethod
    def checked(cls, settings: dict[str, Any], origin: str) -> Self:
        try:
            return cls.model_validate(settings)
        except ValidationError as error:
            raise UsageError(f"{origin}: {_explain(error.errors()[0])}") from None


def given_settings(settings: dict[str, Any]) -> dict[str, Any]:
    given = {key: value for key, value in settings.items() if value not in (None, [], ())}
    if isinstance(given.get("lines"), str | Path | list | tuple):
        given["transcripts"] = given.pop("lines")
    return given


def _merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """A sub-table keeps the keys that the changes leave out."""
    tables = {
        key: base[key] | dict(value)
        for key, value in changes.items()
        if isinstance(value, Mapping) and isinstance(base.get(key), dict)
    }
    return base | changes | tables


def load_config(source: str | Path | Config | None) -> Config:
    """Read a preset by name or a TOML file by path; None gives the defaults."""
    if source is None or isinstance(source, Config):
        return source or Config()
    path = Path(source) if Path(source).is_file() else _preset_path(str(source))
    return Config.checked(_read_settings(path), str(source))


def named_workspace(source: str | Path | Config | None, settings: Mapping[str, Any]) -> str:
    """The workspace that a configuration names, even if the rest of it is wrong."""
    if settings.get("workspace"):
        return str(settings["workspace"])
    if isinstance(source, str | Path) and Path(source).is_file():
        return str(_read_settings(Path(source)).get("workspace", DEFAULT_WORKSPACE))
    return load_config(source).workspace


def _preset_path(name: str) -> Path:
    presets = {path.stem: path for path in sorted(PRESETS.glob("*.toml"))}
    if name not in presets:
        raise UsageError(f"{name} is neither a file nor a preset ({', '.join(presets)})")
    return presets[name]


def _read_settings(path: Path) -> dict[str, Any]:
    try:
        settings = tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path} is not valid TOML: {error}") from None
    settings = _anchor_paths(settings, path.absolute().parent)
    if "preset" not in settings:
        return settings
    base = _read_settings(_preset_path(str(settings.pop("preset"))))
    return _merged(base, settings)


def _anchor_paths(settings: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Make paths relative to the file that holds them. Names of families and charsets stay."""

    def anchor(key: str, value: Any) -> Any:
        if isinstance(value, dict):
            return _anchor_paths(value, folder)
        if isinstance(value, list):
            return [anchor(key, each) for each in value]
        if key not in _PATH_KEYS or not isinstance(value, str) or "://" in value:
            return value
        path = folder / Path(value.replace("\\", "/")).expanduser()
        is_path = path.is_file() if key == "charset" else key not in _NAMED_KEYS or path.exists()
        return str(path) if is_path else value

    return {key: anchor(key, value) for key, value in settings.items()}


_PATH_KEYS = {
    "workspace",
    "models",
    "fonts",
    "images",
    "transcripts",
    "photographs",
    "charset",
    "start",
}
_PATH_KEYS |= {"network", "networks"}
_NAMED_KEYS = {"fonts", "start", "network", "networks"}  # which may also hold names


def _explain(error: Any) -> str:
    place = [str(step) for step in error["loc"]]
    if error["type"] not in ("extra_forbidden", "unexpected_keyword_argument"):
        reason = error["msg"].removeprefix("Value error, ")
        return f"{'.'.join(place)}: {reason}".removeprefix(": ")
    keys = _all_keys(Config())
    leaves = {key.rpartition(".")[2]: key for key in reversed(keys)}
    name = ".".join(place)
    close = difflib.get_close_matches(name, keys, 1, 0.8) or [
        leaves[leaf] for leaf in difflib.get_close_matches(place[-1], leaves, 1)
    ]
    hint = f"did you mean {close[0]!r}?" if close else "see docs/configuration.md"
    return f"unknown key {name!r}; {hint}"


def _all_keys(config: Config) -> list[str]:
    keys = ["preset", *Config.model_fields]
    for name, value in config:
        if dataclasses.is_dataclass(value):
            keys += [f"{name}.{each.name}" for each in dataclasses.fields(value)]
    return keys
