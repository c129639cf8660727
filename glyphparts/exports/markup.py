"""What the XML formats share."""

import re
from xml.etree import ElementTree

from glyphparts.lines.results import Line

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def serialise(element: ElementTree.Element) -> str:
    """Escaped XML. Control characters, which XML cannot hold at all, become U+FFFD."""
    text = ElementTree.tostring(element, encoding="unicode", short_empty_elements=False)
    return _NOT_XML.sub("\ufffd", text) + "\n"


def line_angle(line: Line) -> int:
    """Whole degrees anticlockwise, from 0 to 359. A curved line is measured at its middle."""
    return round(line.characters[len(line.characters) // 2].angle) % 360
