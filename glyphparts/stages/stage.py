"""A stage is a plain function from shards and settings to the content of one shard.

    @stage("parts", version=1, format=Parquet(PARTS))
    def extract_parts(glyphs: Shard[pa.Table], extractor: Extractor) -> pa.Table: ...

    parts = runner.run([extract_parts(shard, extractor) for shard in glyphs])

Calling it does no work, but describes a job. All of the arguments name the job's shard, so no
setting can be forgotten. Raise `version` when the same arguments would give other content.
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, ParamSpec

from glyphparts.storage.formats import Format, Value
from glyphparts.storage.shards import Shard, fingerprint
from glyphparts.storage.workspace import Workspace

Arguments = ParamSpec("Arguments")


class Stage(Generic[Arguments, Value]):
    def __init__(
        self,
        function: Callable[Arguments, Value],
        name: str,
        version: int,
        format: Format[Value],
        local: bool,
        holds_gil: bool,
    ) -> None:
        functools.update_wrapper(self, function)
        self.function = function
        self.name = name
        self.version = version
        self.format = format
        self.local = local
        self.holds_gil = holds_gil

    def __call__(self, *args: Arguments.args, **kwargs: Arguments.kwargs) -> "Job[Value]":
        return Job(self, args, kwargs)

    def __reduce__(self) -> str:
        return self.function.__name__  # a worker imports the stage from its own package


@dataclass(frozen=True, eq=False)
class Job(Generic[Value]):
    stage: Stage[..., Value]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]

    @functools.cached_property
    def fingerprint(self) -> str:
        return fingerprint([self.stage.name, self.stage.version, self.args, self.kwargs])

    def shard(self, workspace: Workspace) -> Shard[Value]:
        return Shard(workspace, self.stage.name, self.fingerprint, self.stage.format)

    def build(self, workspace: Workspace) -> None:
        """Compute the shard, unless a retried task or another run has done so meanwhile."""
        shard = self.shard(workspace)
        if not shard.is_intact():
            shard.write(self.stage.function(*self.args, **self.kwargs))


def stage(
    name: str, *, version: int, format: Format[Value], local: bool = False, holds_gil: bool = False
) -> Callable[[Callable[Arguments, Value]], Stage[Arguments, Value]]:
    """Declare a stage. A `local` one reads this machine's files, so never goes to a cluster.

    The flows give one that `holds_gil` much of the time to helper processes, if it takes long.
    """
    return lambda function: Stage(function, name, version, format, local, holds_gil)
