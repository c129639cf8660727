"""A stage is a plain function from shards and settings to the content of one shard.

    @stage("parts", format=Parquet(PARTS))
    def extract_parts(glyphs: Shard[pa.Table], extractor: Extractor) -> pa.Table: ...

    parts = runner.run([extract_parts(shard, extractor) for shard in glyphs])

Calling it does no work, but describes a job. All of the arguments name the job's shard, and so do
the code and the packaged data that it depends on, so that no change can be forgotten.
"""

import functools
import uuid
from collections.abc import Callable
from dataclasses import dataclass, is_dataclass, replace
from hashlib import sha256
from typing import Any

from glyphparts.errors import UsageError
from glyphparts.stages.dependencies import dependency_digest
from glyphparts.storage.formats import Format
from glyphparts.storage.shards import Shard, fingerprint
from glyphparts.storage.workspace import Workspace


class Provisional(Exception):
    """Raised by a stage with content that serves this run only, as it records a failure.

    A timeout, a failed allocation or a failed read says nothing about a file's content, and
    libraries report them just as they report damage. So every run tries such a job again.
    """

    def __init__(self, content: object) -> None:
        self.content: Any = content


class Stage[**Arguments, Value]:
    def __init__(
        self,
        function: Callable[Arguments, Value],
        name: str,
        version: int | None,
        format: Format[Value],
        local: bool,
        holds_gil: bool,
    ) -> None:
        functools.update_wrapper(self, function)
        self.function = function
        self.name = name
        self.version = 1 if version is None else version
        self.format = format
        self.local = local
        self.holds_gil = holds_gil
        # Without a source file or a version, nothing says that an earlier shard is still right.
        self._unknown_code = uuid.uuid4().hex if version is None else ""

    def __call__(self, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Job[Value]:
        return Job(self, args, kwargs)

    def __reduce__(self) -> str:
        return self.function.__name__  # a worker imports the stage from its own package

    def digest_code(self) -> str:
        return dependency_digest(self.function) or self._unknown_code


@dataclass(frozen=True)
class _Key:
    recipe: str  # of the stage's name and the arguments, back to the user's files
    classes: tuple[type, ...]  # of the arguments, whose methods the stage may call
    code: str
    fingerprint: str


@dataclass(frozen=True, eq=False)
class Job[Value]:
    stage: Stage[..., Value]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    follows_code: bool = True

    @functools.cached_property
    def _key(self) -> _Key:
        """It travels with the job, so a worker knows which code the shard's name stands for."""
        objects: list[Any] = []
        described = [self.stage.name, self.stage.version, self.args, self.kwargs]
        recipe = fingerprint(described, objects.append)
        inputs = [each.fingerprint for each in objects if isinstance(each, Shard)]
        classes = tuple(filter(is_dataclass, dict.fromkeys(map(type, objects))))
        code = self._digest_code(classes)
        return _Key(recipe, classes, code, fingerprint([recipe, inputs, code]))

    def _digest_code(self, classes: tuple[type, ...]) -> str:
        if not self.follows_code:
            return ""
        return fingerprint([self.stage.digest_code(), *map(dependency_digest, classes)])

    @property
    def fingerprint(self) -> str:
        return self._key.fingerprint

    def shard(self, workspace: Workspace) -> Shard[Value]:
        stage = self.stage
        return Shard(workspace, stage.name, self.fingerprint, stage.format, self._key.recipe)

    def build(self, workspace: Workspace) -> None:
        """Compute the shard, unless a retried task or another run has done so meanwhile."""
        shard = self.shard(workspace)
        if shard.is_intact():
            return
        if self._digest_code(self._key.classes) != self._key.code:
            raise UsageError(
                f"the stage {self.stage.name!r} would run with other code or data than the run "
                "began with; install the same version on every worker, and restart them"
            )
        try:
            shard.write(self.stage.function(*self.args, **self.kwargs))
        except Provisional as outcome:
            self._provisional_shard(workspace).write(outcome.content)

    def built_shard(self, workspace: Workspace) -> Shard[Value]:
        """What `build` left, wherever it ran.

        Provisional content names its own shard, so later stages are reused while it stays the same.
        """
        shard = self.shard(workspace)
        if workspace.exists(shard.name):
            return shard
        content = workspace.read(self._provisional_shard(workspace).name)
        shard = replace(
            shard, fingerprint=fingerprint([self.fingerprint, sha256(content).hexdigest()])
        )
        if not shard.is_intact():
            workspace.write(shard.name, content)
        return shard

    def _provisional_shard(self, workspace: Workspace) -> Shard[Value]:
        return replace(self.shard(workspace), fingerprint=fingerprint([self.fingerprint]))


def stage[**Arguments, Value](
    name: str,
    *,
    format: Format[Value],
    version: int | None = None,
    local: bool = False,
    holds_gil: bool = False,
) -> Callable[[Callable[Arguments, Value]], Stage[Arguments, Value]]:
    """Declare a stage. A `local` one reads this machine's files, so never goes to a cluster.

    The flows give one that `holds_gil` much of the time to helper processes, if it takes long.
    `version` is for a change that the code does not show, such as one in an installed library.
    """
    return lambda function: Stage(function, name, version, format, local, holds_gil)
