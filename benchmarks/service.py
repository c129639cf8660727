"""The HTTP service's rate, and its answers under load."""

import os
import shutil
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import glyphparts
from benchmarks.harness import Bench
from benchmarks.models import model
from benchmarks.table import Table
from benchmarks.text import load_set
from tests.served import Client, serving

_REQUESTS, _CLIENTS, _BAD_EVERY = 10_000, 8, 20
_ROUNDS = 4


def table(bench: Bench) -> Table:
    result = Table(
        "`read` on the files of iiit5k. The clients are threads on the same two cores. Under load, "
        f"every {_BAD_EVERY}th body is cut short, and the model is replaced midway.",
        ["Way in", "Requests", "Lines a second", "Statuses"],
    )
    bodies = [each.read_bytes() for each in load_set(bench, "iiit5k")[0]]
    path, count = (
        shutil.copy(model(bench, "bundled"), bench.scratch / "served.model"),
        _ROUNDS * len(bodies),
    )
    reader = glyphparts.LineReader(path, workers=1)
    reader(bodies[:5])
    started = time.perf_counter()
    reader(_ROUNDS * bodies)
    result.add("Python, one worker", count, round(count / (time.perf_counter() - started)), None)
    other = shutil.copy(model(bench, "one font's ASCII"), bench.scratch / "next.model")
    with serving("--model", path) as address:

        def send(numbers: range) -> Counter[int]:
            ask, statuses = Client(address), Counter[int]()
            for number in numbers:
                body, is_loaded = bodies[number % len(bodies)], numbers.stop == _REQUESTS
                if is_loaded and number == _REQUESTS // 2:
                    os.replace(other, path)
                statuses[
                    ask("/read", body[:40] if is_loaded and not number % _BAD_EVERY else body)[0]
                ] += 1
            return statuses

        send(range(5))
        for name, total, clients in (
            ("one client", count, 1),
            (f"{_CLIENTS} clients", _REQUESTS, _CLIENTS),
        ):
            started = time.perf_counter()
            with ThreadPoolExecutor(clients) as pool:
                statuses = sum(
                    pool.map(send, (range(i, total, clients) for i in range(clients))),
                    Counter[int](),
                )
            rate = round(total / (time.perf_counter() - started))
            result.add(
                f"Service, {name}",
                total,
                rate,
                ", ".join(f"{n:,} of {x}" for x, n in statuses.items()),
            )
    return result
