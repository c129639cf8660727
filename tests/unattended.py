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

# Planted in the dashboard's processes. While one flag file exists, no stored model can be opened.
# While the other does, no run can store its model, so a fault is sure to find the run at work.
_SITECUSTOMIZE = """
import errno, os, sys, time
def hook(event, arguments):
    if event == "open" and str(arguments[0]).endswith(".model") and os.path.exists({unreadable!r}):
        raise OSError(errno.EIO, "Input/output error")
    if event == "os.rename" and "/shards/model/" in str(arguments[1]):
        while os.path.exists({gate!r}):
            time.sleep(0.05)
sys.addaudithook(hook)
"""


class Dashboard:
    """The command in a terminal of its own."""

    def __init__(self, folder, **variables):
        # Twelve hours away, so that a run starts only when it is brought forward.
        hour = (datetime.now(UTC).hour + 12) % 24
        self.config = make_project(folder, f'schedule = "0 {hour} * * *"', train=3)
        self.folder, self.workspace = folder, folder / "workspace"
        self.unreadable, self.gate = folder / "unreadable", folder / "gate"
        hook = _SITECUSTOMIZE.format(unreadable=str(self.unreadable), gate=str(self.gate))
        (folder / "sitecustomize.py").write_text(hook)
        paths = os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))
        self.environment = without_server() | {"PYTHONPATH": paths} | variables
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
        self.let_run_finish()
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
        """Prefect answers 503 when two writes to SQLite meet, and expects to be asked again."""

        def answer():
            assert self.process.poll() is None, self.output
            with suppress(httpx.TransportError):  # an idle connection is closed at any moment
                response = self.client.request(method, path, json=body)
                return response.status_code != 503 and response

        response = wait_for(answer, f"an answer to {method} {path}")
        assert response.is_success, response.text
        return response.json() if response.content else None

    def bring_forward(self):
        """Make the next run that the scheduler has planned due now."""
        planned = {"state": {"type": {"any_": ["SCHEDULED"]}}}
        runs = wait_for(lambda: self.ask("POST", "/flow_runs/filter", flow_runs=planned), "a plan")
        assert runs[0]["auto_scheduled"]
        due = {"scheduled_time": datetime.now(UTC).isoformat()}
        state = {"type": "SCHEDULED", "state_details": due}
        self.ask("POST", f"/flow_runs/{runs[0]['id']}/set_state", state=state, force=True)
        wait_for(lambda: self.state(runs[0]["id"]) != "SCHEDULED", "the run")
        return runs[0]["id"]

    def state(self, run):
        return self.ask("GET", f"/flow_runs/{run}")["state_type"]

    def ending(self, run):
        unfinished = ("SCHEDULED", "PENDING", "RUNNING", "CANCELLING")
        wait_for(lambda: self.state(run) not in unfinished, "the run's end")
        return self.state(run)

    def begin_run(self, shards=1):
        """Add a font, and return once the next scheduled run has made some shards of it.

        The run does not end before `let_run_finish`.
        """
        self.gate.touch()
        self.fonts_added += 1
        write_family(self.folder / "fonts", spare_name("train", self.fonts_added))
        enough = len(shard_files(self.workspace)) + shards
        run = self.bring_forward()

        def has_begun():
            assert self.state(run) in ("PENDING", "RUNNING"), self.output
            return len(shard_files(self.workspace)) >= enough

        wait_for(has_begun, "the run's first shards", pause=0.1)
        return run

    def let_run_finish(self):
        self.gate.unlink(missing_ok=True)

    def take_only_slot(self, run):
        """The first release used Prefect's limit, and left workspaces whose only slot is taken."""
        deployment = self.ask("GET", f"/flow_runs/{run}")["deployment_id"]
        limit = {
            "concurrency_limit": 1,
            "concurrency_options": {"collision_strategy": "CANCEL_NEW"},
        }
        self.ask("PATCH", f"/deployments/{deployment}", **limit)
        self.ask("PATCH", f"/v2/concurrency_limits/deployment:{deployment}", active_slots=1)


def close_terminal(dashboard, run):
    dashboard.take_only_slot(run)
    assert dashboard.stop(signal.SIGHUP) == 0
    dashboard.start()
    assert dashboard.state(run) in ("CANCELLED", "CRASHED", "COMPLETED")


def press_control_c(dashboard, run):
    assert dashboard.stop(signal.SIGINT) == 0
    dashboard.start()
    assert dashboard.state(run) in ("CANCELLED", "CRASHED", "COMPLETED")


def kill_dashboard(dashboard, run):
    dashboard.take_only_slot(run)
    dashboard.stop(signal.SIGKILL)
    dashboard.start()
    assert dashboard.state(run) in ("CRASHED", "COMPLETED")


def kill_server(dashboard, run):
    server = min(psutil.Process(dashboard.process.pid).children(), key=psutil.Process.create_time)
    assert "dashboard" in server.cmdline()
    dashboard.let_run_finish()
    before = len(dashboard.output)
    server.kill()
    wait_for(lambda: "running again" in dashboard.output[before:], "the restart")
    assert dashboard.ending(run) in ("CRASHED", "COMPLETED")


def fill_disk(dashboard, run):
    before = len(dashboard.output)
    with disk_full(dashboard.process.pid):
        dashboard.let_run_finish()
        wait_for(lambda: "cannot write to" in dashboard.output[before:], "a word on the disk")
    wait_for(lambda: "running again" in dashboard.output[before:], "the restart")
    assert dashboard.ending(run) in ("CRASHED", "FAILED", "COMPLETED")


def fail_reads(dashboard, run):
    dashboard.unreadable.touch()
    dashboard.let_run_finish()
    assert dashboard.ending(run) == "FAILED"
    dashboard.unreadable.unlink()
    wait_for(lambda: "a run failed: [Errno 5]" in dashboard.output, "a word on the failure")


def overlap(dashboard, run):
    assert dashboard.ending(dashboard.bring_forward()) == "CANCELLED"
    dashboard.let_run_finish()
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
        assert not select.select([listener], [], [], 0)[0], listener.accept()[0].recv(200)
    assert not database.exists()


@contextmanager
def struck(folder, faults, seed=0):
    """The dashboard after the faults, and a run that it then completed.

    The run that shows the recovery from one fault is struck by the next.
    """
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
            run = dashboard.begin_run()
            dashboard.let_run_finish()
            assert dashboard.ending(run) == "COMPLETED", dashboard.output
            yield dashboard, run
            assert dashboard.stop(signal.SIGTERM) == 0, dashboard.output
        except BaseException:
            print(dashboard.output)
            raise
        finally:
            dashboard.process.kill()
    models.check()
    assert "Traceback" not in dashboard.output, dashboard.output
    assert models.known


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name, struck(Path(name), FAULTS):
        print("the next scheduled run completed")
