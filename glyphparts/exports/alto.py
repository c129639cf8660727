"""ALTO 4.2: one document, with a page for each image."""

from collections.abc import Iterable
from itertools import chain, islice
from typing import IO
from xml.etree.ElementTree import Element, SubElement, indent

from glyphparts.exports.markup import line_angle, serialise
from glyphparts.lines.results import Character, Line
from glyphparts.spotting.results import Box, SpotResult

_HEAD = """<?xml version="1.0" encoding="UTF-8"?>
<alto xmlns="http://www.loc.gov/standards/alto/ns-v4#" SCHEMAVERSION="4.2">
"""


def write_alto(results: Iterable[SpotResult], out: IO[str]) -> None:
    pages = iter(results)
    # The schema wants a page even when there is nothing to tell.
    first = list(islice(pages, 2)) or [SpotResult("", error="no image holds the text")]
    description = Element("Description")
    SubElement(description, "MeasurementUnit").text = "pixel"
    if len(first) == 1 and first[0].image:
        source = SubElement(description, "sourceImageInformation")
        SubElement(source, "fileName").text = first[0].image
    out.write(_HEAD + serialise(description) + "<Layout>\n")
    for number, result in enumerate(chain(first, pages), 1):
        page = _page(result, number)
        indent(page)
        out.write(serialise(page))
    out.write("</Layout>\n</alto>\n")


def _page(result: SpotResult, number: int) -> Element:
    # ALTO has one file name a document, so each page carries its own as its free-text class.
    page = Element("Page", ID=f"page_{number}", PHYSICAL_IMG_NR=str(number), PAGECLASS=result.image)
    if result.error is not None:
        page.attrib |= {"QUALITY": "Missing", "QUALITY_DETAIL": result.error}
        return page
    page.attrib |= {"WIDTH": str(result.width), "HEIGHT": str(result.height)}
    space = SubElement(page, "PrintSpace", _place(Box(0, 0, result.width, result.height)))
    for index, line in enumerate(result.lines, 1):
        space.append(_block(result, line, f"{number}_{index}"))
    return page


def _block(result: SpotResult, line: Line, name: str) -> Element:
    place = _place(result.box(line.characters))
    block = Element("TextBlock", place, ID=f"block_{name}")
    if angle := line_angle(line):
        block.set("ROTATION", str(angle))
    element = SubElement(block, "TextLine", place, ID=f"line_{name}")
    for index, word in enumerate(line.words, 1):
        if index > 1:
            SubElement(element, "SP")
        string = SubElement(element, "String", _place(result.box(word.characters)))
        string.attrib |= {"ID": f"word_{name}_{index}", "CONTENT": word.text}
        string.set("WC", str(word.confidence))
        # The schema allows a glyph one code point only.
        string.extend(_glyph(result, each) for each in word.characters if len(each.label) == 1)
    return block


def _glyph(result: SpotResult, character: Character) -> Element:
    place = _place(result.box([character]))
    glyph = Element("Glyph", place, CONTENT=character.label, GC=str(character.confidence))
    points = " ".join(f"{x},{y}" for x, y in character.quad)
    SubElement(SubElement(glyph, "Shape"), "Polygon", POINTS=points)
    return glyph


def _place(box: Box) -> dict[str, str]:
    return dict(zip(("HPOS", "VPOS", "WIDTH", "HEIGHT"), map(str, box), strict=True))
