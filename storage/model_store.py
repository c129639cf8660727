"""Promoted models, which are kept in `models/`, and `models.json` and `current.model` beside them.

Nothing here deletes a model, and `current.model` is replaced only once its content is kept.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from pydantic import BaseModel, ValidationError

from glyphparts.errors import ModelError, UsageError
from glyphparts.runtime.progress import log
from glyphparts.storage.formats import MODEL
from glyphparts.storage.ledger import FORMAT_VERSION, KEPT_FILE, Candidate, Ledger
from glyphparts.storage.model_file import Model
from glyphparts.storage.runs import CURRENT_MODEL, Promotion, new_run_id, read_runs
from glyphparts.storage.shards import Shard
from glyphparts.storage.workspace import Workspace

_LEDGER = "models.json"


class _Versioned(BaseModel):
    format_version: int = 1


def read_ledger(workspace: Workspace) -> Ledger:
    """Writes nothing, unless the ledger is lost, or has fallen behind `current.model`."""
    if (ledger := _load(workspace)) and not _is_behind(workspace, ledger):
        return ledger
    with edit_ledger(workspace) as ledger:
        return ledger


@contextmanager
def edit_ledger(workspace: Workspace) -> Iterator[Ledger]:
    """Read, change and publish, one process at a time. `current.model` follows the change."""
    with workspace.lock(_LEDGER):
        ledger = _load(workspace) or _reconstruct(workspace)
        if ledger.format_version < FORMAT_VERSION:
            _keep_cached_models(workspace, ledger)
        in_place = _follow_current_file(workspace, ledger)
        yield ledger
        current = ledger.find(ledger.current)
        if current and current is not in_place and (file := keep_model(workspace, current)):
            workspace.copy(file, CURRENT_MODEL)
        workspace.write(_LEDGER, ledger.model_dump_json(indent=1).encode())


def keep_model(workspace: Workspace, candidate: Candidate) -> str | None:
    """The name of its file in `models/`, which is made or mended. None if no good copy is left."""
    if is_kept(workspace, candidate):
        return candidate.file
    if candidate.file is None:
        sources = (name for name in [candidate.model] if _read(workspace, name))
    else:
        copies = [*candidate.shards, CURRENT_MODEL]
        sources = (name for name in copies if _hash(workspace, name) == candidate.content_hash)
    source = next(sources, None)
    return keep_copy(workspace, source, candidate) if source else None


def keep_copy(workspace: Workspace, source: str, candidate: Candidate) -> str:
    """The file's name holds its content's hash, so it never replaces another model."""
    content_hash = workspace.content_hash(source)
    if candidate.file is None or content_hash != candidate.content_hash:
        candidate.file = _kept_name(candidate.run, content_hash)
    elif _read(workspace, candidate.file):  # no damage, but the user's work, as by `teach --out`
        aside = _kept_name(new_run_id(), workspace.content_hash(candidate.file))
        workspace.copy(candidate.file, aside)
        log.warning("%s was changed, and is now %s", *map(workspace.url, (candidate.file, aside)))
    workspace.copy(source, candidate.file)
    return candidate.file


def is_kept(workspace: Workspace, candidate: Candidate) -> bool:
    return bool(candidate.file and _hash(workspace, candidate.file) == candidate.content_hash)


def locate_model(workspace: Workspace, candidate: Candidate) -> str | None:
    """Its kept file, or else its shard."""
    return next(filter(workspace.exists, filter(None, [candidate.file, candidate.model])), None)


def peek_model(workspace: Workspace, candidate: Candidate | None) -> Model | None:
    """Unlike `cache_model`, it keeps no model that was rejected or that the user has removed."""
    name = locate_model(workspace, candidate) if candidate else None
    return _read(workspace, name) if name else None


def cache_model(workspace: Workspace, candidate: Candidate | None) -> Shard[Model] | None:
    """A promoted model as the shard that stages take. None if no good copy is left."""
    if candidate is None or (file := keep_model(workspace, candidate)) is None:
        return None
    shard = Shard.named(workspace, candidate.model, MODEL)
    if not shard.is_intact():
        workspace.copy(file, shard.name)
    return shard


def _load(workspace: Workspace) -> Ledger | None:
    try:
        text = workspace.read(_LEDGER)
        if _Versioned.model_validate_json(text).format_version > FORMAT_VERSION:
            raise UsageError(f"a newer release wrote {workspace.url(_LEDGER)}; upgrade glyphparts")
        ledger = Ledger.model_validate_json(text)
    except FileNotFoundError, ValidationError:
        return None
    return ledger


def _is_behind(workspace: Workspace, ledger: Ledger) -> bool:
    """Whether `current.model` is a sound model other than the one that the ledger names."""
    current = ledger.find(ledger.current)
    if current and current.content_hash in (None, _hash(workspace, CURRENT_MODEL)):
        return False  # a ledger of format 1 has no hashes to tell by
    with suppress(ModelError):  # a newer release's stops a run, which the history must still show
        return _read(workspace, CURRENT_MODEL) is not None
    return False


def _reconstruct(workspace: Workspace) -> Ledger:
    """Make the ledger again from the runs' records and the names of the kept files."""
    if workspace.exists(_LEDGER):
        log.warning("%s is damaged, and is made again from the runs", workspace.url(_LEDGER))
    offers = {
        run.id: Candidate(run=run.id, model=run.models[0], classes=0, promotion=run.promotion)
        for run in read_runs(workspace)
        if run.promotion and run.promotion.outcome in ("promoted", "rejected")
    }
    for match in filter(None, map(KEPT_FILE.fullmatch, workspace.sizes("models"))):
        offer = offers.setdefault(match["run"], _found(match["run"], match["hash"], "in models/"))
        offer.file = match[0]
        if not offer.is_promoted:
            offer.promotion = Promotion(outcome="promoted", reason="chosen by hand")
    ledger = Ledger()
    # An id starts with its second. Within one, the runs are in order already.
    for offer in sorted(offers.values(), key=lambda each: each.run.rpartition("-")[0]):
        if earlier := ledger.find(offer.model):
            if not offer.is_promoted:
                continue
            offer.file = offer.file or earlier.file
            ledger.candidates.remove(earlier)
        model = _read(workspace, offer.file or offer.model)
        offer.classes = len(model.classes) if model else 0
        ledger.candidates.append(offer)
        ledger.latest = offer.model
        ledger.current = offer.model if offer.is_promoted else ledger.current
    return ledger


