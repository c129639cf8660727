"""Prefect tasks: a name, retries and artifacts around the stages' work."""

import os

NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS": "false",
}


def _bypass_proxies_on_loopback() -> None:
    """A proxy cannot reach a server on our loopback, yet HTTP clients would ask it to."""
    hosts = os.environ.get("no_proxy") or os.environ.get("NO_PROXY") or ""
    if hosts != "*":
        listed = dict.fromkeys([*filter(None, hosts.split(",")), "127.0.0.1", "localhost"])
        os.environ.update(dict.fromkeys(("no_proxy", "NO_PROXY"), ",".join(listed)))


# Prefect reads its settings when it is imported. Child processes inherit them.
os.environ.update(NO_TELEMETRY)
_bypass_proxies_on_loopback()
