"""Compares default forecasts with statsmodels' damped Holt-Winters, from several origins.

    python bench/forecast.py http://127.0.0.1:8080 DATA

At each origin both sides learn from the values before it and forecast the same horizon. The server
receives the columns and the horizon. The peer is fitted with and without the calendar's season, and
keeps the fit with the lower AIC. The exit status is 1 if a target is missed.
"""

import argparse
import csv
import json
import statistics
import sys
import urllib.request
import uuid
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from statsmodels.tsa.holtwinters import ExponentialSmoothing

MEAN_RATIO_TARGET = 0.90
WORST_RATIO_TARGET = 1.5
COVERAGE_TARGET = (0.80, 0.97)


@dataclass(frozen=True)
class Case:
    """A series in a CSV file. Columns are selected by index, as one file's header is too short."""

    name: str
    file: str
    time_column: int | None
    value_column: int
    season: int | None
    horizon: int


CASES = (
    Case("sunspots", "examples/sunspots.csv", 0, 1, None, 11),
    Case("US GDP", "series/us-quarterly.csv", 0, 1, 4, 8),
    Case("US investment", "series/us-quarterly.csv", 0, 2, 4, 8),
    Case("US interest rate", "series/us-quarterly.csv", 0, 3, 4, 8),
    Case("New York temperature", "messy/KNYC.csv", 0, 1, 7, 14),
    Case("Mauna Loa CO2", "messy/co2-mm-mlo.csv", 0, 2, 12, 12),
    Case("Mackey-Glass", "published/mackey-glass.csv", None, 3, None, 20),
)


@dataclass(frozen=True)
class Score:
    """One series' results, over all its origins and steps."""

    error: float
    peer_error: float
    coverage: float
    fit_seconds: float

    @property
    def ratio(self) -> float:
        return self.error / self.peer_error


def read_rows(case: Case, data: Path) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = []
    with (data / case.file).open(newline="") as file:
        for cells in list(csv.reader(file))[1:]:
            row: dict[str, Any] = {"value": float(cells[case.value_column])}
            if case.time_column is not None:
                time = cells[case.time_column]
                row["time"] = int(time) if time.isdigit() else time
            rows.append(row)
    return rows


def select_origins(length: int, horizon: int, count: int) -> list[int]:
    """Returns origins spread evenly over the last third of a series."""
    first, last = 2 * length // 3, length - horizon
    return [last - (last - first) * i // max(count - 1, 1) for i in range(count)]


def call(url: str, method: str, body: dict[str, Any] | None = None) -> Any:
    """Sends a request. An error response raises HTTPError."""
    data = None if body is None else json.dumps(body).encode()
    with urllib.request.urlopen(urllib.request.Request(url, data, method=method)) as response:
        return json.loads(response.read() or "null")


def forecast_with_server(url: str, history: list[dict[str, Any]], horizon: int) -> tuple[Any, float]:
    """Trains a new model, and returns its forecast and the seconds that the fit took."""
    model = f"bench-forecast-{uuid.uuid4().hex}"
    options = {"model": model, "horizon": horizon}
    time = {"time": "time"} if "time" in history[0] else {}
    job = call(f"{url}/train?wait=10m", "POST", {**options, **time, "target": "value", "instances": history})
    forecast = call(f"{url}/forecast", "POST", options)
    call(f"{url}/models/{model}", "DELETE")
    return forecast, job["timings"]["fit_seconds"]


def forecast_with_peer(history: list[float], case: Case) -> list[float]:
    with warnings.catch_warnings(action="ignore"):
        run_fits = [
            ExponentialSmoothing(
                history, trend="add", damped_trend=True, seasonal="add" if season else None, seasonal_periods=season
            ).fit()
            for season in dict.fromkeys((None, case.season))
        ]
    return [float(value) for value in min(run_fits, key=lambda fit: fit.aic).forecast(case.horizon)]


def score_case(url: str, case: Case, data: Path, origins: int) -> Score:
    rows = read_rows(case, data)
    values = [row["value"] for row in rows]
    errors, peer_errors, covered, seconds = [], [], [], []
    for origin in select_origins(len(rows), case.horizon, origins):
        forecast, fit_seconds = forecast_with_server(url, rows[:origin], case.horizon)
        peer = forecast_with_peer(values[:origin], case)
        seconds.append(fit_seconds)
        for step, actual in enumerate(values[origin : origin + case.horizon]):
            errors.append(abs(forecast["predictions"][step] - actual))
            peer_errors.append(abs(peer[step] - actual))
            covered.append(forecast["lower"][step] <= actual <= forecast["upper"][step])
    mean = statistics.fmean
    return Score(mean(errors), mean(peer_errors), mean(covered), statistics.median(seconds))


def print_summary(scores: list[Score]) -> bool:
    """Prints each metric with its target, and returns whether all are met."""
    mean_ratio = statistics.geometric_mean(s.ratio for s in scores)
    worst_ratio = max(s.ratio for s in scores)
    coverage = statistics.fmean(s.coverage for s in scores)
    low, high = COVERAGE_TARGET
    lines = [
        (f"MAE ratio, geometric mean {mean_ratio:.3f} (target {MEAN_RATIO_TARGET})", mean_ratio <= MEAN_RATIO_TARGET),
        (f"MAE ratio, worst {worst_ratio:.3f} (target {WORST_RATIO_TARGET})", worst_ratio <= WORST_RATIO_TARGET),
        (f"Coverage of 90% intervals {coverage:.1%} (target {low:.0%} to {high:.0%})", low <= coverage <= high),
    ]
    for text, met in lines:
        print(text if met else f"{text}: MISSED")
    return all(met for _, met in lines)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("url", help="the server, such as http://127.0.0.1:8080")
    parser.add_argument("data", type=Path, help="the directory that holds examples/, series/, messy/ and published/")
    parser.add_argument("--origins", type=int, default=8, help="origins for each series (default: 8)")
    arguments = parser.parse_args()

    print(f"{'series':<22}{'horizon':>8}{'MAE':>11}{'peer MAE':>11}{'ratio':>8}{'coverage':>10}{'fit, s':>8}")
    scores = []
    for case in CASES:
        s = score_case(arguments.url.rstrip("/"), case, arguments.data, arguments.origins)
        print(
            f"{case.name:<22}{case.horizon:>8}{s.error:>11.4g}{s.peer_error:>11.4g}"
            f"{s.ratio:>8.3f}{s.coverage:>10.1%}{s.fit_seconds:>8.3f}",
            flush=True,
        )
        scores.append(s)
    return 0 if print_summary(scores) else 1


if __name__ == "__main__":
    sys.exit(main())
