"""The README and the pages under docs/, as the tests read them."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGES = {
    path.name: path.read_text(encoding="utf-8")
    for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
}


def blocks(page):
    """The language and the text of each fenced block, indented ones included."""
    found = re.findall(r"^( *)```(.*?)\n(.*?)^\1```", PAGES[page], re.MULTILINE | re.DOTALL)
    return [(language, re.sub(rf"(?m)^{indent}", "", text)) for indent, language, text in found]
