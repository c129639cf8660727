"""Kill runs at seeded moments and check how they end and resume. `make stress` runs all of them."""

import argparse
import json
import os
import random
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import pandas as pd
import psutil
from flow_helpers import COMMAND, make_project, predictions_of, running, wait_for

MOMENTS = [(signal.SIGKILL, seed) for seed in range(20)] + [
    (number, seed) for number in (signal.SIGINT, signal.SIGTERM) for seed in range(20, 24)
]
SAMPLE = [*MOMENTS[1:5], (signal.SIGINT, 20), (signal.SIGTERM, 21)]  # for `make bench`


def shard_files(workspace):
    """Each finished shard's identity on disk, which rewriting it would change."""
    paths = (workspace / "shards").glob("*/[!.]*")
    return {path: path.stat().st_ino for path in paths}


def finish(config, workspace, environment=None):
    command = [*COMMAND, "run", config, "--workspace", workspace, "--json"]
    done = subprocess.run(command, capture_output=True, text=True, env=environment, check=False)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def without_server():
    return {key: value for key, value in os.environ.items() if key != "PREFECT_API_URL"}


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def kill_run(config, workspace, number, seed, shards):
    """Signal a run that has a private server. Returns the seconds to its end and its children's.

    A moment is a number of finished shards, so it means the same on a slow machine. One seed in
    five strikes in the start-up, while the server makes its database.
    """
    rng = random.Random(seed)
    command = [*COMMAND, "run", config, "--workspace", workspace]
    log = workspace.with_suffix(".log")
    # A shell starts background jobs with SIGINT ignored. A handler, unlike that, is not inherited.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with running(command, log, env=without_server(), process_group=0) as run:
        if seed % 5 == 4:
            wait_for((workspace / "prefect" / "prefect.db").exists, "the database")
            time.sleep(rng.uniform(0, 1))
        else:
            enough = rng.randrange(1, shards - 3)
            wait_for(lambda: len(shard_files(workspace)) >= enough, "shards", pause=0.005)
        children = psutil.Process(run.pid).children(recursive=True)
        started = time.monotonic()
        # A terminal sends Ctrl-C to the whole group; the others go to one process.
        (os.killpg if number == signal.SIGINT else os.kill)(run.pid, number)
        status = run.wait(60)
        ended = time.monotonic() - started
    wait_for(lambda: not any(map(is_alive, children)), "the children to end", seconds=30)
    assert children and status != 0
    assert "Traceback" not in log.read_text(), log.read_text()
    return ended, time.monotonic() - started


def check_resumption(config, workspace, expected, environment=None):
    finished = shard_files(workspace)
    resumed = finish(config, workspace, environment)
    assert finished.items() <= shard_files(workspace).items()
    pd.testing.assert_frame_equal(predictions_of(resumed["report"]), predictions_of(expected))
    return len(finished)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sample", action="store_true", help=f"only {len(SAMPLE)} of the moments")
    moments = SAMPLE if parser.parse_args().sample else MOMENTS
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        config = make_project(folder)
        expected = finish(config, folder / "undisturbed")["report"]
        shards = len(shard_files(folder / "undisturbed"))
        for number, seed in moments:
            workspace = folder / f"{number.name}-{seed}"
            ended, gone = kill_run(config, workspace, number, seed, shards)
            assert ended < 10
            kept = check_resumption(config, workspace, expected, without_server())
            moment = {"signal": number.name, "seed": seed, "kept": kept, "shards": shards}
            times = {"seconds": round(ended, 2), "children_seconds": round(gone, 2)}
            print(json.dumps(moment | times), flush=True)


if __name__ == "__main__":
    main()
