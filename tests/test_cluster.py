"""A real Dask cluster and a real S3 server, all on loopback."""

import io
import json
import os
import socket
import sys
from contextlib import ExitStack, suppress

import pandas as pd
import pytest
from flow_helpers import (
    COMMAND,
    find_program,
    free_ports,
    make_project,
    predictions_of,
    running,
    wait_for,
)

import glyphparts
from glyphparts.tasks import shards

HOST = "127.0.0.1"
KEY, SECRET = "testing", "testing-secret"


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


@pytest.fixture
def s3(tmp_path, monkeypatch):
    """A file system with the empty bucket `bucket`. Child processes reach it by the environment."""
    import s3fs

    weed = find_program("weed")
    services = ("master", "volume", "filer", "s3")
    options = [f"-{name}.port{kind}" for name in services for kind in ("", ".grpc")]
    ports = dict(zip(options, free_ports(len(options)), strict=True))
    endpoint = f"http://{HOST}:{ports['-s3.port']}"
    for name, value in {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    }.items():
        monkeypatch.setenv(name, value)
    data = tmp_path / "s3"
    data.mkdir()
    command = [weed, "server", "-s3", f"-ip={HOST}", f"-ip.bind={HOST}", f"-dir={data}"]
    command += ["-master.telemetry=false", "-s3.port.iceberg=0", "-master.volumeSizeLimitMB=64"]
    command += ["-volume.max=32", *(f"{option}={port}" for option, port in ports.items())]
    with running(command, tmp_path / "s3.log", cwd=data):
        files = s3fs.S3FileSystem(
            key=KEY, secret=SECRET, endpoint_url=endpoint, use_listings_cache=False
        )

        def takes_files():  # it listens before it has a volume to write to
            with suppress(OSError):
                files.makedirs("bucket", exist_ok=True)
                files.pipe_file("bucket/probe", b"ready")
                return True

        wait_for(lambda: is_listening(ports["-s3.port"]) and takes_files(), "the S3 server")
        yield files


@pytest.fixture
def cluster(tmp_path, s3):
    """The scheduler's address, and two workers that share no folder with the run."""
    (port,) = free_ports(1)
    address = f"tcp://{HOST}:{port}"
    dask = [sys.executable, "-m", "dask"]
    loopback = ["--host", HOST, "--dashboard-address", f"{HOST}:0", "--no-dashboard"]
    with ExitStack() as stack:
        scheduler = [*dask, "scheduler", "--port", port, *loopback]
        stack.enter_context(running(scheduler, tmp_path / "scheduler.log"))
        workers = []
        for name in ("one", "two"):
            command = [*dask, "worker", address, "--nthreads", 1, "--no-nanny", *loopback]
            command += ["--preload", "glyphparts.tasks", "--local-directory", tmp_path / name]
            environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path / name)}
            workers.append(
                stack.enter_context(running(command, tmp_path / f"{name}.log", env=environment))
            )
        for name in ("one", "two"):
            log = tmp_path / f"{name}.log"
            wait_for(lambda log=log: "Registered to" in log.read_text(), "a worker")
        yield address, workers


@pytest.mark.usefixtures("prefect_server")
def test_a_cluster_that_loses_a_worker_predicts_as_one_machine_does(
    tmp_path, s3, cluster, monkeypatch
):
    address, workers = cluster
    config = make_project(tmp_path)
    expected = predictions_of(glyphparts.run(config).report)

    command = [
        *COMMAND,
        "run",
        config,
        "--scheduler",
        address,
        "--workspace",
        "s3://bucket/w",
        "--json",
    ]
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "cache")}
    with running(command, tmp_path / "run.log", env=environment) as run:
        halfway = "bucket/w/shards/augmented-parts"
        wait_for(lambda: s3.find(halfway) or run.poll() is not None, "parts", pause=0.05)
        workers[0].kill()
        assert not s3.find("bucket/w/shards/model")
        assert run.wait(300) == 0, (tmp_path / "run.log").read_text()

    answer = json.loads((tmp_path / "run.log").read_text().splitlines()[-1])
    found = s3.cat_file(answer["report"].replace("report.html", "predictions.parquet"))
    pd.testing.assert_frame_equal(pd.read_parquet(io.BytesIO(found)), expected)
    assert (
        s3.cat_file("bucket/w/current.model") == (tmp_path / "workspace/current.model").read_bytes()
    )
    for name in ("one", "two"):  # both worked, and had their fonts from the workspace
        assert list((tmp_path / name).glob("glyphparts/*/shards/fonts/*"))

    # As if the workers were elsewhere, out of reach of the Prefect server on our loopback.
    monkeypatch.setattr(shards, "_is_loopback", lambda address: address.startswith("http"))
    summary = glyphparts.run(config, scheduler=address, workspace=tmp_path / "shared")
    pd.testing.assert_frame_equal(predictions_of(summary.report), expected)
