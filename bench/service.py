"""Starts the programs under test on loopback, and calls them."""

import http.client
import os
import socket
import subprocess
import tempfile
import time
import urllib.parse
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson


@dataclass(frozen=True)
class Service:
    """A running HTTP server."""

    port: int
    pid: int

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def send(self, method: str, path: str, body: bytes | None = None, headers: dict[str, str] | None = None) -> bytes:
        """Returns the response body. Raises RuntimeError for an error status."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=900)
        try:
            connection.request(method, path, body, headers or {})
            response = connection.getresponse()
            data = response.read()
        finally:
            connection.close()
        if response.status >= 300:
            raise RuntimeError(f"{method} {path}: {response.status} {data[:500]!r}")
        return data

    def get(self, path: str) -> Any:
        return orjson.loads(self.send("GET", path))

    def post(self, path: str, body: bytes | None, **options: Any) -> Any:
        """Sends a table. The params dictionary is flattened to params.NAME options."""
        options |= {f"params.{name}": value for name, value in options.pop("params", {}).items()}
        query = urllib.parse.urlencode({k: str(v).lower() if isinstance(v, bool) else v for k, v in options.items()})
        return orjson.loads(self.send("POST", f"{path}?{query}", body))

    def train(self, table: bytes | None, **options: Any) -> Any:
        """Trains the model m on the column target, unless the options say otherwise."""
        job = self.post("/train", table, **{"model": "m", "target": "target", "promote": True, "wait": "10m"} | options)
        if job["state"] != "succeeded":
            raise RuntimeError(f"the job is {job['state']}")
        return job

    def read_memory(self, field_name: str) -> int:
        """Returns a field of /proc/PID/status, such as VmRSS, in bytes."""
        status = Path(f"/proc/{self.pid}/status").read_text()
        return 1024 * int(status.split(f"{field_name}:")[1].split()[0])


@contextmanager
def run_service(command: Callable[[int], Sequence[str]], **environment: str) -> Iterator[Service]:
    """Runs the command made for a free port, waits until /healthz responds, and stops it on exit."""
    with socket.socket() as free_socket:
        free_socket.bind(("127.0.0.1", 0))
        port = free_socket.getsockname()[1]
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(command(port), env=os.environ | environment, stdout=log, stderr=log)
        try:
            service = Service(port, process.pid)
            while not is_healthy(service):
                if process.poll() is not None:
                    log.seek(0)
                    raise RuntimeError(f"{command(port)[0]} stopped: {log.read().decode()}")
                time.sleep(0.05)
            yield service
        finally:
            process.terminate()
            process.wait()


def is_healthy(service: Service) -> bool:
    try:
        service.send("GET", "/healthz")
    except OSError:
        return False
    return True


@dataclass(frozen=True)
class Setup:
    """The paths and the database URL of a run."""

    binaries: Path
    postgres: str
    data: Path | None
    catboost_python: Path

    def require_data_directory(self) -> Path:
        if self.data is None:
            raise SystemExit("This part needs the public data sets: give their directory as DATA.")
        return self.data

    @contextmanager
    def start_server(self, database: str = "postgres") -> Iterator[Service]:
        """Runs Radialine with its default flags, on "postgres" or "sqlite"."""
        with tempfile.TemporaryDirectory() as directory:
            url = self.postgres if database == "postgres" else f"{directory}/radialine.db"
            program = str(self.binaries / "server")
            with run_service(lambda port: [program, f"--addr=127.0.0.1:{port}", f"--database={url}"]) as service:
                try:
                    yield service
                finally:  # the next server may have the same database
                    for model in service.get("/models")["models"]:
                        service.send("DELETE", f"/models/{model['name']}")
