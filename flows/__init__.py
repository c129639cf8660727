"""Prefect flows, and the server that they run against."""

import glyphparts.tasks  # noqa: F401  (turns telemetry off before Prefect is imported)