def _keep_cached_models(workspace: Workspace, ledger: Ledger) -> None:
    """Upgrade a workspace that had its promoted models only in the cache and `current.model`."""
    for candidate in ledger.candidates:
        if candidate.is_promoted:
            keep_model(workspace, candidate)
    current = ledger.find(ledger.current)
    if current and current.file is None and _read(workspace, CURRENT_MODEL):
        keep_copy(workspace, CURRENT_MODEL, current)
    ledger.format_version = FORMAT_VERSION


def _follow_current_file(workspace: Workspace, ledger: Ledger) -> Candidate | None:
    """Keep the model in `current.model` and make the ledger agree, as programs use that file.

    They differ after a crash between the two writes, or when the user has put a model there.
    Returns None if the file is absent or damaged.
    """
    content_hash = _hash(workspace, CURRENT_MODEL)
    if content_hash is None:
        return None
    candidate = ledger.find_content(content_hash)
    if candidate is None:
        model = _read(workspace, CURRENT_MODEL)
        if model is None:
            return None
        candidate = _found(new_run_id(), content_hash, f"as {CURRENT_MODEL}", len(model.classes))
        keep_copy(workspace, CURRENT_MODEL, candidate)
        ledger.candidates.append(candidate)
    keep_model(workspace, candidate)
    current = ledger.find(ledger.current)
    if current and current.content_hash == content_hash:
        return current
    ledger.choose(candidate)
    return candidate


def _found(run: str, content_hash: str, where: str, classes: int = 0) -> Candidate:
    promotion = Promotion(outcome="promoted", reason=f"it was found {where}")
    shard = f"shards/model/{content_hash}.model"
    return Candidate(run=run, model=shard, classes=classes, promotion=promotion)


def _kept_name(run: str, content_hash: str) -> str:
    return f"models/{run}-{content_hash}.model"


def _hash(workspace: Workspace, name: str) -> str | None:
    return workspace.content_hash(name) if workspace.exists(name) else None


def _read(workspace: Workspace, name: str) -> Model | None:
    """None if it is absent or damaged. Any other fault, and a newer format, is raised."""
    workspace.discard_local_copy(name)  # `current.model` changes
    try:
        return MODEL.read(workspace, name)
    except FileNotFoundError, ValueError:
        return None
