"""What the figures were measured on."""

import os
import platform
import re
from importlib.metadata import version
from pathlib import Path

import psutil

from benchmarks.harness import Bench
from benchmarks.table import Table
from glyphparts.baselines import rapidocr, tesseract
from glyphparts.runtime.workers import worker_count

_CPU_INFO = Path("/proc/cpuinfo")


def table(bench: Bench) -> Table:
    result = Table("Of the tables that name the same run as this one.", ["", ""])
    named = re.search(r"model name\s*: (.*)", _CPU_INFO.read_text() if _CPU_INFO.exists() else "")
    result.add("Processor", f"{named[1] if named else platform.machine()}, {worker_count()} cores")
    result.add("Memory", f"{psutil.virtual_memory().total / 2**30:.0f} GB")
    result.add("Load average at the start", psutil.getloadavg()[0])
    result.add("Python", f"{platform.python_version()} on {platform.system()}")
    result.add(
        "Libraries",
        ", ".join(f"{each} {version(each)}" for each in ("glyphparts", "numpy", "numba")),
    )
    result.add("`OPENBLAS_CORETYPE`", os.environ.get("OPENBLAS_CORETYPE", "unset"))
    with result.optional():
        result.add("Tesseract", tesseract.version())
    with result.optional():
        result.add("RapidOCR", rapidocr.run("version", []).version)
    return result
