"""What a workspace remembers: its runs, and its verdicts on fonts."""

import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any, Literal

import pyarrow as pa
from pydantic import BaseModel, Field, ValidationError

from glyphparts.errors import UsageError
from glyphparts.runtime.progress import log
from glyphparts.storage.workspace import Workspace

RunKind = Literal["run", "dataset", "model", "evaluate", "sweep", "pretrain"]

CURRENT_MODEL = "current.model"
HISTORY_PAGE = "history.html"
_SCREENING = "screening.json"
_RECORD = re.compile(r"runs/\d{8}-\d{6}-[0-9a-f]{4}/run\.json")

PREDICTIONS = pa.schema(
    [
        ("model", pa.string()),
        ("method", pa.string()),
        ("data", pa.string()),
        ("source", pa.string()),  # the face's name, or the image's path
        ("family", pa.string()),  # the unit of resampling: a font family, or one image
        ("picture", pa.string()),  # a hash of the pixels and the label; the same in every run
        ("label", pa.string()),
        ("answer", pa.string()),  # null for no answer
        ("confidence", pa.float32()),
        ("exact", pa.bool_()),
        ("correct", pa.bool_()),  # with case folded
    ]
)


class StageRecord(BaseModel):
    stage: str
    computed: int
    reused: int
    seconds: float
    peak_megabytes: int


class SourceRecord(BaseModel):
    """A face, or one side of a set of labelled images."""

    name: str
    family: str  # the key that siblings share
    family_name: str = ""
    side: str
    glyphs: int
    path: str
    content_hash: str


class SkippedRecord(BaseModel):
    path: str
    reason: str

    @property
    def name(self) -> str:
        return os.path.basename(self.path)


class Verdict(BaseModel):
    """What screening made of a face."""

    status: Literal["passed", "held", "admitted"]
    name: str
    path: str
    rate: float | None = None  # None when there was nothing to judge it by


class Promotion(BaseModel):
    outcome: Literal["promoted", "unchanged", "rejected", "rolled back"]
    reason: str


def new_run_id() -> str:
    return f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"


class RunRecord(BaseModel):
    id: str = Field(default_factory=new_run_id)
    kind: RunKind
    started: datetime = Field(default_factory=lambda: datetime.now(UTC))
    seconds: float = 0.0
    error: str | None = None
    models: list[str] = []  # the shards of those that it built or evaluated
    model_names: list[str] = []  # in an evaluation, what was scored
    data_names: list[str] = []  # and on what
    changes: list[str] = []  # since the last run of its kind
    promotion: Promotion | None = None
    rates: dict[str, float] = {}  # case-folded per cent
    seen_fonts: bool = False
    stages: list[StageRecord] = []
    sources: list[SourceRecord] = []
    skipped: list[SkippedRecord] = []
    skipped_glyphs: dict[str, int] = {}
    held: dict[str, Verdict] = {}  # by content hash
    settings: dict[str, Any] = {}
    versions: dict[str, str] = {}
    shards: list[str] = []

    def file(self, name: str) -> str:
        return f"runs/{self.id}/{name}"

    def save(self, workspace: Workspace) -> None:
        workspace.write(self.file("run.json"), self.model_dump_json(indent=1).encode())


class Screening(BaseModel):
    faces: dict[str, Verdict] = {}  # by content hash


def read_screening(workspace: Workspace) -> Screening:
    return _parse(workspace, _SCREENING, Screening) if workspace.exists(_SCREENING) else Screening()


@contextmanager
def edit_screening(workspace: Workspace) -> Iterator[Screening]:
    """Read, change and publish, one process at a time."""
    with workspace.lock(_SCREENING):
        screening = read_screening(workspace)
        yield screening
        workspace.write(_SCREENING, screening.model_dump_json(indent=1).encode())


def read_runs(workspace: Workspace) -> list[RunRecord]:
    """Oldest first. A run that was killed has left no record."""
    runs = []
    for name in workspace.sizes("runs"):
        if _RECORD.fullmatch(name):
            try:
                runs.append(_parse(workspace, name, RunRecord))
            except UsageError as error:  # an old record must not stop tonight's run
                log.warning("%s", error)
    return sorted(runs, key=lambda run: run.started)


def find_run(runs: list[RunRecord], name: str) -> RunRecord:
    """By `latest`, `previous`, its id, a part of that, or the path of its folder or report."""
    if name in ("latest", "previous"):
        found = (runs if name == "latest" else runs[:-1])[-1:]
    else:
        found = [run for run in runs if name in run.id or run.id in name]
    if len(found) != 1:
        known = ", ".join(run.id for run in (found or runs)[-5:]) or "none"
        raise UsageError(f"{name!r} names {len(found)} runs, not one; the last are: {known}")
    return found[0]


def printable(value: object) -> str:
    """Text that JSON and Parquet accept, even from a file name that is not valid UTF-8."""
    return str(value).encode(errors="backslashreplace").decode()


def flatten_settings(settings: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        is_table = isinstance(value, dict)
        flat |= flatten_settings(value, f"{prefix}{key}.") if is_table else {prefix + key: value}
    return flat


def specimen_name(content_hash: str) -> str:
    return f"held/{content_hash[:16]}.png"


def _parse[Document: BaseModel](workspace: Workspace, name: str, kind: type[Document]) -> Document:
    try:
        return kind.model_validate_json(workspace.read(name))
    except ValidationError:
        raise UsageError(f"{workspace.url(name)} is damaged; restore it or delete it") from None
