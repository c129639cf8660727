"""Strike a dashboard during its scheduled runs. `make stress` tries every fault in one workspace.

After each fault, the next scheduled run must start, and every promoted model must still be there.
"""

import os
import random
import re
import select
import signal
import socket
import subprocess
import tempfile
import threading
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

import httpx
import psutil
from flow_helpers import COMMAND, make_project, spare_name, wait_for, write_family
from kills import disk_full, heed_terminal_signals, is_alive, shard_files, without_server
from read_errors import PromotedModels

# Planted in the dashboard's processes. While a flag file exists, no stored model can be opened.
_SITECUSTOMIZE = """
import errno, os, sys
def hook(event, arguments):
    if event == "open" and str(arguments[0]).endswith(".model") and os.path.exists({flag!r}):
        raise OSError(errno.EIO, "Input/output error")
sys.addaudithook(hook)
"""


class Dashboard:
    """The command in a terminal of its own."""

    def __init__(self, folder, **variables):
        # Twelve hours away, so that a run starts only when it is brought forward.
        hour = (datetime.now(UTC).hour + 12) % 24
        self.config = make_project(folder, f'schedule = "0 {hour} * * *"', train=3)
        self.folder, self.workspace = folder, folder / "workspace"
        self.unreadable = folder / "unreadable"
        (folder / "sitecustomize.py").write_text(_SITECUSTOMIZE.format(flag=str(self.unreadable)))
        self.environment = without_server() | {"PYTHONPATH": str(folder)} | variables
        self.client = httpx.Client(trust_env=False, timeout=120)
        self.output, self.process, self.fonts_added = "", None, 0

    def start(self):
        heed_terminal_signals()
        terminal, inside = os.openpty()
        self.process = subprocess.Popen(
            [*COMMAND, "dashboard", self.config, "--port", "0"],
            stdout=inside,
            stderr=inside,
            env=self.environment,
            process_group=0,
        )
        os.close(inside)
        self.closing, before = threading.Event(), len(self.output)
        self.reader = threading.Thread(target=self._read, args=[terminal], daemon=True)
        self.reader.start()

        def address():
            assert self.process.poll() is None, self.output
            return re.search(r"(http://\S+/api)\s", self.output[before:])

        self.client.base_url = wait_for(address, "its address")[1]

    def _read(self, terminal):
        with open(terminal, "rb", buffering=0) as file, suppress(OSError):
            while not self.closing.is_set():
                if select.select([file], [], [], 0.1)[0]:
                    self.output += file.read(4096).decode(errors="replace")

    def children(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def stop(self, number):
        """Returns the exit status, once no process of it is left."""
        children = self.children()
        if number == signal.SIGHUP:  # a shell passes it on to the whole job
            self.closing.set()
            self.reader.join()
        (os.killpg if number in (signal.SIGHUP, signal.SIGINT) else os.kill)(
            self.process.pid, number
        )
        status = self.process.wait(120)
        wait_for(lambda: not any(map(is_alive, children)), "its children to end", seconds=60)
        self.reader.join()
        return status

    def ask(self, method, path, **body):
        """The server's answer, or None while it has none."""
        assert self.process.poll() is None, self.output
        with suppress(httpx.HTTPError):
            answer = self.client.request(method, path, json=body).raise_for_status()
            return answer.json() if answer.content else True

    def bring_forward(self):
        """Make the next run that the scheduler has planned due now."""
        planned = {"state": {"type": {"any_": ["SCHEDULED"]}}}
        runs = wait_for(lambda: self.ask("POST", "/flow_runs/filter", flow_runs=planned), "a plan")
        assert runs[0]["auto_scheduled"]
        due = {"scheduled_time": datetime.now(UTC).isoformat()}
        state = {"type": "SCHEDULED", "state_details": due}
        assert self.ask("POST", f"/flow_runs/{runs[0]['id']}/set_state", state=state, force=True)
        wait_for(lambda: self.state(runs[0]["id"]) not in (None, "SCHEDULED"), "the run", 120)
        return runs[0]["id"]

    def state(self, run):
        return (self.ask("GET", f"/flow_runs/{run}") or {}).get("state_type")

    def ending(self, run):
        unfinished = (None, "SCHEDULED", "PENDING", "RUNNING", "CANCELLING")
        wait_for(lambda: self.state(run) not in unfinished, "the run's end")
        return self.state(run)

    def begin_run(self, shards=1):
        """Add a font, and return once the next scheduled run has made some shards of it."""
        self.fonts_added += 1
        write_family(self.folder / "fonts", spare_name("train", self.fonts_added))
        enough = len(shard_files(self.workspace)) + shards
        run = self.bring_forward()

        def has_begun():
            assert self.state(run) in ("PENDING", "RUNNING"), self.output
            return len(shard_files(self.workspace)) >= enough

        wait_for(has_begun, "the run's first shards", pause=0.05)
        return run


def close_terminal(dashboard, run):
    assert dashboard.stop(signal.SIGHUP) == 0
    dashboard.start()
    assert dashboard.state(run) in ("CANCELLED", "CRASHED", "COMPLETED")


def press_control_c(dashboard, run):
    assert dashboard.stop(signal.SIGINT) == 0
    dashboard.start()
    assert dashboard.state(run) in ("CANCELLED", "CRASHED", "COMPLETED")


def kill_dashboard(dashboard, run):
    # The first release used Prefect's limit, and left workspaces whose only slot is taken.
    deployment = dashboard.ask("GET", f"/flow_runs/{run}")["deployment_id"]
    options = {"concurrency_limit": 1, "concurrency_options": {"collision_strategy": "CANCEL_NEW"}}
    assert dashboard.ask("PATCH", f"/deployments/{deployment}", **options)
    assert dashboard.ask("PATCH", f"/v2/concurrency_limits/deployment:{deployment}", active_slots=1)
    dashboard.stop(signal.SIGKILL)
    dashboard.start()
    assert dashboard.state(run) in ("CRASHED", "COMPLETED")


def kill_server(dashboard, run):
    (server,) = (each for each in dashboard.children() if "dashboard" in each.cmdline())
    before = len(dashboard.output)
    server.kill()
    wait_for(lambda: "running again" in dashboard.output[before:], "the restart")
    assert dashboard.ending(run) in ("CRASHED", "COMPLETED")


def fill_disk(dashboard, run):
    before = len(dashboard.output)
    with disk_full(dashboard.process.pid):
        wait_for(lambda: "cannot write to" in dashboard.output[before:], "a word on the disk")
    wait_for(lambda: "running again" in dashboard.output[before:], "the restart")
    assert dashboard.ending(run) in ("CRASHED", "FAILED", "COMPLETED")


def fail_reads(dashboard, run):
    dashboard.unreadable.touch()
    assert dashboard.ending(run) == "FAILED"
    dashboard.unreadable.unlink()
    assert "a run failed: [Errno 5]" in dashboard.output


def overlap(dashboard, run):
    (worker,) = (each for each in dashboard.children() if "prefect.engine" in each.cmdline())
    worker.suspend()
    assert dashboard.ending(dashboard.bring_forward()) == "CANCELLED"
    worker.resume()
    assert dashboard.ending(run) == "COMPLETED"


FAULTS = [
    overlap,
    close_terminal,
    fail_reads,
    kill_dashboard,
    fill_disk,
    kill_server,
    press_control_c,
]


@contextmanager
def foreign_settings(folder):
    """Variables meant for the user's own proxy, server and database. None may be used."""
    database = folder / "mine.db"
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"127.0.0.1:{listener.getsockname()[1]}"
        yield {
            "HTTP_PROXY": f"http://{address}",
            "ALL_PROXY": f"socks5://{address}",
            "NO_PROXY": "example.org",
            "no_proxy": "",
            "PREFECT_API_URL": f"http://{address}/api",
            "PREFECT_SERVER_DATABASE_CONNECTION_URL": f"sqlite+aiosqlite:///{database}",
        }
        assert not select.select([listener], [], [], 0)[0], "something connected to the proxy"
    assert not database.exists()


def strike(folder, faults, seed=0):
    """The run that shows the recovery from one fault is struck by the next. Returns the models."""
    rng = random.Random(seed)
    with foreign_settings(folder) as variables:
        dashboard = Dashboard(folder, **variables)
        models = PromotedModels(dashboard.workspace)
        try:
            dashboard.start()
            for fault in faults:
                fault(dashboard, dashboard.begin_run(shards=rng.randint(1, 2)))
                models.check()
                print(f"{fault.__name__}: {len(models.known)} promoted models kept", flush=True)
            assert dashboard.ending(dashboard.begin_run()) == "COMPLETED", dashboard.output
            assert dashboard.stop(signal.SIGTERM) == 0, dashboard.output
        except BaseException:
            print(dashboard.output)
            raise
        finally:
            dashboard.process.kill()
    models.check()
    assert "Traceback" not in dashboard.output, dashboard.output
    return models.known


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        assert strike(Path(name), FAULTS)
