"""The time of every algorithm, rule, basis and input form, small and large, on both databases."""

import gzip
import io
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import orjson
import pandas as pd

import tables
from report import Report, measure_median_seconds
from service import Service, Setup

SMALL, LARGE, COLUMNS = 150, 20_000, 16


def write_to_bytes(write: Callable[[io.BytesIO], object]) -> bytes:
    out = io.BytesIO()
    write(out)
    return out.getvalue()


def encode_formats(frame: Any) -> dict[str, bytes]:
    return {
        "CSV": tables.encode_csv(frame),
        "gzipped CSV": gzip.compress(tables.encode_csv(frame)),
        "objects": orjson.dumps({"instances": frame.to_dict("records")}),
        "arrays": orjson.dumps({"columns": list(frame), "instances": frame.to_numpy().tolist()}),
        "JSON Lines": frame.to_json(orient="records", lines=True).encode(),
        "xlsx": write_to_bytes(lambda out: frame.to_excel(out, index=False)),
        "Parquet": write_to_bytes(frame.to_parquet),
    }


def time_both_sizes(report: Report, name: str, function: Callable[[int], object]) -> None:
    small, large = (
        measure_median_seconds(partial(function, SMALL), 5),
        measure_median_seconds(partial(function, LARGE), 1),
    )
    report.print_row(name, f"{1000 * small:7.1f} ms for {SMALL} rows {1000 * large:8.0f} ms for {LARGE:,}")


def list_learner_options(server: Service) -> list[dict[str, Any]]:
    """Returns the options for each algorithm with each of its rules or bases."""
    option_sets: list[dict[str, Any]] = [
        {"algorithm": "auto"},
        {"algorithm": "rbf", "params": {"ridge": 0, "centers": 100}},
    ]
    for algorithm in server.get("/algorithms")["algorithms"]:
        for setting in algorithm["settings"]:
            if setting["name"] in ("rule", "basis"):
                option_sets += [
                    {"algorithm": algorithm["name"], "params": {setting["name"]: choice}}
                    for choice in setting["choices"]
                ]
    return option_sets


def run_algorithms(setup: Setup, report: Report) -> None:
    table = {
        rows: tables.encode_csv(tables.binarize_target(tables.generate_smooth(rows, COLUMNS)))
        for rows in (SMALL, LARGE)
    }
    steps = np.arange(LARGE)
    values = 50 + steps / 100 + 10 * np.sin(steps * np.pi / 12) + np.random.default_rng(0).standard_normal(LARGE)
    series = pd.DataFrame({"time": pd.date_range("2020-01-01", periods=LARGE, freq="h"), "target": values.round(3)})
    history = {rows: tables.encode_csv(series[:rows]) for rows in (SMALL, LARGE)}
    with setup.start_server() as server:

        def train(source: dict[int, bytes], options: dict[str, Any], rows: int) -> None:
            server.train(source[rows], **options)

        for options in list_learner_options(server):
            name = " ".join([options["algorithm"], *(f"{k}={v}" for k, v in options.get("params", {}).items())])
            time_both_sizes(report, f"/train {name}", partial(train, table, options))
        for algorithm in "rbf", "adaline", "auto":
            options = {"model": "f", "time": "time", "horizon": 24, "algorithm": algorithm}
            time_both_sizes(report, f"/train a forecast, {algorithm}", partial(train, history, options))
        time_both_sizes(
            report, "/forecast from a history", lambda rows: server.post("/forecast", history[rows], model="f")
        )


def run_inputs(setup: Setup, report: Report) -> None:
    bodies = {rows: encode_formats(tables.generate_smooth(rows, COLUMNS)) for rows in (SMALL, LARGE)}
    routes: dict[str, dict[str, Any]] = {"/datasets": {}, "/predict": {"model": "m"}, "/evaluate": {"model": "m"}}

    def send(server: Service, route: str, form: str, rows: int) -> None:
        server.post(route, bodies[rows][form], **routes[route])

    for database in "postgres", "sqlite":
        with setup.start_server(database) as server:
            small = tables.encode_csv(tables.binarize_target(tables.generate_smooth(SMALL, 4)))
            seconds = measure_median_seconds(partial(server.train, small, model="small"), 15)
            report.check_max(f"A small /train?wait on {database}, ms", 1000 * seconds, 50)
            server.train(bodies[LARGE]["CSV"], params={"centers": 256, "spread": 4, "ridge": 0.01})
            for route in routes if database == "postgres" else ["/datasets"]:  # the others read no database
                for form in bodies[SMALL]:
                    time_both_sizes(report, f"{route} {form}, {database}", partial(send, server, route, form))
