"""The rate and latency of /predict under wrk, compared with FastAPI and an empty Go handler."""

import math
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import orjson

import tables
from report import Report
from service import Service, Setup, run_service

BENCH_DIRECTORY = Path(__file__).parent
SECONDS, ROUNDS = 2, 3


def run_wrk(service: Service, body: bytes, connections: int, seconds: int = SECONDS) -> Any:
    with tempfile.NamedTemporaryFile() as file:
        file.write(body)
        file.flush()
        script = str(BENCH_DIRECTORY / "post.lua")
        command = ["wrk", "-t1", f"-c{connections}", f"-d{seconds}s", "--timeout=30s", "-s", script]
        output = subprocess.check_output([*command, f"{service.url}/predict", "--", file.name])
    result = orjson.loads(output.splitlines()[-1])
    if result["errors"]:
        raise RuntimeError(f"{result['errors']} requests failed")
    return result


def measure_rates(services: list[Service], body: bytes, connections: int) -> list[float]:
    """Loads the services alternately for ROUNDS rounds, and returns each one's median rate."""
    rounds = [[run_wrk(service, body, connections)["rate"] for service in services] for _ in range(ROUNDS)]
    return [statistics.median(column) for column in zip(*rounds, strict=True)]


def build_request(columns: int, rows: int, form: str = "objects") -> bytes:
    frame = tables.generate_smooth(rows, columns, seed=1).drop(columns="target")
    return orjson.dumps(
        {"model": "m", "instances": frame.to_dict("records") if form == "objects" else frame.to_numpy().tolist()}
    )


@contextmanager
def start_peer(server: Service, columns: int, centers: int) -> Iterator[Service]:
    """Trains a network on the server, and serves the same one from Python, a worker for each core."""
    params = {"centers": centers, "center_method": "random", "spread": math.sqrt(columns), "ridge": 0.01}
    server.train(tables.encode_csv(tables.generate_smooth(centers + 1000, columns)), validation=0, params=params)
    command = [sys.executable, "-m", "uvicorn", "peer_app:app", f"--app-dir={BENCH_DIRECTORY}"]
    command += [f"--workers={os.cpu_count()}", "--loop=uvloop", "--http=httptools", "--no-access-log"]
    with tempfile.NamedTemporaryFile() as weights:
        weights.write(server.send("GET", "/models/m/weights"))
        weights.flush()
        with run_service(
            lambda port: [*command, f"--port={port}"], PEER_WEIGHTS=weights.name, OPENBLAS_NUM_THREADS="1"
        ) as peer:
            predictions, peer_predictions = (
                service.post("/predict", build_request(columns, 9))["predictions"] for service in (server, peer)
            )
            np.testing.assert_allclose(predictions, peer_predictions, atol=1e-6)
            yield peer


def check_rate_ratio(report: Report, name: str, rate: float, peer_rate: float, target: float) -> None:
    report.check_min(name, rate / peer_rate, target, f"{rate:,.0f}/s against {peer_rate:,.0f}/s")


def run_predictions(setup: Setup, report: Report) -> None:
    empty_handler = run_service(lambda port: [str(setup.binaries / "empty"), f"127.0.0.1:{port}"])
    with setup.start_server() as server, empty_handler as empty, start_peer(server, 16, 256) as peer:
        rate, peer_rate, empty_rate = measure_rates([server, peer, empty], build_request(16, 1), 32)
        check_rate_ratio(report, "One row, × FastAPI", rate, peer_rate, 3)
        check_rate_ratio(report, "One row, × an empty chi handler", rate, empty_rate, 0.75)
        for form in "objects", "arrays":
            rate, peer_rate = measure_rates([server, peer], build_request(16, 1000, form), 8)
            check_rate_ratio(report, f"1,000 rows as {form}, × FastAPI", rate, peer_rate, 4)
        check_latency(server, report)


def check_latency(server: Service, report: Report) -> None:
    idle = run_wrk(server, build_request(16, 1), 4)["p99_ms"]
    dataset = server.post("/datasets", tables.encode_csv(tables.generate_smooth(200_000, 32)))["id"]
    options = {
        "model": "heavy",
        "target": "target",
        "dataset": dataset,
        "params": {"centers": 4000, "spread": 6, "ridge": 0.01},
    }
    jobs = [server.post("/train", None, **options)["id"] for _ in range(os.cpu_count() or 1)]
    busy = run_wrk(server, build_request(16, 1), 4, seconds=5)["p99_ms"]
    if server.get(f"/jobs/{jobs[0]}")["state"] != "running":
        raise RuntimeError("the training job ended before the load test finished")
    for job in jobs:
        server.send("POST", f"/jobs/{job}/cancel")
    report.check_max("p99 in ms while training", busy, max(5, 3 * idle), f"{idle:.2f} ms when idle")


def run_shapes(setup: Setup, report: Report) -> None:
    with setup.start_server() as server:
        for columns, centers in (2, 10), (101, 1000), (2000, 256), (17, 5000):
            with start_peer(server, columns, centers) as peer:
                for rows in 1, 100:
                    rate, peer_rate = measure_rates([server, peer], build_request(columns, rows), 16)
                    name = f"{columns:,} inputs, {centers:,} centers, batch of {rows}, × FastAPI"
                    check_rate_ratio(report, name, rate, peer_rate, 2.5)
