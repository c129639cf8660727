"""What the XML formats share."""

import re
from xml.etree import ElementTree

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def serialise(element: ElementTree.Element) -> str:
    """Escaped XML. Control characters, which XML cannot hold at all, become U+FFFD."""
    text = ElementTree.tostring(element, encoding="unicode", short_empty_elements=False)
    return _NOT_XML.sub("\ufffd", text) + "\n"
