"""Default accuracy compared with a tuned SVM and boosting, and against published results."""

import math
import re
import statistics
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.datasets import make_circles, make_moons
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.impute import SimpleImputer
from sklearn.metrics import log_loss
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC, SVR

import tables
from report import Report, measure_time
from service import Service, Setup

SPLITS = ["split0", "split1", "split2"]
# Added to both losses of a ratio, so that a few errors on a table with a near-zero loss do not dominate the mean.
LOSS_FLOOR = 0.005


@dataclass(frozen=True)
class Result:
    """One learner on one split. The loss is the error rate, or the RMSE over the target's deviation."""

    loss: float
    log_loss: float
    seconds: float


def is_regression(frame: Any) -> bool:
    return bool(pd.api.types.is_numeric_dtype(frame["target"]))


def compute_loss(test: Any, predictions: Any) -> float:
    actual = test["target"].to_numpy()
    if is_regression(test):
        return float(np.sqrt(np.mean((actual - np.asarray(predictions)) ** 2)) / actual.std())
    return float(np.mean(actual != np.asarray(predictions)))


def evaluate_radialine(server: Service, train: Any, test: Any, **options: Any) -> Result:
    table = tables.encode_csv(train)
    seconds, _ = measure_time(lambda: server.train(table, **options))
    response = server.post("/predict", tables.encode_csv(test), model="m")
    server.send("DELETE", "/models/m")
    test_log_loss = (
        math.nan
        if is_regression(test)
        else log_loss(test["target"], response["probabilities"], labels=response["classes"])
    )
    return Result(compute_loss(test, response["predictions"]), test_log_loss, seconds)


def evaluate_peers(train: Any, test: Any) -> tuple[Result, Result]:
    """Returns the results of the grid-searched SVM and of boosting. Calibrating the SVM is not timed."""
    encoder = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), make_column_selector(dtype_include="number")),
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), make_column_selector(dtype_exclude="number")),
    )
    x, test_inputs, y = (
        encoder.fit_transform(train.drop(columns="target")),
        encoder.transform(test),
        train["target"].to_numpy(),
    )
    grid = {"C": [1, 10, 100], "gamma": [g / x.shape[1] for g in (0.1, 0.4, 1, 3)]}
    if is_regression(train):
        seconds, svm = measure_time(lambda: GridSearchCV(SVR(), grid, cv=3, n_jobs=-1).fit(x, (y - y.mean()) / y.std()))
        predictions, test_log_loss, boosting = (
            svm.predict(test_inputs) * y.std() + y.mean(),
            math.nan,
            HistGradientBoostingRegressor(random_state=0),
        )
    else:
        seconds, svm = measure_time(lambda: GridSearchCV(SVC(), grid, cv=3, n_jobs=-1).fit(x, y))
        calibrated = CalibratedClassifierCV(clone(svm.best_estimator_), cv=3, ensemble=False, n_jobs=-1).fit(x, y)
        test_log_loss = log_loss(test["target"], calibrated.predict_proba(test_inputs), labels=calibrated.classes_)
        predictions, boosting = svm.predict(test_inputs), HistGradientBoostingClassifier(random_state=0)
    boosting_seconds, boosted = measure_time(lambda: boosting.fit(x, y))
    return Result(compute_loss(test, predictions), test_log_loss, seconds), Result(
        compute_loss(test, boosted.predict(test_inputs)), math.nan, boosting_seconds
    )


def evaluate_splits(server: Service, frame: Any) -> list[Result]:
    """Returns mean losses and total seconds: Radialine's, the SVM's and boosting's."""
    runs = []
    frame = frame.dropna(how="all", subset=frame.columns.drop(["target", *SPLITS]))  # /predict rejects an empty row
    for split in SPLITS:
        train, test = (frame[frame[split] == part].drop(columns=SPLITS) for part in ("train", "test"))
        runs.append((evaluate_radialine(server, train, test), *evaluate_peers(train, test)))
    return [
        Result(
            statistics.fmean(r.loss for r in results),
            statistics.fmean(r.log_loss for r in results),
            sum(r.seconds for r in results),
        )
        for results in zip(*runs, strict=True)
    ]


def run_benchmark_tables(setup: Setup, report: Report) -> None:
    results = []
    with setup.start_server() as server, warnings.catch_warnings(action="ignore"):
        for path in sorted((setup.require_data_directory() / "benchmark").glob("*.csv")):
            result, svm, boosting = evaluate_splits(server, pd.read_csv(path))
            results.append((result, svm, boosting))
            report.print_row(
                path.stem,
                f"{result.loss:.4f} in {result.seconds:.1f} s; "
                f"SVM {svm.loss:.4f} in {svm.seconds:.1f} s; boosting {boosting.loss:.4f}",
            )
    for name, peer, target in ("the tuned SVM's", 1, 0.97), ("boosting's", 2, 0.92):
        report.check_max(
            f"Loss over {name}",
            statistics.geometric_mean((r[0].loss + LOSS_FLOOR) / (r[peer].loss + LOSS_FLOOR) for r in results),
            target,
        )
    log_loss_ratios = [result.log_loss / svm.log_loss for result, svm, _ in results if not math.isnan(result.log_loss)]
    report.check_max("Log loss over the calibrated SVM's", statistics.geometric_mean(log_loss_ratios), 1)
    report.check_speedup(
        "Default RBF on all of them", sum(r[0].seconds for r in results), sum(r[1].seconds for r in results), 3
    )


