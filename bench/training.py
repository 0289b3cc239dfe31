"""Training speed and memory, compared with scikit-learn and pandas on all cores."""

import io
import math
import re
import statistics
import subprocess
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.cluster import MiniBatchKMeans
from sklearn.linear_model import Ridge, SGDRegressor
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import StandardScaler

import tables
from report import Report, measure_median_seconds, measure_time
from service import Service, Setup

ROWS, COLUMNS, EPOCHS, RIDGE = 200_000, 32, 20, 0.01
# The target for every shape other than ROWS × COLUMNS.
SHAPE_TARGET = 2

type Predictor = Callable[[Any], Any]


@dataclass(frozen=True)
class Comparison:
    """One fit, as the server's options and as the peer's code."""

    name: str
    options: dict[str, Any]
    peer: Callable[[Any, Any], Predictor]
    target: float


def define_adaline_comparison() -> Comparison:
    def peer(x: Any, y: Any) -> Predictor:
        scaler = StandardScaler()
        model = SGDRegressor(penalty=None, max_iter=EPOCHS, tol=None, random_state=0).fit(scaler.fit_transform(x), y)
        return lambda test_inputs: model.predict(scaler.transform(test_inputs))

    return Comparison("ADALINE", {"algorithm": "adaline", "params": {"max_epochs": EPOCHS, "tolerance": 0}}, peer, 4)


def define_rbf_comparison(columns: int, centers: int) -> Comparison:
    spread = math.sqrt(columns)

    def peer(x: Any, y: Any) -> Predictor:
        scaler = StandardScaler()
        z = scaler.fit_transform(x)
        center_matrix = MiniBatchKMeans(centers, n_init=1, random_state=0).fit(z).cluster_centers_
        gamma = 0.5 / spread**2
        model = Ridge(RIDGE, solver="cholesky", copy_X=False).fit(rbf_kernel(z, center_matrix, gamma=gamma), y)
        return lambda test_inputs: model.predict(rbf_kernel(scaler.transform(test_inputs), center_matrix, gamma=gamma))

    return Comparison(f"RBF of {centers}", {"params": {"centers": centers, "spread": spread, "ridge": RIDGE}}, peer, 3)


def compare_fit(server: Service, report: Report, comparison: Comparison, shape: tuple[int, int], runs: int) -> float:
    """Compares the fit's time and test loss, and returns the peer's seconds.

    The server also validates and measures importance, as it does by default; the peer only fits.
    """
    frame, test_inputs = tables.generate_smooth(*shape), tables.generate_smooth(5000, shape[1], seed=1)
    x, y = np.ascontiguousarray(frame.drop(columns="target")), frame["target"].to_numpy()
    dataset = server.post("/datasets", tables.encode_csv(frame))["id"]
    seconds, peer_seconds = [], []
    for _ in range(runs):
        seconds.append(server.train(None, dataset=dataset, **comparison.options)["timings"]["fit_seconds"])
        elapsed, predict = measure_time(lambda: comparison.peer(x, y))
        peer_seconds.append(elapsed)
    server.send("DELETE", f"/datasets/{dataset}")
    name = f"{comparison.name}, {shape[0]:,} × {shape[1]:,}"
    report.check_speedup(name, statistics.median(seconds), statistics.median(peer_seconds), comparison.target)
    predictions = server.post("/predict", tables.encode_csv(test_inputs), model="m")["predictions"]
    peer_predictions = predict(test_inputs.drop(columns="target").to_numpy())
    loss, peer_loss = (
        float(np.linalg.norm(test_inputs["target"] - np.asarray(a))) for a in (predictions, peer_predictions)
    )
    report.check_max("  its test RMSE over the peer's", loss / peer_loss, 1.02)
    return statistics.median(peer_seconds)


def run_fits(setup: Setup, report: Report) -> None:
    table = tables.encode_csv(tables.generate_smooth(ROWS, COLUMNS))
    read_seconds = measure_median_seconds(lambda: pd.read_csv(io.BytesIO(table)), 3)
    with setup.start_server() as server, setup.start_server("sqlite") as embedded:
        parse_seconds = measure_median_seconds(
            lambda: server.post("/train", table, model="m", target="target", dry_run=True), 3
        )
        report.check_speedup(f"Upload and parse {len(table) / 1e6:.0f} MB of CSV", parse_seconds, read_seconds, 3)
        for comparison, target in (define_adaline_comparison(), 1.5), (define_rbf_comparison(COLUMNS, 256), 2):
            fit_seconds = compare_fit(server, report, comparison, (ROWS, COLUMNS), 5)
            for name, service in ("Postgres", server), ("SQLite", embedded):
                total_seconds = statistics.median(
                    measure_time(partial(service.train, table, **comparison.options))[0] for _ in range(3)
                )
                report.check_speedup(
                    f"  from upload to a model on {name}", total_seconds, read_seconds + fit_seconds, target
                )
    output = subprocess.check_output(
        ["go", "test", "-run=^$", "-bench=RuleIEpoch", "./internal/models/madaline"], text=True
    )
    output += subprocess.check_output(["go", "test", "-run=^$", "-bench=Gram", "./internal/kernel"], text=True)
    for name, ratio in re.findall(r"^Benchmark(\S+)-\d+\s.*?([\d.]+) (?:×|x-?|times)", output, re.MULTILINE):
        report.check_min(f"{name}, × plain Go", float(ratio), 10 if name.startswith("Gram") else 3)


def run_shapes(setup: Setup, report: Report) -> None:
    with setup.start_server() as server:
        for shape in (500_000, 2), (200_000, 7), (50_000, 101), (5000, 2000):
            compare_fit(server, report, replace(define_adaline_comparison(), target=SHAPE_TARGET), shape, 3)
        for rows, columns, centers in (
            (500_000, 2, 10),
            (100_000, 7, 101),
            (30_000, 101, 1000),
            (5000, 2000, 256),
            (20_000, 17, 5000),
        ):
            comparison = replace(define_rbf_comparison(columns, centers), target=SHAPE_TARGET)
            compare_fit(server, report, comparison, (rows, columns), 1 if centers > 1000 else 3)


def run_memory(setup: Setup, report: Report) -> None:
    header, rows = tables.encode_csv(tables.generate_smooth(ROWS, COLUMNS)).split(b"\n", 1)
    large = b"\n".join(
        [
            header,
            rows
            + b"".join(
                tables.encode_csv(tables.generate_smooth(ROWS, COLUMNS, s)).split(b"\n", 1)[1] for s in range(1, 10)
            ),
        ]
    )
    with setup.start_server() as server:
        report.check_max("Idle server, MB", server.read_memory("VmRSS") / 1e6, 50)
        before = server.read_memory("VmHWM")
        server.post("/train", header + b"\n" + rows, model="m", target="target", dry_run=True)
        report.check_max("Parsing a CSV, memory over its size", (server.read_memory("VmHWM") - before) / len(rows), 3)
    for comparison in define_adaline_comparison(), define_rbf_comparison(COLUMNS, 256):
        with setup.start_server() as server:
            seconds = [
                measure_time(partial(server.train, table, **comparison.options))[0]
                for table in (header + b"\n" + rows, large)
            ]
            name = f"{comparison.name}, {10 * ROWS:,} × {COLUMNS}"
            report.check_max(f"{name}, memory over its matrix", server.read_memory("VmHWM") / (80 * ROWS * COLUMNS), 3)
            report.check_max(f"  time over that of {ROWS:,}", seconds[1] / seconds[0], 12, f"{seconds[1]:.1f} s")
