"""Which model is the workspace's current one."""

from collections.abc import Sequence

from glyphparts.classification import DEFAULT_CROP_METHOD
from glyphparts.errors import UsageError
from glyphparts.inputs.charsets import Characters
from glyphparts.lines import words as line_words
from glyphparts.reports.metrics import Estimate, paired_difference
from glyphparts.reports.results import Evaluation
from glyphparts.stages.evaluate import Trial, evaluate_trials
from glyphparts.stages.evaluate_lines import evaluate_lines
from glyphparts.stages.pictures import PICTURES
from glyphparts.stages.queries import Query, QuerySet
from glyphparts.stages.runner import Runner
from glyphparts.storage.formats import MODEL, Parquet
from glyphparts.storage.ledger import Candidate, Ledger, Rollback
from glyphparts.storage.model_file import Model
from glyphparts.storage.model_store import (
    cache_model,
    edit_ledger,
    is_kept,
    keep_copy,
    keep_model,
    peek_model,
)
from glyphparts.storage.runs import Promotion, read_runs
from glyphparts.storage.shards import Shard
from glyphparts.storage.workspace import Workspace

# Points of recognition rate. Two trainings differ by chance, however many glyphs compare them.
_TRAINING_NOISE = 0.5
# A small validation set proves no loss, however large. The current model gets the benefit of doubt.
_CLEAR_LOSS = 2.0
# When fonts go missing or labels change meaning, the validation set changes with them, and only the
# earlier set shows the loss. That set may favour the current model, so the margin is wider.
_EARLIER_LOSS = 5.0
# One wrong character costs a whole line, so the rate of lines moves several times as far.
_LINE_NOISE, _CLEAR_LINE_LOSS = 2.0, 10.0


def current_model(workspace: Workspace) -> Shard[Model] | None:
    with edit_ledger(workspace) as ledger:
        return cache_model(workspace, ledger.find(ledger.current))


def promote(
    runner: Runner, run: str, model: Shard[Model], validation: QuerySet, lines: QuerySet
) -> Promotion:
    """Make a model current, unless it is worse on crops or lines, or a rollback keeps it out."""
    workspace, classes = runner.workspace, len(model.read().classes)
    with edit_ledger(workspace) as ledger:
        earlier = _recognise(workspace, ledger, model)
        if earlier and earlier.run == run:  # the run has started over after a passing fault
            return earlier.promotion
        promotion = _decide(runner, ledger, earlier, model, validation, lines)
        candidate = earlier or Candidate(
            run=run, model=model.name, classes=classes, promotion=promotion
        )
        if earlier is None or promotion.outcome == "promoted":
            candidate.run, candidate.promotion = run, promotion
            candidate.validation = [shard.name for shard in validation.shards]
            ledger.candidates = [*(c for c in ledger.candidates if c is not earlier), candidate]
        ledger.latest = candidate.model
        if promotion.outcome in ("promoted", "unchanged"):
            if not is_kept(workspace, candidate):
                keep_copy(workspace, model.name, candidate)
            ledger.current, ledger.kept_out = candidate.model, []
    return promotion


def roll_back(workspace: Workspace, name: str | None) -> Candidate:
    """Make the named run's model current; by default the one promoted before the current one."""
    with edit_ledger(workspace) as ledger:
        target = _named(workspace, ledger, name) if name else _previous(ledger)
        file = keep_model(workspace, target)
        if file is None:
            raise UsageError(f"the model of {target.run} is damaged or no longer in the workspace")
        MODEL.check(workspace, file)  # a newer release may have built it
        if target.model != ledger.current:
            ledger.rollbacks.append(Rollback(model=target.model, replaced=ledger.current))
        ledger.choose(target)
    return target


def _recognise(workspace: Workspace, ledger: Ledger, model: Shard[Model]) -> Candidate | None:
    """An upgrade may give the same model another name, which must not undo a rollback."""
    if known := ledger.find(model.name):
        return known
    if twin := ledger.find_content(workspace.content_hash(model.name)):
        twin.rebuilt_as.append(model.name)
    return twin


