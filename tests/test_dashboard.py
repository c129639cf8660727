"""The dashboard in a real browser, and the deployments of prefect.yaml."""

import re
import signal
from datetime import UTC, datetime
from pathlib import Path
from pkgutil import resolve_name

import httpx
import psutil
import pytest
import yaml
from flow_helpers import (
    COMMAND,
    find_program,
    make_project,
    running,
    spare_name,
    wait_for,
    write_family,
)
from kills import is_alive, without_server
from playwright.sync_api import expect, sync_playwright

from glyphparts.config import Config
from glyphparts.errors import UsageError
from glyphparts.flows.dashboard import _deployments, check_schedule

# Every name but loopback fails to resolve, so that neither the browser nor a page calls out.
OFFLINE = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"]


def finished_run(url):
    runs = httpx.post(f"{url}/api/flow_runs/filter").json()
    # On a slow machine the next minute's run overlaps the first, and is cancelled.
    return next((run for run in runs if run["end_time"] and run["state_name"] != "Cancelled"), None)


def check_pages(page, url, run):
    expect.set_options(timeout=40_000)
    page.goto(f"{url}/v2/runs/flow-run/{run['id']}")
    expect(page.get_by_text(run["name"]).first).to_be_visible()
    page.get_by_role("tab", name="Task Runs").click()
    expect(page.get_by_text(re.compile(r"[a-z] \d+ of \d+")).first).to_be_visible()
    page.get_by_role("tab", name="Artifacts").click()
    expect(page.get_by_text("run-rates").first).to_be_visible()

    found = httpx.post(f"{url}/api/artifacts/filter").json()
    artifacts = {each["key"] or each["type"]: each for each in found}

    def show(key):
        page.goto(f"{url}/v2/artifacts/artifact/{artifacts[key]['id']}")

    show("progress")
    expect(page.get_by_text("Progress: 100%")).to_be_visible()
    show("run-rates")
    expect(page.get_by_role("cell", name="class-distance")).to_be_visible()
    show("run-mistakes")
    picture = page.locator("img[src^='data:image/png']").last
    expect(picture).to_be_visible()
    assert picture.evaluate("image => image.naturalWidth") > 60
    show("run-report")
    page.goto(page.get_by_role("link", name="Open the report").get_attribute("href"))
    expect(page.get_by_role("heading", name="Recognition rate")).to_be_visible()
    page.get_by_role("link", name="all runs").click()
    expect(page.get_by_role("img", name="Recognition rate")).to_be_visible()


def test_a_scheduled_run_shows_its_tasks_and_artifacts(tmp_path):
    chromium = find_program("chromium")
    config = make_project(tmp_path, extra='schedule = "* * * * *"')
    write_family(tmp_path / "fonts", spare_name("test"), relabel={"A": "H"})  # for the gallery
    log = tmp_path / "dashboard.log"
    command = [*COMMAND, "dashboard", config, "--port", 0]
    with running(command, log, env=without_server()) as dashboard:
        url = wait_for(
            lambda: re.search(r"http://127\.0\.0\.1:\d+", log.read_text()), "its address"
        )[0]
        run = wait_for(lambda: finished_run(url), "a scheduled run", pause=1)
        assert run["auto_scheduled"] and run["state_name"] == "Completed", log.read_text()
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
            check_pages(browser.new_page(), url, run)
        events = httpx.post(
            f"{url}/api/events/filter", json={"filter": {"event": {"prefix": ["glyphparts."]}}}
        )
        assert [each["event"] for each in events.json()["events"]] == ["glyphparts.model.promoted"]

        children = psutil.Process(dashboard.pid).children(recursive=True)
        dashboard.send_signal(signal.SIGTERM)
        assert dashboard.wait(60) == 0, log.read_text()
    wait_for(lambda: not any(map(is_alive, children)), "its children to end", seconds=30)
    assert "Traceback" not in log.read_text()


def test_a_deployed_evaluation_scores_the_workspaces_model():
    served = _deployments(Config(), {"workers": None})
    listed = yaml.safe_load((Path(__file__).parents[1] / "prefect.yaml").read_text())["deployments"]
    given = [each.parameters for each in served if each.flow_name == "evaluate"]
    given += [each["parameters"] for each in listed if each["entrypoint"].endswith(".evaluate")]
    assert [each["models"] for each in given] == [["current"]] * 2


@pytest.mark.parametrize("schedule", ["@daily", "@weekly", "30 2 * * mon-fri", "0 0 29 2 *"])
def test_a_schedule_that_prefect_can_keep_is_accepted(schedule):
    assert check_schedule(Config(schedule=schedule).schedule, "Asia/Tokyo") > datetime.now(UTC)


@pytest.mark.parametrize("schedule", ["@reboot", "61 3 * * *", "0 3 30 2 *", "H 3 * * *"])
def test_a_schedule_that_would_never_fire_is_refused(schedule):
    with pytest.raises(UsageError, match="never comes.*five cron fields"):
        check_schedule(schedule, "UTC")


def test_prefect_yaml_deploys_each_flow_with_parameters_that_it_takes():
    project = yaml.safe_load((Path(__file__).parents[1] / "prefect.yaml").read_text())
    names = set()
    for deployment in project["deployments"]:
        flow = resolve_name(deployment["entrypoint"])
        assert deployment["parameters"].keys() <= flow.parameters.properties.keys()
        names.add(flow.name)
    assert names == {"rebuild", "dataset", "model", "sweep", "evaluate"}
