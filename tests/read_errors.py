"""Fail the opening of a workspace's files at seeded moments. `make stress` runs all of them."""

import errno
import logging
import os
import random
import shutil
import sys
import tempfile
from collections import Counter
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from flow_helpers import make_project, shared_server, spare_name, write_family

import glyphparts
from glyphparts.errors import GlyphpartsError

SEEDS = range(120)
_ERRORS = (errno.EIO, errno.EMFILE, errno.EACCES, errno.ESTALE)
_listeners = []


def _audit(event, arguments):
    if _listeners and event in ("open", "os.listdir", "os.scandir"):
        _listeners[-1](str(arguments[0]))


@contextmanager
def failing_reads(folder, first=0, count=0, number=errno.EIO):
    """Fail `count` openings under a folder, from the `first` on. Yields the list of all."""
    opened = []

    def listen(path):
        if path.startswith(str(folder)):
            opened.append(path)
            if first < len(opened) <= first + count:
                raise OSError(number, os.strerror(number), path)

    if not hasattr(_audit, "is_added"):  # a hook cannot be removed
        _audit.is_added = sys.addaudithook(_audit)
    _listeners.append(listen)
    try:
        yield opened
    finally:
        _listeners.pop()


class PromotedModels:
    """Remembers each model that has been promoted, and checks that a rollback still gives it."""

    def __init__(self, workspace, known=()):
        self.workspace, self.known = workspace, dict(known)

    def check(self):
        current = self.workspace / "current.model"
        if not self.known and not current.exists():
            return
        with tempfile.TemporaryDirectory() as folder:  # a copy, as a rollback has effects
            copy = Path(folder, "workspace")
            ignored = shutil.ignore_patterns("prefect", "shards", "*.partial")
            shutil.copytree(self.workspace, copy, ignore=ignored)
            found = []
            for run, content in self.known.items():
                assert _rolled_back(run, copy) == content, run
            for each in glyphparts.list_models(copy):
                if each.outcome == "promoted" and each.run not in self.known:
                    content = _rolled_back(each.run, copy)
                    # One that the ledger had missed has an id that only this copy knows.
                    if (self.workspace / "models" / Path(each.path).name).exists():
                        self.known[each.run] = content
                    found.append(content)
        assert current.read_bytes() in (*self.known.values(), *found)


def _rolled_back(run, workspace):
    glyphparts.roll_back(run, workspace)
    return (workspace / "current.model").read_bytes()


class Project:
    """Two promoted models, and the shards of a third, so that a run is quick and still promotes."""

    def __init__(self, folder):
        self.config = make_project(folder, "screen_fonts = false", train=3)
        self.original, self.workspace = folder / "original", folder / "workspace"
        for place in range(3):
            if place == 2:
                shutil.copytree(self.workspace, self.original)
            write_family(folder / "fonts", spare_name("train", place))
            assert self.run().promotion.outcome == "promoted"
        shutil.copytree(self.workspace / "shards", self.original / "shards", dirs_exist_ok=True)
        self.models = PromotedModels(self.original)
        self.models.check()
        assert len(self.models.known) == 2
        self.openings = {}

    def run(self):
        return glyphparts.run(self.config, methods="words", workers=1)

    def roll_back(self):
        glyphparts.roll_back(None, self.workspace)

    def clean(self):
        glyphparts.clean(self.workspace, keep=0)

    def restore(self):
        shutil.rmtree(self.workspace)
        shutil.copytree(self.original, self.workspace)

    def strike(self, seed):
        """One command with failing reads, and then again without. Returns what became of it."""
        action = [self.run, self.roll_back, self.clean, self.roll_back][seed % 4]
        if action not in self.openings:
            self.restore()
            with failing_reads(self.workspace) as self.openings[action]:
                action()
        self.restore()
        rng, openings = random.Random(seed), self.openings[action]
        # Most openings are of shards, but the others have more at stake.
        weights = [1 if "/shards/" in path else 5 for path in openings]
        (first,) = rng.choices(range(len(openings)), weights)
        count, number = rng.choice([1, 1, 3, 1000]), rng.choice(_ERRORS)
        models = PromotedModels(self.workspace, self.models.known)
        try:
            with without_delays(), failing_reads(self.workspace, first, count, number):
                action()
        except GlyphpartsError, OSError:  # which the command line prints as one line
            outcome = "refused"
        else:
            outcome = "done"
        models.check()
        if action == self.run:
            assert self.run().promotion.outcome in ("promoted", "unchanged")
            models.check()
            assert len(set(models.known.values())) == 3
        return action.__name__, outcome


@contextmanager
def without_delays():
    from glyphparts.tasks.shards import build_shards

    undelayed = build_shards.with_options(retry_delay_seconds=[0, 0])
    with (
        patch("glyphparts.flows.session._RETRY_SECONDS", (0, 0)),
        patch("glyphparts.tasks.shards._named_task", lambda name: undelayed),
    ):
        yield


def main():
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as name, shared_server(Path(name, "server")):
        project, outcomes = Project(Path(name)), Counter()
        for seed in SEEDS:
            try:
                outcomes[project.strike(seed)] += 1
            except Exception as error:
                error.add_note(f"at seed {seed}")
                raise
    for (action, outcome), count in sorted(outcomes.items()):
        print(f"{action} with failing reads, {outcome}: {count}")


if __name__ == "__main__":
    main()
