"""The workspace's history page: its current model, and its runs and rollbacks in order."""

from collections.abc import Sequence

from glyphparts.reports.charts import Chart, Point, make_chart
from glyphparts.reports.pages import render_template
from glyphparts.storage.ledger import Ledger, Rollback
from glyphparts.storage.runs import RunRecord


def render_history(runs: Sequence[RunRecord], ledger: Ledger) -> bytes:
    rebuilds = dict(enumerate((run for run in runs if run.kind == "run"), 1))
    events: list[RunRecord | Rollback] = [*runs, *ledger.rollbacks]
    events.sort(key=lambda each: each.time if isinstance(each, Rollback) else each.started)
    return render_template(
        "history.html",
        runs=runs,
        events=events,
        numbers={run.id: number for number, run in rebuilds.items()},
        reported={run.id for run in runs if not run.error},
        charts=_charts(rebuilds),
        ledger=ledger,
        current=ledger.find(ledger.current),
        # An older ledger has no list of rollbacks, but knows what they keep out.
        turned_from={*ledger.kept_out, *(each.replaced for each in ledger.rollbacks)},
    ).encode()


def _charts(rebuilds: dict[int, RunRecord]) -> dict[str, Chart]:
    finished = {number: run for number, run in rebuilds.items() if not run.error}
    rates: dict[str, list[Point]] = {}
    for number, run in finished.items():
        for method, rate in run.rates.items():
            rates.setdefault(method, []).append((number, rate))
    if not rates:
        return {}
    times = {"whole run": [(number, run.seconds) for number, run in finished.items()]}
    return {
        "Recognition rate of each rebuild's model": make_chart(rates, "rebuild", "rate, %"),
        "Time": make_chart(times, "rebuild", "seconds"),
    }