def _decide(
    runner: Runner,
    ledger: Ledger,
    known: Candidate | None,
    model: Shard[Model],
    queries: QuerySet,
    lines: QuerySet,
) -> Promotion:
    if known and known.model == ledger.current:
        return Promotion(outcome="unchanged", reason="it is the current model already")
    if (known and known.model in ledger.kept_out) or _renews_kept_out(
        runner.workspace, ledger, model
    ):
        return Promotion(outcome="rolled back", reason="a rollback holds until the inputs change")
    incumbent = ledger.find(ledger.current)
    if incumbent is None:
        return Promotion(outcome="promoted", reason="there was no current model")
    current = cache_model(runner.workspace, incumbent)
    if current is None:
        reason = "every copy of the current model was damaged or gone"
        return Promotion(outcome="promoted", reason=reason)
    if lost := sorted(_labels(current) - _labels(model)):
        listed = " ".join(lost[:12]) + (" ..." if len(lost) > 12 else "")
        counted = "1 class disappears" if len(lost) == 1 else f"{len(lost)} classes disappear"
        return Promotion(outcome="rejected", reason=f"{counted}: {listed}")
    gain, clear = _gain(_on_crops(runner, model, current, queries), _CLEAR_LOSS)
    reason = f"{gain} against the current model, on the {queries.name} set"
    if gain.high < -_TRAINING_NOISE or clear:
        return Promotion(outcome="rejected", reason=reason)
    earlier = _earlier_queries(runner.workspace, incumbent)
    if earlier.queries:
        gain, clear = _gain(_on_crops(runner, model, current, earlier), _EARLIER_LOSS)
        if clear:
            reason = f"{gain} on the current model's own validation set; check the fonts and labels"
            return Promotion(outcome="rejected", reason=reason)
    if lines.queries:
        both = evaluate_lines(runner, {"new": model, "current": current}, [lines], Characters())
        gain, clear = _gain(both, _CLEAR_LINE_LOSS)
        reason += f", and {gain} on the {lines.name}"
        if gain.high < -_LINE_NOISE or clear:
            return Promotion(outcome="rejected", reason=reason)
    return Promotion(outcome="promoted", reason=reason)


def _renews_kept_out(workspace: Workspace, ledger: Ledger, model: Shard[Model]) -> bool:
    """The inputs of a model of format 1 now give one with line words, which has other bytes."""
    new = model.read()
    for name in ledger.kept_out:
        old = peek_model(workspace, ledger.find(name))
        if old and old.sources and line_words.SECTION not in old.sections:
            same_settings = all(new.settings.get(key) == each for key, each in old.settings.items())
            if same_settings and (old.sources, old.classes) == (new.sources, new.classes):
                return True
    return False


def _gain(both: Sequence[Evaluation], margin: float) -> tuple[Estimate, bool]:
    """The first's gain, and whether it is a clear loss: over `margin`, and over one picture."""
    new, old = (each.predictions for each in both)
    gain, lost = paired_difference(new, old), int(old["correct"].sum() - new["correct"].sum())
    return gain, gain.value < -margin and lost > 1


def _on_crops(
    runner: Runner, new: Shard[Model], old: Shard[Model], queries: QuerySet
) -> list[Evaluation]:
    trials = [Trial("", model, DEFAULT_CROP_METHOD, queries) for model in (new, old)]
    return evaluate_trials(runner, trials)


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


def _named(workspace: Workspace, ledger: Ledger, name: str) -> Candidate:
    """The ledger lists a model once, but any run that built it names it."""
    built = {model for run in read_runs(workspace) if name in run.id for model in run.models}
    found = [
        each
        for each in ledger.candidates
        if name in each.run or any(m in built or f"/{name}" in m for m in each.shards)
    ]
    if len(found) != 1:
        raise UsageError(f"{name!r} names {len(found)} models, not one; see `glyphparts models`")
    return found[0]


def _previous(ledger: Ledger) -> Candidate:
    promoted = [each for each in ledger.candidates if each.is_promoted]
    places = [place for place, each in enumerate(promoted) if each.model == ledger.current]
    if not places or places[0] == 0:
        raise UsageError("no model was promoted before the current one; see `glyphparts models`")
    return promoted[places[0] - 1]
