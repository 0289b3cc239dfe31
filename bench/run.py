"""Runs the benchmarks against the real server, with their peers in the same run. See `make bench`."""

import argparse
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import accuracy
import business
import forecast_sets
import growth
import promotion
import serving
import survey
import training
from report import Report
from service import Setup


def run_forecasts(setup: Setup, report: Report) -> None:
    with setup.start_server() as server:
        command = [
            sys.executable,
            str(Path(__file__).with_name("forecast.py")),
            server.url,
            str(setup.require_data_directory()),
        ]
        if subprocess.run(command, check=False).returncode:
            report.missed_targets.append("Forecasts")


type Part = Callable[[Setup, Report], None]

GENERATED: dict[str, Part] = {
    "training": training.run_fits,
    "training-shapes": training.run_shapes,
    "memory": training.run_memory,
    "serving": serving.run_predictions,
    "serving-shapes": serving.run_shapes,
    "algorithms": survey.run_algorithms,
    "inputs": survey.run_inputs,
    "growth": growth.run_growth,
    "scaling": accuracy.run_scaling,
    "synthetic": accuracy.run_synthetic_tables,
}
FROM_DATA: dict[str, Part] = {
    "business": business.run_business_tables,
    "promotion": promotion.run_promotion,
    "accuracy": accuracy.run_benchmark_tables,
    "published": accuracy.run_published_results,
    "forecasts": run_forecasts,
    "competitions": forecast_sets.run_competitions,
    "covariates": forecast_sets.run_covariate_sets,
}


def main() -> int:
    parts = GENERATED | FROM_DATA
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binaries", type=Path, required=True, help="the directory that holds server and empty")
    parser.add_argument("--data", type=Path, help="the public data sets; see docs/performance.md")
    parser.add_argument("--catboost-python", type=Path, required=True, help="an interpreter that has CatBoost")
    parser.add_argument("parts", nargs="*", choices=parts, help="default: all that the data allows")
    arguments = parser.parse_args()
    setup = Setup(arguments.binaries, os.environ["TEST_DATABASE_URL"], arguments.data, arguments.catboost_python)
    report = Report()
    for name in arguments.parts or (parts if setup.data else GENERATED):
        print(name, flush=True)
        parts[name](setup, report)
    if report.missed_targets:
        print("Missed:", *report.missed_targets, sep="\n  ")
    return 1 if report.missed_targets else 0


if __name__ == "__main__":
    sys.exit(main())
