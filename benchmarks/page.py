"""The page of figures, in which each table stands between two comments."""

import re
from dataclasses import dataclass
from pathlib import Path

from benchmarks.table import Table
from glyphparts.runtime.publish import publish_file

_BLOCK = re.compile(r"^<!-- table: ([\w-]+) -->\n(.*?)^<!-- end -->$", re.MULTILINE | re.DOTALL)
_KEPT = "**Not renewed**"


@dataclass(frozen=True)
class Page:
    path: Path
    started: str  # when this run did

    def blocks(self) -> dict[str, str]:
        return {name: text.strip() for name, text in _BLOCK.findall(self._read())}

    def enter(self, name: str, table: Table) -> None:
        """Write a table, unless it has gaps and would replace figures."""
        earlier = self.blocks()[name].partition(_KEPT)[0].strip()
        if table.rows and not (table.gaps and earlier):
            self.write(name, f"{table}\n\n<sub>From the run of {self.started}.</sub>")
        else:
            self.write(name, f"{earlier}\n\n{_KEPT} by the run of {self.started}.".strip())

    def _read(self) -> str:
        return self.path.read_text(encoding="utf-8")

    def write(self, name: str, text: str) -> None:
        block = f"<!-- table: {name} -->\n{text}\n<!-- end -->"
        page = _BLOCK.sub(lambda old: block if old[1] == name else old[0], self._read())
        with publish_file(self.path) as file:
            file.write(page.encode())
