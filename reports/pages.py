"""A run's report, as one self-contained page and as figures."""

import json
import os
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from typing import Any

import jinja2
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from glyphparts.reports.results import Evaluation, Results, Section
from glyphparts.reports.sections import SECTIONS
from glyphparts.reports.subject import count, describe_data, describe_models, describe_sources
from glyphparts.storage.runs import PREDICTIONS


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("glyphparts.reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["records"] = lambda table: table.to_dict("records")
    environment.filters["file_name"] = os.path.basename
    for function in (count, describe_data, describe_models, describe_sources):
        environment.globals[function.__name__] = function
    return environment


def render_report(results: Results) -> dict[str, bytes]:
    """The content of each file of a run's folder, by name."""
    built = {
        name: import_module(f"glyphparts.reports.sections.{name}").build(results)
        for name in SECTIONS
    }
    sections: dict[str, Section] = {name: each for name, each in built.items() if each}
    common = {"results": results, "record": results.record}
    bodies = {name: _render_section(name, each, common) for name, each in sections.items()}
    tables = {name: table for each in sections.values() for name, table in each.tables.items()}
    figures = {
        "run": results.record.model_dump(mode="json", exclude={"shards"}),
        "not_run": dict(results.not_run),
        **{name: json.loads(table.to_json(orient="records")) for name, table in tables.items()},
    }
    return {
        **{f"figures/{name}.parquet": _parquet(table) for name, table in tables.items()},
        "predictions.parquet": _predictions(results.evaluations),
        **({"line_predictions.parquet": _predictions(results.lines)} if results.lines else {}),
        "report.json": json.dumps(figures, ensure_ascii=False).encode(),
        "report.html": render_template(
            "report.html", **common, sections=sections, bodies=bodies
        ).encode(),
    }


def _render_section(name: str, section: Section, common: dict[str, Any]) -> str:
    template = _templates().select_template([f"sections/{name}.html", "plain_section.html"])
    return template.render(common, section=section, **section.tables, **section.view)


def render_template(template: str, **variables: object) -> str:
    return _templates().get_template(template).render(**variables)


def _predictions(evaluations: Sequence[Evaluation]) -> bytes:
    if not evaluations:
        return _parquet(PREDICTIONS.empty_table().to_pandas(), PREDICTIONS)
    return _parquet(pd.concat([each.predictions for each in evaluations]), PREDICTIONS)


def _parquet(table: pd.DataFrame, schema: pa.Schema | None = None) -> bytes:
    sink = pa.BufferOutputStream()
    pq.write_table(pa.Table.from_pandas(table, schema, preserve_index=False, nthreads=1), sink)
    return bytes(sink.getvalue())
