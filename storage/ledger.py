"""The ledger of a workspace's models: which were offered, what became of each, which is current."""

import re
from datetime import UTC, datetime

from pydantic import BaseModel, Field

from glyphparts.storage.runs import Promotion

FORMAT_VERSION = 2  # in 1, promoted models were only in the cache
KEPT_FILE = re.compile(r"models/(?P<run>\d{8}-\d{6}-[0-9a-f]{4})-(?P<hash>[0-9a-f]{32})\.model")


class Candidate(BaseModel):
    """A model that a run offered for promotion."""

    run: str
    model: str  # the name of the shard that first held it
    classes: int
    promotion: Promotion
    validation: list[str] = []  # the shards of its validation pictures
    file: str | None = None  # where it is kept, once it has been promoted
    rebuilt_as: list[str] = []  # later shards with the same bytes, such as an upgrade makes

    @property
    def shards(self) -> list[str]:
        return [self.model, *self.rebuilt_as]

    @property
    def is_promoted(self) -> bool:
        return self.promotion.outcome == "promoted"

    @property
    def content_hash(self) -> str | None:
        match = KEPT_FILE.fullmatch(self.file or "")
        return match["hash"] if match else None


class Rollback(BaseModel):
    time: datetime = Field(default_factory=lambda: datetime.now(UTC))
    model: str
    replaced: str | None


class Ledger(BaseModel):
    """Every field but `candidates` names a model by its candidate's `model`."""

    format_version: int = 1
    candidates: list[Candidate] = []  # oldest first; each model once
    current: str | None = None
    latest: str | None = None  # the last one offered
    kept_out: list[str] = []  # the models that rollbacks have turned away from
    rollbacks: list[Rollback] = []

    def find(self, model: str | None) -> Candidate | None:
        return next((c for c in self.candidates if model in c.shards), None)

    def find_content(self, content_hash: str) -> Candidate | None:
        return next((c for c in self.candidates if c.content_hash == content_hash), None)

    def choose(self, target: Candidate) -> None:
        """Make a model current at the user's wish, and keep out those that would undo that."""
        if not target.is_promoted:
            target.promotion = Promotion(outcome="promoted", reason="chosen by hand")
        # The latest may be a rejected experiment, while the schedule still builds the current one.
        left = {*self.kept_out, self.current, self.latest} - {target.model}
        self.kept_out = sorted(filter(None, left))
        self.current = target.model