def run_published_results(setup: Setup, report: Report) -> None:
    satellite = pd.read_csv(setup.require_data_directory() / "benchmark/satellite.csv").drop(columns=SPLITS)
    mackey_glass = pd.read_csv(setup.require_data_directory() / "published/mackey-glass.csv").rename(
        columns={"x_t_plus_6": "target"}
    )
    deviation = mackey_glass["target"][500:].std(ddof=0)
    with setup.start_server() as server:
        report.check_max(
            "Satellite, StatLog's split, error",
            evaluate_radialine(server, satellite[:4435], satellite[4435:]).loss,
            0.094,
        )
        for algorithm, target in ("rbf", 0.001), ("adaline", 0.0945):
            rmse = (
                deviation * evaluate_radialine(server, mackey_glass[:500], mackey_glass[500:], algorithm=algorithm).loss
            )
            report.check_max(f"Mackey-Glass, {algorithm}, RMSE", rmse, target)
        for name, digits in ("Norris", 9), ("Longley", 9), ("Wampler1", 8), ("Filip", 6):
            report.check_min(
                f"NIST {name}, correct digits",
                count_certified_digits(server, setup.require_data_directory() / f"published/nist/{name}.dat"),
                digits,
            )


def count_certified_digits(server: Service, path: Path) -> float:
    text = path.read_text()
    certified = np.array([float(value) for value in re.findall(r"^\s+B\d+\s+(\S+)", text, re.MULTILINE)])
    data = np.loadtxt(text.splitlines()[60:])
    x = data[:, 1:] if data.shape[1] == len(certified) else data[:, 1:] ** np.arange(1, len(certified))
    frame = pd.DataFrame(x).add_prefix("x")
    options = {
        "algorithm": "adaline",
        "task": "regression",
        "features": ",".join(frame),
        "params": {"rule": "least_squares"},
    }
    server.train(tables.encode_csv(frame.assign(target=data[:, 0])), **options)
    weights = server.get("/models/m/weights")
    error = np.abs(np.concatenate([weights["intercept"], weights["coefficients"][0]]) / certified - 1).max()
    return -math.log10(max(error, 1e-15))


def run_scaling(setup: Setup, report: Report) -> None:
    """Trains the default network on 10,000 to 1,000,000 rows, whose target has steps and interactions."""

    def generate_table(rows: int, seed: int) -> Any:
        frame = tables.generate_smooth(rows, 12, seed)
        steps = (frame["x2"] > 0.5) * np.sign(frame["x3"]) + np.sin(3 * frame["x4"] * frame["x5"])
        return frame.assign(target=(frame["target"] + steps).round(6))

    test, previous = generate_table(20_000, 1), None
    with setup.start_server() as server:
        for rows in 10_000, 100_000, 1_000_000:
            result = evaluate_radialine(server, generate_table(rows, 0), test)
            summary = f"loss {result.loss:.4f}, {result.seconds:.1f} s, peak {server.read_memory('VmHWM') / 1e6:.0f} MB"
            report.print_row(f"{rows:,} rows", summary)
            if previous:
                report.check_max("  time over that of a tenth of the rows", result.seconds / previous.seconds, 11)
                report.check_max("  loss over that of a tenth of the rows", result.loss / previous.loss, 0.99)
            previous = result


def run_synthetic_tables(setup: Setup, report: Report) -> None:
    def build_frame(x: Any, labels: Any) -> Any:
        return pd.DataFrame(x).add_prefix("x").assign(target=np.where(labels, "yes", "no"))

    xor = build_frame([[1, 1], [1, -1], [-1, 1], [-1, -1]], [0, 1, 1, 0])
    curves = {
        "two moons": build_frame(*make_moons(3000, noise=0.15, random_state=0)),
        "rings": build_frame(*make_circles(3000, noise=0.1, factor=0.5, random_state=0)),
    }
    with setup.start_server() as server:
        for rule in "mr1", "mr2":
            options: dict[str, Any] = {"algorithm": "madaline", "params": {"rule": rule}}
            solved = sum(evaluate_radialine(server, xor, xor, seed=seed, **options).loss == 0 for seed in range(100))
            report.check_min(f"MADALINE {rule}, seeds of 100 that solve XOR", solved, 100)
            for name, frame in curves.items():
                report.check_max(
                    f"MADALINE {rule}, {name}, error",
                    evaluate_radialine(server, frame[:1000], frame[1000:], **options).loss,
                    0.05,
                )
        for algorithm in "rbf", "auto":
            noise = (
                tables.generate_smooth(300, 20, seed).assign(
                    target=np.random.default_rng(99 + seed).choice(["a", "b"], 300)
                )
                for seed in range(20)
            )
            scores = [
                server.train(tables.encode_csv(frame), model="noise", algorithm=algorithm)["metrics"]["validation"][
                    "accuracy"
                ]
                for frame in noise
            ]
            report.check_max(f"Random labels, {algorithm}, validation accuracy", statistics.fmean(scores), 0.54)
