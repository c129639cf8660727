"""Hold back new fonts that the current model flatly disagrees with, such as dingbats."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from glyphparts.classification import DEFAULT_CROP_METHOD
from glyphparts.errors import UsageError
from glyphparts.operation.promotion import current_model
from glyphparts.reports.metrics import fold
from glyphparts.reports.pictures import contact_sheet
from glyphparts.runtime.progress import log
from glyphparts.stages.dataset import GlyphSet, Member, Source
from glyphparts.stages.evaluate import Trial, evaluate_trials
from glyphparts.stages.glyphs import read_glyphs
from glyphparts.stages.queries import glyph_queries
from glyphparts.stages.runner import Runner
from glyphparts.storage.runs import (
    Verdict,
    edit_screening,
    printable,
    read_screening,
    specimen_name,
)
from glyphparts.storage.workspace import Workspace
from glyphparts.synthesis.distortions import on_paper

_LEAST_RATE = 20.0  # per cent; wild display faces score above this, and dingbats near chance
_LEAST_GLYPHS = 10
_SPECIMEN_GLYPHS = 64


def screen_fonts(runner: Runner, fonts: GlyphSet) -> tuple[GlyphSet, dict[str, Verdict]]:
    """The fonts to go on with, and the verdicts on the rest.

    A face is judged once, so that a later model cannot change the data set by itself.
    """
    verdicts = read_screening(runner.workspace).faces
    if new := [each for each in fonts.members if each.source.content_hash not in verdicts]:
        judged = _judge(runner, new)
        with edit_screening(runner.workspace) as screening:
            verdicts = screening.faces = judged | screening.faces
    hashes = dict.fromkeys(member.source.content_hash for member in fonts.members)
    held = {key: verdicts[key] for key in hashes if verdicts[key].status == "held"}
    for key, verdict in held.items():
        log.warning(
            "held back %s: the current model reads %.0f%% of it; if it is sound, run "
            "`glyphparts admit %s`",
            *(verdict.name, verdict.rate, key[:8]),
        )
    kept = fonts.with_members(m for m in fonts.members if m.source.content_hash not in held)
    if held and not kept.members:
        raise UsageError("every font was held back; `glyphparts admit --all` lets them in")
    return kept, held


def admit_fonts(workspace: Workspace, names: Sequence[str] | None) -> list[Verdict]:
    """Let held faces in, by name, file or the start of their hash; None admits them all."""
    with edit_screening(workspace) as screening:
        held = {key: each for key, each in screening.faces.items() if each.status == "held"}
        admitted = dict(held) if names is None else {}
        for name in names or ():
            found = {key: each for key, each in held.items() if _is_called(name, key, each)}
            if not found:
                known = ", ".join(each.name for each in held.values()) or "none"
                raise UsageError(f"no held font is called {name!r}; held are: {known}")
            admitted |= found
        for verdict in admitted.values():
            verdict.status = "admitted"
    return list(admitted.values())


def _is_called(name: str, key: str, verdict: Verdict) -> bool:
    by_name = f"{verdict.name} ".casefold().startswith(f"{name} ".casefold())
    by_file = Path(verdict.path).name == Path(name).name
    return by_name or by_file or (len(name) >= 6 and key.startswith(name))


def _judge(runner: Runner, members: Sequence[Member]) -> dict[str, Verdict]:
    firsts: dict[Source, Member] = {}
    for member in members:  # a face's first shard is evidence enough
        firsts.setdefault(member.source, member)
    rates = _rates(runner, list(firsts.values()))
    verdicts = {}
    for source, member in firsts.items():
        rate = rates.get(source.content_hash)
        held = rate is not None and rate < _LEAST_RATE
        verdicts[source.content_hash] = Verdict(
            status="held" if held else "passed",
            name=source.name,
            path=printable(source.path),
            rate=rate,
        )
        if held:
            glyphs = read_glyphs(member.shard)[:_SPECIMEN_GLYPHS]
            sheet = contact_sheet([(on_paper(each.ink), each.label) for each in glyphs])
            runner.workspace.write(specimen_name(source.content_hash), sheet)
    return verdicts


def _rates(runner: Runner, members: Sequence[Member]) -> dict[str, float]:
    """By content hash, over the characters that the current model knows."""
    model = current_model(runner.workspace)
    if model is None:
        return {}
    known = {fold(label) for each in model.read().classes for label in each.labels}
    by_hash = [replace(m, source=replace(m.source, name=m.source.content_hash)) for m in members]
    trial = Trial(
        "current", model, DEFAULT_CROP_METHOD, glyph_queries(runner, "new fonts", by_hash)
    )
    answers = evaluate_trials(runner, [trial])[0].predictions
    scores = defaultdict(list)
    for key, label, correct in answers[["source", "label", "correct"]].itertuples(index=False):
        if fold(label) in known:
            scores[key].append(correct)
    return {key: 100 * sum(s) / len(s) for key, s in scores.items() if len(s) >= _LEAST_GLYPHS}
