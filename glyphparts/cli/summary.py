"""What is printed when a flow has ended."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from glyphparts.operation.report import RunSummary


def print_summary(summary: RunSummary, as_json: bool) -> None:
    if as_json:
        print(json.dumps(asdict(summary), default=dict, ensure_ascii=False))
        return
    note = " on seen fonts" if summary.seen_fonts else ""
    lines = [(name, f"{rate:.1f}%{note}") for name, rate in summary.rates.items()]
    lines += _reading_lines(summary)
    lines += _spotting_lines(summary)
    if summary.computed or summary.reused:
        lines.append(
            ("Glyph and part shards", f"{summary.computed} computed, {summary.reused} reused")
        )
    if summary.held:
        lines.append(("Held back", ", ".join(summary.held)))
    if summary.promotion:
        lines.append((f"Model {summary.promotion.outcome}", summary.promotion.reason))
        if summary.promotion.outcome in ("promoted", "unchanged"):
            lines.append(("Model", str(summary.current_model)))
        else:
            lines.append(("New model", str(summary.model)))
            lines.append(("To make it current", f"glyphparts rollback {summary.id}"))
    elif summary.model:
        lines.append(("Model", summary.model))
    lines.append(("Report", summary.report))
    width = max(len(name) for name, _ in lines)
    for name, value in lines:
        print(f"{name:{width}}  {value}")


def _reading_lines(summary: RunSummary) -> Iterator[tuple[str, str]]:
    several = len({each["model"] for each in summary.lines if each["model"]}) > 1
    for each in summary.lines:
        name = (
            f"{each['method']} ({each['model']})" if several and each["model"] else each["method"]
        )
        scores = f"{each['exact']:.1f}% exact, {each['cer']:.1f}% character errors"
        yield f"Reading {each['data']}", f"{scores} ({name})"


def _spotting_lines(summary: RunSummary) -> Iterator[tuple[str, str]]:
    spotted = [each for each in summary.results if "f1" in each]
    several = len({each["model"] for each in spotted}) > 1
    for each in spotted:
        name = f"{each['method']} ({each['model']})" if several else each["method"]
        f1 = "" if each["f1"] is None else f"F1 {each['f1']:.1f}, "
        yield f"Spotting {each['data']}", f"{f1}{each['false']} false ({name})"
