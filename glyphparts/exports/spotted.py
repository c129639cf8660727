"""The output formats of `spot`. Each writes as the results come."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import IO

from glyphparts.errors import UsageError
from glyphparts.exports.alto import write_alto
from glyphparts.exports.coco import write_coco, write_coco_results
from glyphparts.exports.hocr import write_hocr
from glyphparts.exports.records import write_jsonl, write_result_csv
from glyphparts.inputs.coco import CocoIds
from glyphparts.inputs.origins import origin_name
from glyphparts.spotting.results import SpotResult

_COLUMNS = (
    *("image", "page", "line", "word", "label", "name", "confidence", "angle"),
    *(f"{axis}{corner}" for corner in "1234" for axis in "xy"),
    "error",
)


def read_coco_truth(format: str, truth: Path | None, labels: Sequence[str]) -> CocoIds | None:
    """Checked before any image is read. Ids of our own would be scored without complaint."""
    if (format == "coco-results") != (truth is not None):
        raise UsageError(
            "--format coco-results and --coco-truth ANNOTATIONS.json go together, "
            "as results refer to the truth by its ids"
        )
    ids = CocoIds(truth) if truth else None
    if ids and ids.categories.keys().isdisjoint(labels):
        raise UsageError(f"no category of {truth} is named after a character that may be answered")
    return ids


def write_spotted(
    results: Iterable[SpotResult],
    format: str,
    labels: Sequence[str],
    out: IO[str],
    truth: CocoIds | None = None,
) -> None:
    """Write results in a format. `labels` are all that they might hold, which COCO lists."""
    match format:
        case "jsonl":
            write_jsonl((each.record() for each in results), out)
        case "text":
            _write_text(iter(results), out)
        case "csv":
            write_result_csv(_COLUMNS, results, out, _rows)
        case "hocr":
            write_hocr(results, out)
        case "alto":
            write_alto(results, out)
        case "coco":
            write_coco(results, labels, out)
        case "coco-results" if truth:
            write_coco_results(results, truth, out)
        case _:
            raise UsageError(f"the format {format!r} is not jsonl, text, csv, hocr, alto or coco")


def _write_text(results: Iterator[SpotResult], out: IO[str]) -> None:
    """One image gives its bare text; several get headings, as from `head`."""
    first = list(islice(results, 1))
    is_frame = any(each.time is not None for each in first)  # the next change may be long in coming
    first += islice(results, 0 if is_frame else 1)
    for result in chain(first, results):
        if result.error is not None:
            continue
        name = origin_name(result, "{}, {}")
        if result.query is not None:
            for hit in result.lines:
                box = ",".join(map(str, result.box(hit.characters)))
                out.write(f"{name}\t{box}\t{hit.confidence:.2f}\t{hit.text}\n")
            continue
        if is_frame or len(first) > 1:
            out.write(f"==> {name} <==\n")
        if result.lines or result.regions:
            out.write(result.text + "\n")


def _rows(result: SpotResult) -> Iterator[list[object]]:
    """A row for each character; an image without any still gets one."""
    if not result.lines:
        yield [result.image, result.page, *[None] * (len(_COLUMNS) - 3), result.error]
    for line_number, line in enumerate(result.lines, 1):
        for word_number, word in enumerate(line.words, 1):
            for each in word.characters:
                place: list[object] = [result.image, result.page, line_number, word_number]
                reading = [each.label, each.name, each.confidence, each.angle]
                yield [*place, *reading, *chain.from_iterable(each.quad), None]
