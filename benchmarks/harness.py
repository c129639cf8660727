"""What every table needs: the user's data, room to work, and work that is done once."""

import json
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, wraps
from pathlib import Path
from tempfile import mkdtemp
from typing import Any, Concatenate, cast

from glyphparts.fonts.catalogue import find_font_files


class NotRun(Exception):
    """Some data or font that a figure needs was not given."""


@dataclass
class Bench:
    data: Path
    font_folders: Sequence[Path]
    scratch: Path
    models: Path
    outcomes: dict[Hashable, object] = field(default_factory=dict)  # of `once`

    def path(self, *parts: str) -> Path:
        path = self.data.joinpath(*parts)
        if not path.exists():
            raise NotRun(f"--data has no {'/'.join(parts)}")
        return path

    def sets(self, kind: str, listing: str) -> dict[str, Path]:
        """Each data set of a kind, by name, with the file that lists its truth."""
        return {path.parent.name: path for path in sorted(self.path(kind).glob(f"*/{listing}"))}

    @cached_property
    def font_files(self) -> list[Path]:
        return [path for folder in self.font_folders for path in find_font_files(folder)]

    def font(self, listed: str) -> Path:
        """A font by its file name, or by its path in a Debian package."""
        name = Path(listed).name
        found = [path for path in self.font_files if path.name == name]
        if not found:
            raise NotRun(f"--fonts has no {name}")
        return max(found, key=lambda path: path.as_posix().endswith(listed))

    def package(self, name: str) -> Path:
        """The folder that a Debian package of fonts is unpacked in."""
        for folder in self.font_folders:
            if (folder / name).is_dir():
                return (folder / name).absolute()
        raise NotRun(f"--fonts has no folder {name}")

    def new_folder(self) -> Path:
        return Path(mkdtemp(dir=self.scratch))

    def config(self, **settings: Any) -> Path:
        """A TOML file of settings, in which a dict is a sub-table."""
        path = self.new_folder() / "settings.toml"
        path.write_text("\n".join(_assignments(settings)), encoding="utf-8")
        return path


def _assignments(settings: dict[str, Any]) -> list[str]:
    lines = []
    for key, value in settings.items():
        if isinstance(value, dict):
            lines += [f"{key}.{line}" for line in _assignments(value)]
        else:
            lines.append(f"{key} = {json.dumps(value, ensure_ascii=False, default=str)}")
    return lines


def once[**Arguments, Result](
    work: Callable[Concatenate[Bench, Arguments], Result],
) -> Callable[Concatenate[Bench, Arguments], Result]:
    """Share work between tables. A failure is shared too, as it may have taken minutes."""

    @wraps(work)
    def shared(bench: Bench, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        key = work, args, tuple(kwargs.items())
        if key not in bench.outcomes:
            try:
                bench.outcomes[key] = work(bench, *args, **kwargs)
            except Exception as error:  # noqa: BLE001 (raised below)
                bench.outcomes[key] = error
        if isinstance(outcome := bench.outcomes[key], Exception):
            raise outcome
        return cast(Result, outcome)

    return shared
