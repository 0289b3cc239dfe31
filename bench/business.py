"""Default loss, training time and bulk prediction rate on business tables, compared with default CatBoost.

Each CSV file in DATA/business has a column target, and a column split whose values are train and test.
"""

import gzip
import io
import math
import statistics
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import orjson
import pandas as pd
from sklearn.metrics import log_loss

from report import Report, measure_median_seconds, measure_time
from service import Service, Setup

BULK_ROW_COUNT = 60_000
PREDICTION_RUNS = 3
# A string column is free text if its values have at least this many words on average.
MIN_TEXT_WORD_COUNT = 5


@dataclass(frozen=True)
class Case:
    """One table as the CSV bodies that both learners read. classes is None for a regression."""

    train: bytes
    test: bytes
    bulk: bytes
    actual: Any
    classes: list[str] | None
    categorical: list[str]
    has_text: bool


@dataclass(frozen=True)
class Result:
    """One learner on one table. The loss is the log loss, or the RMSE over the target's standard deviation."""

    loss: float
    train_seconds: float
    predict_seconds: float


def load_case(path: Path) -> Case:
    content = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    typed = pd.read_csv(io.BytesIO(content))
    cells = pd.read_csv(io.BytesIO(content), dtype=str, keep_default_na=False)  # Preserves the file's spelling.
    train, test = (cells[cells["split"] == split].drop(columns="split") for split in ("train", "test"))
    inputs = test.drop(columns="target")
    categorical = list(typed[inputs.columns].select_dtypes(exclude="number"))
    is_regression = typed["target"].dtype.kind in "if" and typed["target"].nunique() > 2
    return Case(
        train=train.to_csv(index=False).encode(),
        test=inputs.to_csv(index=False).encode(),
        bulk=inputs.iloc[np.arange(BULK_ROW_COUNT) % len(inputs)].to_csv(index=False).encode(),
        actual=test["target"].to_numpy(dtype=float if is_regression else str),
        classes=None if is_regression else sorted(train["target"].unique()),
        categorical=categorical,
        has_text=any(cells[name].str.split().str.len().mean() >= MIN_TEXT_WORD_COUNT for name in categorical),
    )


def compute_loss(case: Case, response: Any) -> float:
    """Scores a /predict response. Probability columns are in the sorted order of the classes."""
    if case.classes is None:
        return math.sqrt(np.mean((case.actual - response["predictions"]) ** 2)) / float(case.actual.std())
    return float(log_loss(case.actual, response["probabilities"], labels=case.classes))


def evaluate_radialine(server: Service, case: Case) -> Result:
    train_seconds, _ = measure_time(lambda: server.train(case.train))
    response = server.post("/predict", case.test, model="m")
    if "classes" in response:
        labels = [str(label).lower() for label in response["classes"]]  # JSON labels may be numbers or booleans.
        order = [labels.index(label.lower()) for label in case.classes or []]
        response["probabilities"] = np.asarray(response["probabilities"])[:, order]
    predict_seconds = measure_median_seconds(
        lambda: server.send("POST", "/predict?model=m", case.bulk, {"Accept": "text/csv"}), PREDICTION_RUNS
    )
    return Result(compute_loss(case, response), train_seconds, predict_seconds)


def check_intervals(server: Service, case: Case, name: str, report: Report) -> None:
    """Checks the 90% intervals of the model m, overall and in the halves with lower and higher predictions."""
    response = server.post("/predict", case.test, model="m", level=0.9)
    predicted, lower, upper = (np.asarray(response[key]) for key in ("predictions", "lower", "upper"))
    is_covered = (case.actual >= lower) & (case.actual <= upper)
    is_low = predicted <= np.median(predicted)
    parts = ("all", is_covered, 0.03), ("low half", is_covered[is_low], 0.05), ("high half", is_covered[~is_low], 0.05)
    for part, rows, tolerance in parts:
        coverage = float(rows.mean())
        report.check_max(f"{name}, coverage error, {part}", abs(coverage - 0.9), tolerance, f"{coverage:.1%}")
    constant_width = 2 * np.quantile(np.abs(case.actual - predicted), 0.9)  # It covers exactly 90% of the test rows.
    report.check_max(f"{name}, interval width over constant", float((upper - lower).mean() / constant_width), 1)


def evaluate_catboost(python: Path, case: Case) -> Result:
    with tempfile.TemporaryDirectory() as directory:
        for name, content in ("train", case.train), ("test", case.test), ("bulk", case.bulk):
            Path(directory, f"{name}.csv").write_bytes(content)
        settings = {"classes": case.classes, "categorical": case.categorical, "runs": PREDICTION_RUNS}
        command = [python.absolute(), Path(__file__).absolute().with_name("peer_catboost.py")]
        response = orjson.loads(subprocess.check_output(command, input=orjson.dumps(settings), cwd=directory))
    return Result(compute_loss(case, response), response["train_seconds"], response["predict_seconds"])


def run_business_tables(setup: Setup, report: Report) -> None:
    paths = sorted((setup.require_data_directory() / "business").glob("*.csv*"))
    if not paths:
        raise SystemExit("DATA/business has no CSV files.")
    loss_ratios, train_speedups, predict_speedups = [], [], []
    with setup.start_server() as server:
        for path in paths:
            name = path.name.partition(".")[0]
            case = load_case(path)
            result = evaluate_radialine(server, case)
            if case.classes is None:
                check_intervals(server, case, name, report)
            server.send("DELETE", "/models/m")
            if case.has_text:  # CatBoost's defaults treat text as a category, so a ratio would be meaningless.
                report.check_max(f"{name}, loss on free text", result.loss, 0.06, f"{result.train_seconds:.1f} s")
                continue
            peer = evaluate_catboost(setup.catboost_python, case)
            loss_ratios.append(result.loss / peer.loss)
            train_speedups.append(peer.train_seconds / result.train_seconds)
            predict_speedups.append(peer.predict_seconds / result.predict_seconds)
            losses = f"{result.loss:.4f} against {peer.loss:.4f}"
            report.check_max(f"{name}, loss over CatBoost's", loss_ratios[-1], 1.10, losses)
            times = f"{result.train_seconds:.2f} s against {peer.train_seconds:.2f} s"
            report.print_row(f"{name}, training, × peer", f"{train_speedups[-1]:<8.4g} {times}")
            report.check_speedup(
                f"{name}, {BULK_ROW_COUNT:,} predictions", result.predict_seconds, peer.predict_seconds, 0.8
            )
    if loss_ratios:
        report.check_max("Loss over CatBoost's, geometric mean", statistics.geometric_mean(loss_ratios), 0.97)
        report.check_min("Training, × CatBoost, geometric mean", statistics.geometric_mean(train_speedups), 2)
        report.check_min(
            "Bulk prediction, × CatBoost, geometric mean", statistics.geometric_mean(predict_speedups), 1.5
        )
