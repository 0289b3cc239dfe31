"""Default forecasts of the competition sets in DATA/competitions, and with the covariates in DATA/covariates."""

import os
import statistics
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor
from statsmodels.tsa.holtwinters import ExponentialSmoothing

from report import Report
from service import Service, Setup

MIN_COVERAGE, MAX_COVERAGE = 0.85, 0.95
MAX_MONTHLY_CPU_SECONDS = 30
SINGLE_SERIES_COUNT = 100
SMOOTHING_RATE = 0.1
COVARIATE_HORIZON = 14
TREE_LAG_COUNT = 14
MAX_TREE_RATIO = 1.05
MAX_COVARIATE_RATIO = 0.8


@dataclass(frozen=True)
class Competition:
    """A file with the columns series, step, value and split. The season is for MASE; the server does not receive it."""

    name: str
    season: int
    horizon: int
    max_mase: float | None


COMPETITIONS = (
    Competition("m3_yearly", 1, 6, 2.65),
    Competition("m3_quarterly", 4, 8, 1.07),
    Competition("m3_monthly", 12, 18, 0.825),
    Competition("m3_other", 1, 8, 1.80),
    Competition("m4_hourly", 24, 48, 0.827),
    Competition("carparts", 1, 12, None),
)


@dataclass(frozen=True)
class Series:
    history: Any
    actual: Any

    def compute_mase(self, predictions: Any, season: int) -> float:
        scale = np.abs(self.history[season:] - self.history[:-season]).mean()
        return float(np.abs(self.actual - predictions).mean() / scale)


