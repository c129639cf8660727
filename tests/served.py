"""A running `glyphparts serve`, for tests and benchmarks."""

import http.client
import json
import subprocess
import sys
from contextlib import contextmanager
from urllib.parse import urlsplit


class Client:
    """One connection, for one thread."""

    def __init__(self, address):
        self.address = address
        self._connection = http.client.HTTPConnection(urlsplit(address).netloc, timeout=120)

    def __call__(self, route, body=None, method=None, **headers):
        """The status and the JSON answer."""
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        if isinstance(body, dict):
            body, headers["Content-Type"] = json.dumps(body), "application/json"
        self._connection.request(
            method or ("GET" if body is None else "POST"), route, body, headers
        )
        response = self._connection.getresponse()
        return response.status, json.loads(response.read() or "null")


@contextmanager
def serving(*arguments):
    """Yields its address."""
    command = [sys.executable, "-m", "glyphparts", "serve", "--port", "0", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().split()[-1]
        finally:
            process.terminate()
