"""The dashboard in a real browser, and the deployments of prefect.yaml."""

import re
from datetime import UTC, datetime
from pathlib import Path
from pkgutil import resolve_name

import pytest
import unattended
import yaml
from flow_helpers import (
    OFFLINE,
    find_program,
    spare_name,
    wait_for,
    write_family,
)
from playwright.sync_api import expect, sync_playwright

from glyphparts.config import Config
from glyphparts.errors import UsageError
from glyphparts.flows.dashboard import _deployments, check_schedule


def check_pages(page, dashboard, run):
    expect.set_options(timeout=120_000)
    page.set_default_timeout(120_000)
    url = str(dashboard.client.base_url).removesuffix("/api/")
    run = dashboard.ask("GET", f"/flow_runs/{run}")
    page.goto(f"{url}/v2/runs/flow-run/{run['id']}")
    expect(page.get_by_text(run["name"]).first).to_be_visible()
    page.get_by_role("tab", name="Task Runs").click()
    expect(page.get_by_text(re.compile(r"[a-z] \d+ of \d+")).first).to_be_visible()
    page.get_by_role("tab", name="Artifacts").click()
    expect(page.get_by_text("run-rates").first).to_be_visible()

    found = dashboard.ask("POST", "/artifacts/filter", flow_runs={"id": {"any_": [run["id"]]}})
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
    assert picture.evaluate("image => image.decode().then(() => image.naturalWidth)") > 60
    show("run-report")
    page.goto(page.get_by_role("link", name="Open the report").evaluate("link => link.href"))
    expect(page.get_by_role("heading", name="Recognition rate")).to_be_visible()
    page.get_by_role("link", name="all runs").click()
    expect(page.get_by_role("img", name="Recognition rate")).to_be_visible()


def test_a_scheduled_run_starts_after_faults_and_shows_its_tasks_and_artifacts(tmp_path):
    write_family(tmp_path / "fonts", spare_name("test"), relabel={"A": "H"})  # for the gallery
    chromium, faults = find_program("chromium"), [unattended.overlap, unattended.close_terminal]
    with unattended.struck(tmp_path, faults) as (dashboard, run), sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
        check_pages(browser.new_page(), dashboard, run)

        def events():  # they reach the database through a queue
            ours = {"event": {"prefix": ["glyphparts."]}}
            found = dashboard.ask("POST", "/events/filter", filter=ours)["events"]
            return {each["event"] for each in found}

        wait_for(lambda: "glyphparts.model.promoted" in events(), "the promotion's event")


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
