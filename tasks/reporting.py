"""The tasks that end a run, with what they show in Prefect's UI and tell its automations."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from pathlib import Path
from urllib.parse import urljoin

from prefect import get_run_logger, task
from prefect.artifacts import create_image_artifact, create_link_artifact, create_table_artifact
from prefect.cache_policies import NO_CACHE
from prefect.events import emit_event
from prefect.settings import PREFECT_API_URL

from glyphparts.operation import promotion, report
from glyphparts.operation.report import RunSummary
from glyphparts.reports.pictures import contact_sheet, png_uri
from glyphparts.reports.results import Results
from glyphparts.reports.sections.mistakes import choose_mistakes
from glyphparts.stages.queries import QuerySet
from glyphparts.stages.runner import Runner
from glyphparts.storage.model_file import Model
from glyphparts.storage.runs import Promotion, RunRecord
from glyphparts.storage.shards import Shard

PAGES_VARIABLE = "GLYPHPARTS_PAGES_URL"  # where a browser finds the workspace's pages

_pages: ContextVar[str | None] = ContextVar("pages", default=None)


def as_task[**Arguments, Result](
    name: str,
) -> Callable[[Callable[Arguments, Result]], Callable[Arguments, Result]]:
    """A task whose arguments Prefect does not see, as it would search every row for futures."""

    def decorate(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
        @wraps(function)
        def call(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
            def work() -> Result:
                return function(*args, **kwargs)

            return task(name=name, task_run_name=name, cache_policy=NO_CACHE)(work)()

        return call

    return decorate


def announce(event: str, record: RunRecord, reason: str) -> None:
    resource = {
        "prefect.resource.id": f"glyphparts.run.{record.id}",
        "prefect.resource.name": record.id,
        "glyphparts.workspace": record.settings.get("workspace", ""),
    }
    emit_event(f"glyphparts.{event}", resource, payload={"reason": reason})


@as_task("promotion")
def promote_model(
    runner: Runner, record: RunRecord, model: Shard[Model], validation: QuerySet, lines: QuerySet
) -> Promotion:
    outcome = promotion.promote(runner, record.id, model, validation, lines)
    if outcome.outcome in ("promoted", "rejected"):
        announce(f"model.{outcome.outcome}", record, outcome.reason)
    return outcome


@as_task("report")
def publish_report(runner: Runner, results: Results) -> RunSummary:
    summary = report.publish_report(runner, results)
    record = results.record
    _link_report(record, summary.report, runner.workspace.is_local)
    if summary.results:
        create_table_artifact(list(summary.results), f"{record.kind}-rates", "Per cent right")
    create_table_artifact(
        [dict(each) for each in record.stages], f"{record.kind}-stages", "Shards, time and memory"
    )
    _show_pictures(results)
    for verdict in record.held.values():
        announce("font.held", record, verdict.name)
    return summary


@contextmanager
def pages_served_at(address: str) -> Iterator[None]:
    """Stands in for PAGES_VARIABLE, in the flows that run inside."""
    token = _pages.set(address)
    try:
        yield
    finally:
        _pages.reset(token)


def _link_report(record: RunRecord, location: str, is_local: bool) -> None:
    served = os.environ.get(PAGES_VARIABLE)
    link = Path(location).as_uri() if is_local else location
    if pages := served or _pages.get():
        link = f"{pages}/{record.file('report.html')}"
    create_link_artifact(link, "Open the report", f"{record.kind}-report", "The full report")
    address = f", at {urljoin(PREFECT_API_URL.value(), link)}" if served else ""
    get_run_logger().info("The report is %s%s", location, address)


def _show_pictures(results: Results) -> None:
    for evaluation in results.detailed[:1]:
        if mistakes := choose_mistakes(evaluation):
            sheet = contact_sheet([(m.pixels, f"{m.label} > {m.answer}") for m in mistakes])
            key = f"{results.record.kind}-mistakes"
            create_image_artifact(png_uri(sheet), key, "Mistakes: label, then answer")
    for key, specimen in results.specimens.items():
        name = _escape(results.record.held[key].name)
        create_image_artifact(png_uri(specimen), f"held-{key[:8]}", f"Held back: {name}")


def _escape(text: str) -> str:
    """Descriptions are Markdown."""
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", text)
