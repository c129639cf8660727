"""Kill runs, or fill their disk, at seeded moments, and check how they end and resume.

`make stress` runs all of the moments.
"""

import argparse
import json
import os
import random
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pandas as pd
import psutil
from flow_helpers import COMMAND, make_project, predictions_of, running, shared_server, wait_for

import glyphparts

MOMENTS = [(signal.SIGKILL, seed) for seed in range(20)] + [
    (number, seed)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    for seed in range(20, 24)
]
FULL_DISKS = range(21, 25)
SAMPLE = [*MOMENTS[1:5], (signal.SIGINT, 20), (signal.SIGTERM, 21)]  # for `make bench`


def shard_files(workspace):
    """Each finished shard's identity on disk, which rewriting it would change."""
    paths = (workspace / "shards").glob("*/[!.]*")
    return {path: path.stat().st_ino for path in paths}


def finish(config, workspace):
    command = [*COMMAND, "run", config, "--workspace", workspace, "--json"]
    done = subprocess.run(
        command, capture_output=True, text=True, env=without_server(), check=False
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["report"]


def without_server():
    return {key: value for key, value in os.environ.items() if key != "PREFECT_API_URL"}


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def heed_terminal_signals():
    """A background job may start with these ignored. A handler, unlike that, is not inherited."""
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.default_int_handler)


def strikes_start_up(seed):
    return seed % 5 == 4


def wait_for_moment(workspace, seed, shards):
    """A moment is a number of finished shards, so it means the same on a slow machine. One seed in
    five strikes in the start-up, while the server makes its database."""
    rng = random.Random(seed)
    if strikes_start_up(seed):
        wait_for((workspace / "prefect" / "prefect.db").exists, "the database")
        time.sleep(rng.uniform(0, 1))
    else:
        finished = len(shard_files(workspace))
        enough = finished + 1 + int(rng.random() * (shards - finished - 4))
        wait_for(lambda: len(shard_files(workspace)) >= enough, "shards", pause=0.005)


@contextmanager
def disk_full(pid):
    """Fail every write to a file by a process and its children, with a size limit of 0."""

    def limit(size):
        with suppress(psutil.NoSuchProcess):
            (parent := psutil.Process(pid)).rlimit(psutil.RLIMIT_FSIZE, (size, most))
            for child in parent.children(recursive=True):
                with suppress(psutil.NoSuchProcess):
                    child.rlimit(psutil.RLIMIT_FSIZE, (size, most))

    before, most = psutil.Process().rlimit(psutil.RLIMIT_FSIZE)
    limit(0)
    try:
        yield
    finally:
        limit(before)


def starve_run(config, workspace, seed, shards):
    """Fill the disk of a run that has a private server. Returns its one line of error."""
    command = [*COMMAND, "run", config, "--workspace", workspace]
    pipe = {"stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=without_server(), **pipe) as run:
        try:
            wait_for_moment(workspace, seed, shards)
            with disk_full(run.pid):
                errors = run.communicate(timeout=200)[1]
        finally:
            run.kill()
    lines = [line for line in errors.splitlines() if "compiling" not in line]
    assert run.returncode == 2 and len(lines) == 1, errors
    return lines[0]


def kill_run(config, workspace, number, seed, shards):
    """Signal a run that has a private server. Returns the seconds to its end and its children's."""
    command = [*COMMAND, "run", config, "--workspace", workspace]
    log = workspace.with_suffix(".log")
    heed_terminal_signals()
    with running(command, log, env=without_server(), process_group=0) as run:
        wait_for_moment(workspace, seed, shards)
        children = psutil.Process(run.pid).children(recursive=True)
        started = time.monotonic()
        # A terminal sends its signals to the whole group; the others go to one process.
        (os.killpg if number in (signal.SIGINT, signal.SIGHUP) else os.kill)(run.pid, number)
        status = run.wait(60)
        ended = time.monotonic() - started
    wait_for(lambda: not any(map(is_alive, children)), "the children to end", seconds=30)
    assert children and status != 0
    assert "Traceback" not in log.read_text(), log.read_text()
    return ended, time.monotonic() - started


def check_resumption(config, workspace, expected, private=False):
    """With a private server on the workspace's database, or else quickly on the shared one."""
    finished = shard_files(workspace)
    report = (
        finish(config, workspace) if private else glyphparts.run(config, workspace=workspace).report
    )
    assert finished.items() <= shard_files(workspace).items()
    pd.testing.assert_frame_equal(predictions_of(report), predictions_of(expected))
    return len(finished)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sample", action="store_true", help=f"only {len(SAMPLE)} of the moments")
    moments, disks = (SAMPLE, ()) if parser.parse_args().sample else (MOMENTS, FULL_DISKS)
    with tempfile.TemporaryDirectory() as name, shared_server(Path(name, "server")):
        folder = Path(name)
        config, undisturbed = make_project(folder), folder / "undisturbed"
        expected = finish(config, undisturbed)
        shards = len(shard_files(undisturbed))

        def new_workspace(name, seed):
            """Making a database takes longer than the run, so most take a copy."""
            if not strikes_start_up(seed):
                shutil.copytree(undisturbed / "prefect", folder / name / "prefect")
                shutil.copy(undisturbed / "glyphparts-workspace.txt", folder / name)
            return folder / name

        for number, seed in moments:
            workspace = new_workspace(f"{number.name}-{seed}", seed)
            ended, gone = kill_run(config, workspace, number, seed, shards)
            assert ended < 10
            private = strikes_start_up(seed) or seed % 10 == 1
            kept = check_resumption(config, workspace, expected, private)
            moment = {"signal": number.name, "seed": seed, "kept": kept, "shards": shards}
            times = {"seconds": round(ended, 2), "children_seconds": round(gone, 2)}
            print(json.dumps(moment | times), flush=True)
        for seed in disks:
            workspace = new_workspace(f"full-{seed}", seed)
            error = starve_run(config, workspace, seed, shards)
            kept = check_resumption(config, workspace, expected, private=True)
            print(json.dumps({"full_disk": seed, "kept": kept, "error": error}), flush=True)


if __name__ == "__main__":
    main()