def read_cpu_seconds(server: Service) -> float:
    fields = Path(f"/proc/{server.pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def train_and_forecast(server: Service, table: Any, future: Any = None, **options: Any) -> Any:
    """Trains a new model on the column value, forecasts its tuned horizon, and deletes it."""
    server.train(table.to_csv(index=False).encode(), model="forecast", target="value", **options)
    response = server.post(
        "/forecast", None if future is None else future.to_csv(index=False).encode(), model="forecast"
    )
    server.send("DELETE", "/models/forecast")
    return response


def check_coverage(report: Report, name: str, paths: list[Any], actuals: list[Any]) -> None:
    pairs = zip(paths, actuals, strict=True)
    coverage = float(np.mean([(path["lower"] <= actual) & (actual <= path["upper"]) for path, actual in pairs]))
    report.check_min(f"{name}, coverage", coverage, MIN_COVERAGE)
    report.check_max(f"{name}, coverage", coverage, MAX_COVERAGE)


def compute_rmse(series: list[Series], predictions: list[Any]) -> float:
    return float(np.sqrt(np.mean([(s.actual - p) ** 2 for s, p in zip(series, predictions, strict=True)])))


def smooth_exponentially(history: Any) -> float:
    return float(pd.Series(history).ewm(alpha=SMOOTHING_RATE, adjust=False).mean().iloc[-1])


def forecast_holt_winters(history: Any, competition: Competition) -> Any:
    """Fits damped Holt-Winters with and without the season, and forecasts with the lower AIC."""
    with warnings.catch_warnings(action="ignore"):
        fits = [
            ExponentialSmoothing(
                history, trend="add", damped_trend=True, seasonal="add" if season else None, seasonal_periods=season
            ).fit()
            for season in {None, competition.season if competition.season > 1 else None}
        ]
    return min(fits, key=lambda fit: fit.aic).forecast(competition.horizon)


def run_single_series(server: Service, report: Report, competition: Competition, series: list[Series]) -> None:
    """Trains a sample of the series in a job each, with dates, as a user with one series would."""
    sample = series[:: max(1, len(series) // SINGLE_SERIES_COUNT)]
    paths = []
    for s in sample:
        times = pd.date_range("1950-01-01", periods=len(s.history), freq=f"{12 // competition.season}MS")
        table = pd.DataFrame({"time": times, "value": s.history})
        paths.append(train_and_forecast(server, table, time="time", horizon=competition.horizon))
    mase = statistics.fmean(
        s.compute_mase(p["predictions"], competition.season) for s, p in zip(sample, paths, strict=True)
    )
    peer = statistics.fmean(
        s.compute_mase(forecast_holt_winters(s.history, competition), competition.season) for s in sample
    )
    name = f"{competition.name}, {len(sample)} single jobs"
    report.check_max(f"{name}, MASE ÷ Holt-Winters", mase / peer, 1, f"{mase:.3f} against {peer:.3f}")
    check_coverage(report, name, paths, [s.actual for s in sample])


def run_competition(server: Service, report: Report, competition: Competition, directory: Path) -> None:
    name = competition.name
    table = pd.read_csv(directory / f"{name}.csv.gz", dtype={"series": str})
    by_key = {
        key: Series(*(rows["value"][rows["split"] == split].to_numpy() for split in ("train", "test")))
        for key, rows in table.groupby("series", sort=False)
    }
    training = table[table["split"] == "train"].drop(columns="split")
    start = read_cpu_seconds(server)
    response = train_and_forecast(server, training, time="step", series="series", horizon=competition.horizon)
    cpu_seconds = read_cpu_seconds(server) - start
    series, paths = list(by_key.values()), [response["series"][key] for key in by_key]
    predictions = [path["predictions"] for path in paths]
    if competition.max_mase is None:
        rmse = compute_rmse(series, predictions)
        peer = compute_rmse(series, [smooth_exponentially(s.history) for s in series])
        report.check_max(f"{name}, RMSE ÷ exponential smoothing", rmse / peer, 1, f"{rmse:.4f} against {peer:.4f}")
    else:
        mase = statistics.fmean(s.compute_mase(p, competition.season) for s, p in zip(series, predictions, strict=True))
        report.check_max(f"{name}, MASE", mase, competition.max_mase, f"{cpu_seconds:.1f} CPU seconds")
    check_coverage(report, name, paths, [s.actual for s in series])
    if name == "m3_monthly":
        report.check_max(f"{name}, CPU seconds", cpu_seconds, MAX_MONTHLY_CPU_SECONDS)
    if name.startswith("m3_"):
        run_single_series(server, report, competition, series)


def forecast_with_tree(table: Any, covariates: list[str], origin: int) -> Any:
    """Fits one boosted tree model to lags relative to the recent level, the lead, the calendar and the covariates."""
    values, dates = table["value"].to_numpy(dtype=float), pd.to_datetime(table["time"]).dt
    known = np.column_stack([table[covariates], dates.dayofweek, dates.dayofyear])

    def build_rows(start: int, count: int) -> tuple[Any, float]:
        lags = values[start - TREE_LAG_COUNT : start]
        repeated = np.tile(lags / lags.mean(), (count, 1))
        return np.column_stack([repeated, np.arange(count), known[start : start + count]]), lags.mean()

    inputs, targets = [], []
    for start in range(TREE_LAG_COUNT, origin):
        rows, level = build_rows(start, min(COVARIATE_HORIZON, origin - start))
        inputs.append(rows)
        targets.append(values[start : start + len(rows)] / level)
    model = HistGradientBoostingRegressor(random_state=0).fit(np.vstack(inputs), np.concatenate(targets))
    rows, level = build_rows(origin, COVARIATE_HORIZON)
    return model.predict(rows) * level


def run_covariates(server: Service, report: Report, path: Path) -> None:
    """Retrains at an origin every 14 days of the test split. Every column but time, value and split is a covariate."""
    table = pd.read_csv(path)
    first_origin = int((table.pop("split") == "train").sum())
    covariates = [name for name in table.columns if name not in {"time", "value"}]
    paths, actuals, plain, tree = [], [], [], []
    for origin in range(first_origin, len(table) - COVARIATE_HORIZON + 1, COVARIATE_HORIZON):
        history, future = table[:origin], table[origin : origin + COVARIATE_HORIZON]
        options = {"time": "time", "horizon": COVARIATE_HORIZON}
        paths.append(
            train_and_forecast(server, history, future.assign(value=None), features=",".join(covariates), **options)
        )
        plain.append(train_and_forecast(server, history, **options)["predictions"])
        tree.append(forecast_with_tree(table, covariates, origin))
        actuals.append(future["value"].to_numpy())
    mae, plain_mae, tree_mae = (
        float(np.abs(np.array(predictions) - actuals).mean())
        for predictions in ([p["predictions"] for p in paths], plain, tree)
    )
    report.check_max(
        f"{path.stem}, MAE ÷ without covariates",
        mae / plain_mae,
        MAX_COVARIATE_RATIO,
        f"{mae:.0f} against {plain_mae:.0f}",
    )
    report.check_max(
        f"{path.stem}, MAE ÷ boosted tree", mae / tree_mae, MAX_TREE_RATIO, f"{mae:.0f} against {tree_mae:.0f}"
    )
    check_coverage(report, path.stem, paths, actuals)


def run_competitions(setup: Setup, report: Report) -> None:
    with setup.start_server() as server:
        for competition in COMPETITIONS:
            run_competition(server, report, competition, setup.require_data_directory() / "competitions")


def run_covariate_sets(setup: Setup, report: Report) -> None:
    with setup.start_server() as server:
        for path in sorted((setup.require_data_directory() / "covariates").glob("*.csv")):
            run_covariates(server, report, path)
