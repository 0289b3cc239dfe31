"""Times each option and route at two table sizes, and checks that the time grows at most about linearly."""

import subprocess
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import pandas as pd

import tables
from report import Report, measure_time
from service import Service, Setup

SMALL_ROWS, LARGE_ROWS, COLUMNS, HORIZON, SERIES_LENGTH = 3000, 30_000, 12, 14, 100
# Ten times the rows may take twice the linear time, for sorting, cache misses and noise.
MAX_GROWTH = 20
# A shorter call is repeated, and its minimum time counts.
MIN_TOTAL_SECONDS, MAX_RUNS = 0.5, 5

type Cases = Iterator[tuple[str, Callable[[], object]]]


def generate_orders(rows: int) -> Any:
    """Returns numeric inputs with an id, an entity, a time and a free text."""
    random = np.random.default_rng(0)
    words = random.zipf(1.3, (rows, 8)) % 5000
    return tables.generate_smooth(rows, COLUMNS).assign(
        id=[f"order-{row}" for row in range(rows)],
        customer=[f"c{customer}" for customer in random.integers(rows // 10, size=rows)],
        time=pd.date_range("2020-01-01", periods=rows, freq="min"),
        note=[" ".join(f"word{word}" for word in row) for row in words],
    )


def generate_series(length: int, count: int) -> Any:
    """Returns hourly series with a covariate. The last HORIZON rows of each have no target."""
    random = np.random.default_rng(0)
    step = np.tile(np.arange(length), count)
    price = random.standard_normal(len(step)).round(3)
    target = 50 + 10 * np.sin(step * np.pi / 12) - 3 * price + random.standard_normal(len(step))
    return pd.DataFrame(
        {
            "store": np.repeat([f"s{store}" for store in range(count)], length),
            "time": pd.Timestamp("2020-01-01") + pd.to_timedelta(step, unit="h"),
            "price": price,
            "target": np.where(step < length - HORIZON, target.round(3), np.nan),
        }
    )


def list_training_cases(server: Service, orders: Any) -> Cases:
    table, features = tables.encode_csv(orders), ",".join(orders.columns[:COLUMNS])
    train = partial(server.train, table, features=features)
    yield "/train", train
    yield "/train from", partial(train, **{"model": "continued", "from": "m"})
    train_linear = partial(train, model="linear", algorithm="adaline")
    yield "/train group, ADALINE", partial(train_linear, group="customer")
    yield "/train order_by, ADALINE", partial(train_linear, order_by="time")
    yield "/train loss=huber, ADALINE", partial(train_linear, loss="huber")
    yield "/train from, ADALINE", partial(train_linear, **{"from": "linear"})
    labeled = tables.encode_csv(tables.binarize_target(orders))
    yield "/train text", partial(server.train, labeled, model="text", features="x0,note", text="note", threshold="auto")
    yield "/predict text", partial(server.post, "/predict", labeled, model="text")
    yield "/evaluate with thresholds", partial(server.post, "/evaluate", labeled, model="text")
    yield "export", partial(server.send, "GET", "/models/m/export")
    yield "import", partial(server.post, "/models/copy/import", server.send("GET", "/models/m/export"))


def list_prediction_cases(server: Service, orders: Any) -> Cases:
    """Every second row of the table for on_error is invalid."""
    table = tables.encode_csv(orders)
    invalid = tables.encode_csv(orders.assign(x0=orders["x0"].astype(str).where(orders.index % 2 == 0, "1.2.3 x")))
    few_rows = tables.encode_csv(orders[: len(orders) // 30])
    for option, body in ("level=0.9", table), ("keep=*", table), ("on_error=null", invalid), ("explain=3", few_rows):
        for media_type in "application/json", "text/csv":
            yield (
                f"/predict {option}, {media_type}",
                partial(server.send, "POST", f"/predict?model=m&{option}", body, {"Accept": media_type}),
            )
    server.send("PATCH", "/models/m/settings", orjson.dumps({"log": {"id_column": "id"}}))
    yield "/predict with the log", partial(server.send, "POST", "/predict?model=m", table)
    yield "/feedback by id", partial(server.post, "/feedback", tables.encode_csv(orders[["id", "target"]]), model="m")
    unlogged = tables.encode_csv(orders.assign(id="new-" + orders["id"]))
    yield "/feedback with features", partial(server.post, "/feedback", unlogged, model="m")
    yield "/performance", partial(server.get, "/models/m/performance")
    yield "/feedback/dataset", partial(server.post, "/models/m/feedback/dataset", None)


def list_forecast_cases(server: Service, rows: int) -> Cases:
    for name, frame in (
        ("a covariate", generate_series(rows, 1)),
        ("many series", generate_series(SERIES_LENGTH, rows // SERIES_LENGTH)),
    ):
        table = tables.encode_csv(frame)
        options = {"model": "f", "time": "time", "series": "store", "features": "price", "horizon": HORIZON}
        yield f"/train a forecast of {name}", partial(server.train, table, **options)
        yield f"/forecast of {name}", partial(server.post, "/forecast", table, model="f")


def list_command_cases(setup: Setup, server: Service, orders: Any) -> Cases:
    with tempfile.NamedTemporaryFile(suffix=".csv") as file:
        Path(file.name).write_bytes(tables.encode_csv(orders.iloc[:, : COLUMNS + 1]))
        for command, *flags in ["train", "--target=target", "--algorithm=adaline"], ["predict"], ["evaluate"]:
            arguments = [str(setup.binaries / "server"), command, file.name, f"--server={server.url}", "--model=cli"]
            yield f"radialine {command}", partial(subprocess.run, arguments + flags, check=True, capture_output=True)


def measure_min_seconds(function: Callable[[], object]) -> float:
    seconds: list[float] = []
    while sum(seconds) < MIN_TOTAL_SECONDS and len(seconds) < MAX_RUNS:
        seconds.append(measure_time(function)[0])
    return min(seconds)


def measure_cases(setup: Setup, rows: int) -> dict[str, float]:
    """Runs the cases in order, because later ones use the models and the log of earlier ones."""
    orders = generate_orders(rows)
    with setup.start_server() as server:
        groups = [
            list_training_cases(server, orders),
            list_prediction_cases(server, orders),
            list_forecast_cases(server, rows),
            list_command_cases(setup, server, orders),
        ]
        return {name: measure_min_seconds(function) for cases in groups for name, function in cases}


def run_growth(setup: Setup, report: Report) -> None:
    small, large = measure_cases(setup, SMALL_ROWS), measure_cases(setup, LARGE_ROWS)
    for name, seconds in large.items():
        detail = f"{1000 * small[name]:.0f} ms for {SMALL_ROWS:,} rows, {1000 * seconds:.0f} ms for {LARGE_ROWS:,}"
        report.check_max(f"{name}, growth", seconds / small[name], MAX_GROWTH, detail)
