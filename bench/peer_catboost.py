"""The business peer: default CatBoost on two threads, in its own Python 3.10 environment.

It reads its settings as JSON from standard input, and train.csv, test.csv and bulk.csv from the working directory.
It prints the test predictions and its times as JSON. Each time includes pandas.read_csv.
"""

import json
import statistics
import sys
import time
from typing import Any

import pandas as pd
from catboost import CatBoostClassifier, CatBoostRegressor

THREAD_COUNT = 2


def main() -> None:
    settings = json.load(sys.stdin)
    classes, categorical = settings["classes"], settings["categorical"]

    def read_table(path: str) -> Any:
        frame = pd.read_csv(path, dtype=dict.fromkeys(categorical + (["target"] if classes else []), str))
        return frame.fillna(dict.fromkeys(categorical, ""))  # CatBoost rejects NaN as a category.

    options = {"cat_features": categorical, "thread_count": THREAD_COUNT, "silent": True, "allow_writing_files": False}
    model = CatBoostClassifier(class_names=classes, **options) if classes else CatBoostRegressor(**options)
    start = time.perf_counter()
    train = read_table("train.csv")
    model.fit(train.drop(columns="target"), train["target"])
    train_seconds = time.perf_counter() - start

    predict = model.predict_proba if classes else model.predict
    predict_seconds = []
    for _ in range(settings["runs"]):
        start = time.perf_counter()
        predict(read_table("bulk.csv"), thread_count=THREAD_COUNT)
        predict_seconds.append(time.perf_counter() - start)
    result = {
        "probabilities" if classes else "predictions": predict(read_table("test.csv")).tolist(),
        "train_seconds": train_seconds,
        "predict_seconds": statistics.median(predict_seconds),
    }
    json.dump(result, sys.stdout)


if __name__ == "__main__":
    main()
