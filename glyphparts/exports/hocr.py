"""hOCR 1.2: one document, with a page for each image."""

from collections.abc import Iterable
from typing import IO
from xml.etree.ElementTree import Element, SubElement

from glyphparts.exports.markup import line_angle, serialise
from glyphparts.lines.results import Line
from glyphparts.spotting.results import Box, SpotResult

_HEAD = """<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE html>
<html xmlns="http://www.w3.org/1999/xhtml">
<head>
<title>glyphparts</title>
<meta http-equiv="Content-Type" content="text/html; charset=utf-8"/>
<meta name="ocr-system" content="glyphparts"/>
<meta name="ocr-capabilities" content="ocr_page ocr_line ocrx_word ocrp_wconf"/>
<style>.ocr_line { display: block }</style>
</head>
<body>
"""


def write_hocr(results: Iterable[SpotResult], out: IO[str]) -> None:
    out.write(_HEAD)
    for number, result in enumerate(results):
        if result.error is not None:
            continue
        # A quote or a semicolon would end the property, so they are written as in a URL.
        image = result.image.replace('"', "%22").replace(";", "%3B")
        title = f'image "{image}"; bbox 0 0 {result.width} {result.height}; ppageno {number}'
        page = Element("div", {"class": "ocr_page", "id": f"page_{number + 1}", "title": title})
        page.text = "\n"
        for index, line in enumerate(result.lines, 1):
            page.append(_line(result, line, f"{number + 1}_{index}"))
        out.write(serialise(page))
    out.write("</body>\n</html>\n")


def _line(result: SpotResult, line: Line, name: str) -> Element:
    title = f"bbox {_corners(result.box(line.characters))}"
    if angle := line_angle(line):
        title += f"; textangle {angle}"
    element = Element("span", {"class": "ocr_line", "id": f"line_{name}", "title": title})
    element.tail = "\n"
    for index, word in enumerate(line.words, 1):
        boxes = " ".join(_corners(result.box([each])) for each in word.characters)
        title = (
            f"bbox {_corners(result.box(word.characters))}; "
            f"x_wconf {round(100 * word.confidence)}; x_bboxes {boxes}"
        )
        attributes = {"class": "ocrx_word", "id": f"word_{name}_{index}", "title": title}
        span = SubElement(element, "span", attributes)
        span.text = word.text
        span.tail = " " if index < len(line.words) else ""
    return element


def _corners(box: Box) -> str:
    return f"{box.x} {box.y} {box.x + box.width} {box.y + box.height}"
