"""Which model is the workspace's current one."""

from glyphparts.classification import DEFAULT_CROP_METHOD
from glyphparts.errors import UsageError
from glyphparts.reports.metrics import Estimate, paired_difference
from glyphparts.stages.evaluate import Trial, evaluate_trials
from glyphparts.stages.pictures import PICTURES
from glyphparts.stages.queries import Query, QuerySet
from glyphparts.stages.runner import Runner
from glyphparts.storage.formats import MODEL, Parquet
from glyphparts.storage.model_file import Model
from glyphparts.storage.runs import (
    CURRENT_MODEL,
    Candidate,
    Ledger,
    Promotion,
    edit_document,
    read_document,
    read_runs,
)
from glyphparts.storage.shards import Shard
from glyphparts.storage.workspace import Workspace

# Points of recognition rate. Two trainings differ by chance, however many glyphs compare them.
_TRAINING_NOISE = 0.5
# When the labels of all data change meaning, the new model agrees with its own validation set.
# Only the earlier set shows that, as a collapse.
_COLLAPSE = 15.0


def current_model(workspace: Workspace) -> Shard[Model] | None:
    ledger = read_document(workspace, Ledger)
    return _model_of(workspace, ledger, ledger.find(ledger.current))


def promote(runner: Runner, run: str, model: Shard[Model], validation: QuerySet) -> Promotion:
    """Make a model current, unless it is worse or a rollback keeps it out."""
    with edit_document(runner.workspace, Ledger) as ledger:
        promotion = _decide(runner, ledger, model, validation)
        candidate = Candidate(
            run=run,
            model=model.name,
            classes=len(model.read().classes),
            promotion=promotion,
            validation=[shard.name for shard in validation.shards],
        )
        earlier = ledger.find(model.name)
        if earlier is None or promotion.outcome == "promoted":
            ledger.candidates = [*(c for c in ledger.candidates if c is not earlier), candidate]
        ledger.latest = model.name
        if promotion.outcome in ("promoted", "unchanged"):
            ledger.kept_out = []
        if promotion.outcome == "promoted" or (
            promotion.outcome == "unchanged" and not _is_in_place(runner.workspace, model)
        ):
            runner.workspace.copy(model.name, CURRENT_MODEL)
            ledger.current = model.name
    return promotion


def roll_back(workspace: Workspace, name: str | None) -> Candidate:
    """Make the named run's model current; by default the one promoted before the current one."""
    with edit_document(workspace, Ledger) as ledger:
        target = _named(workspace, ledger, name) if name else _previous(ledger)
        model = _model_of(workspace, ledger, target)
        if model is None:
            raise UsageError(f"the model of {target.run} is no longer in the workspace")
        workspace.copy(model.name, CURRENT_MODEL)
        if target.promotion.outcome != "promoted":
            target.promotion = Promotion(outcome="promoted", reason="chosen by hand")
        # The latest may be a rejected experiment, while the schedule still builds the current one.
        left = {*ledger.kept_out, ledger.current, ledger.latest} - {target.model}
        ledger.kept_out = sorted(filter(None, left))
        ledger.current = target.model
    return target


def _decide(runner: Runner, ledger: Ledger, model: Shard[Model], queries: QuerySet) -> Promotion:
    if model.name == ledger.current:
        return Promotion(outcome="unchanged", reason="it is the current model already")
    if model.name in ledger.kept_out:
        return Promotion(outcome="rolled back", reason="a rollback holds until the inputs change")
    incumbent = ledger.find(ledger.current)
    current = _model_of(runner.workspace, ledger, incumbent)
    if incumbent is None or current is None:
        return Promotion(outcome="promoted", reason="there was no current model")
    if lost := sorted(_labels(current) - _labels(model)):
        listed = " ".join(lost[:12]) + (" ..." if len(lost) > 12 else "")
        counted = "1 class disappears" if len(lost) == 1 else f"{len(lost)} classes disappear"
        return Promotion(outcome="rejected", reason=f"{counted}: {listed}")
    gain = _gain(runner, model, current, queries)
    reason = f"{gain} against the current model, on the {queries.name} set"
    if gain.high < -_TRAINING_NOISE:
        return Promotion(outcome="rejected", reason=reason)
    earlier = _earlier_queries(runner.workspace, incumbent)
    if earlier.queries and (gain := _gain(runner, model, current, earlier)).high < -_COLLAPSE:
        reason = f"{gain} on the current model's own validation set; check the labels"
        return Promotion(outcome="rejected", reason=reason)
    return Promotion(outcome="promoted", reason=reason)


def _gain(runner: Runner, new: Shard[Model], old: Shard[Model], queries: QuerySet) -> Estimate:
    trials = [Trial("", model, DEFAULT_CROP_METHOD, queries) for model in (new, old)]
    return paired_difference(*(each.predictions for each in evaluate_trials(runner, trials)))


def _labels(model: Shard[Model]) -> set[str]:
    return {label for each in model.read().classes for label in each.labels}


def _earlier_queries(workspace: Workspace, candidate: Candidate) -> QuerySet:
    named = (Shard.named(workspace, name, Parquet(PICTURES)) for name in candidate.validation)
    shards = tuple(shard for shard in named if shard.is_intact())
    queries = tuple(
        Query("", "", place, row)
        for place, shard in enumerate(shards)
        for row in range(shard.read().num_rows)
    )
    return QuerySet("earlier validation", shards, queries)


def _model_of(
    workspace: Workspace, ledger: Ledger, candidate: Candidate | None
) -> Shard[Model] | None:
    if candidate is None:
        return None
    shard = Shard.named(workspace, candidate.model, MODEL)
    if shard.is_intact():
        return shard
    if candidate.model == ledger.current and workspace.exists(CURRENT_MODEL):
        workspace.copy(CURRENT_MODEL, shard.name)  # the user may delete shards at any time
    return shard if shard.is_intact() else None


def _is_in_place(workspace: Workspace, model: Shard[Model]) -> bool:
    try:
        if workspace.is_local:
            MODEL.check(workspace, CURRENT_MODEL)
        return workspace.size(CURRENT_MODEL) == workspace.size(model.name)
    except (FileNotFoundError, ValueError):
        return False


def _named(workspace: Workspace, ledger: Ledger, name: str) -> Candidate:
    """The ledger lists a model once, but any run that built it names it."""
    built = {model for run in read_runs(workspace) if name in run.id for model in run.models}
    found = [
        each
        for each in ledger.candidates
        if name in each.run or each.model in built or f"/{name}" in each.model
    ]
    if len(found) != 1:
        raise UsageError(f"{name!r} names {len(found)} models, not one; see `glyphparts models`")
    return found[0]


def _previous(ledger: Ledger) -> Candidate:
    promoted = [each for each in ledger.candidates if each.promotion.outcome == "promoted"]
    places = [place for place, each in enumerate(promoted) if each.model == ledger.current]
    if not places or places[0] == 0:
        raise UsageError("no model was promoted before the current one; see `glyphparts models`")
    return promoted[places[0] - 1]
