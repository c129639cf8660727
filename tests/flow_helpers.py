"""A tiny project for the flows: a folder of font families, and a configuration beside it."""

import os
import random
import re
import shutil
import socket
import string
import subprocess
import sys
import time
from contextlib import contextmanager
from importlib import import_module
from itertools import count, islice
from pathlib import Path

import pandas as pd
import pytest
from font_builders import build_font, pixel_shapes

from glyphparts.flows.server import start_server
from glyphparts.fonts.families import family_key, split_side
from glyphparts.storage.workspace import Workspace

CHARS = "0123456789AEHK"
COMMAND = [sys.executable, "-m", "glyphparts"]
# Every name but loopback fails to resolve, so that neither the browser nor a page calls out.
OFFLINE = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"]

_CONFIG = f"""
fonts = "fonts"
workspace = "workspace"
chars = "{CHARS}"
methods = ["words", "class-distance"]
{{extra}}
[scenes]
count = 0
[lines]
samples = 6
tests = 0
[words]
copies = 8
passes = 1
"""


def family_names(side):
    """Endless names of families that the default split puts on one side."""
    for seed in count():
        name = "".join(random.Random(seed).choices(string.ascii_lowercase, k=6)).title()
        if split_side(family_key(name), 0.1, 0.2) == side:
            yield name


def write_family(folder, name, relabel=None, style="Regular"):
    """The pixel font, stretched and slanted in its own way. `relabel` maps to what is drawn."""
    rng = random.Random(name + style)
    stretch, slant = rng.uniform(0.8, 1.2), rng.uniform(-0.15, 0.15)
    pixels = pixel_shapes()
    shapes = {
        label: [
            [(round(x * stretch + y * slant), y) for x, y in contour]
            for contour in pixels[(relabel or {}).get(label, label)]
        ]
        for label in CHARS
    }
    folder.mkdir(parents=True, exist_ok=True)
    return build_font(folder / f"{name}-{style}.ttf", name, shapes, style=style)


def make_project(folder, extra="", train=11):
    """Returns the configuration's path."""
    for side, families in (("train", train), ("validation", 2), ("test", 3)):
        for name in islice(family_names(side), families):
            write_family(folder / "fonts", name)
    config = folder / "project.toml"
    config.write_text(_CONFIG.format(extra=extra))
    return config


def spare_name(side, place=0):
    """A family that `make_project` does not use."""
    return next(islice(family_names(side), 50 + place, None))


def predictions_of(report):
    return pd.read_parquet(Path(report).with_name("predictions.parquet"))


def history_rows(workspace):
    """The text of each run's row in the history page, by its id, newest first."""
    rows = re.findall(
        r'<tr id="(.*?)">(.*?)</tr>', (workspace / "history.html").read_text(), re.DOTALL
    )
    return {run: re.sub("<.*?>", "", row) for run, row in rows}


def find_program(name):
    if path := shutil.which(name):
        return path
    stop = pytest.fail if os.environ.get("GLYPHPARTS_REQUIRE_PROGRAMS") else pytest.skip
    stop(f"{name} is not installed")


def require_module(name):
    """Skips the test module without it, but for CI."""
    strict = os.environ.get("GLYPHPARTS_REQUIRE_PROGRAMS")
    return import_module(name) if strict else pytest.importorskip(name)


def free_ports(number):
    listeners = [socket.create_server(("127.0.0.1", 0)) for _ in range(number)]
    ports = [each.getsockname()[1] for each in listeners]
    for each in listeners:
        each.close()
    return ports


def wait_for(condition, what, seconds=300, pause=0.2):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(pause)
    return value


@contextmanager
def shared_server(home):
    """One server for every flow of this process and its children."""
    with start_server(Workspace.at(home)) as server, pytest.MonkeyPatch.context() as patch:
        patch.setenv("PREFECT_API_URL", f"{server.url}/api")
        patch.setenv("PREFECT_HOME", str(home / "client"))
        server.wait()
        yield f"{server.url}/api"


@contextmanager
def running(command, log, **options):
    """A process that is killed on leaving, with its output in a file."""
    with log.open("wb") as file:
        process = subprocess.Popen(list(map(str, command)), stdout=file, stderr=file, **options)
    try:
        yield process
    finally:
        process.kill()
        process.wait()
