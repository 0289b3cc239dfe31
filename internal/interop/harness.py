"""Runs a server binary, and calls it with the standard library alone."""

import contextlib
import csv
import io
import json
import os
import re
import subprocess
import threading
import urllib.error
import urllib.parse
import urllib.request
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

ROOT = Path(__file__).resolve().parents[2]

type Row = dict[str, Any]


@dataclass(frozen=True)
class Server:
    url: str

    def call(self, path: str, body: bytes | None = None) -> bytes:
        try:
            with urllib.request.urlopen(self.url + path, body) as response:
                return bytes(response.read())
        except urllib.error.HTTPError as error:
            raise AssertionError(f"{path}: {error.read().decode()}") from None

    def get(self, path: str) -> Any:
        return json.loads(self.call(path))

    def train(self, rows: list[Row], **options: Any) -> str:
        """Trains a new model on the rows, sent as CSV, and returns its name."""
        table = io.StringIO()
        writer = csv.DictWriter(table, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
        name = uuid.uuid4().hex
        query = {key: value if isinstance(value, str) else json.dumps(value) for key, value in options.items()}
        self.call(f"/train?model={name}&wait=5m&{urllib.parse.urlencode(query)}", table.getvalue().encode())
        return name

    def predict(self, model: str, rows: list[Row]) -> Any:
        return json.loads(self.call("/predict", json.dumps({"model": model, "instances": rows}).encode()))


@contextlib.contextmanager
def run_server(binary: Path, directory: Path) -> Iterator[Server]:
    """Runs a binary in a directory, where it keeps its database, on a free port."""
    environment = {key: value for key, value in os.environ.items() if not key.startswith(("RADIALINE_", "DATABASE_"))}
    command = [str(binary), "--addr=127.0.0.1:0"]
    with subprocess.Popen(command, cwd=directory, env=environment, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert process.stderr
            log = ""
            while not (match := re.search(r"listening.*?(http://[\d.:]+)", log)):
                line = process.stderr.readline()
                assert line, f"the server stopped before it listened: {log}"
                log += line
            threading.Thread(target=process.stderr.read, daemon=True).start()  # A full pipe would block the server.
            yield Server(match[1])
        finally:
            process.terminate()


def generate_shop_rows(row_count: int = 400) -> list[Row]:
    """Returns rows with every kind of feature in SHOP_FEATURES, and every kind of target."""
    random = np.random.default_rng(1)

    def drop_randomly(probability: float, value: object) -> object:
        return None if random.random() < probability else value

    rows = []
    for _ in range(row_count):
        a, b, skewed = random.normal(), random.normal(), random.lognormal(0, 1.5)
        color, shelf, day = int(random.integers(3)), int(random.geometric(0.06)), int(random.integers(700))
        sale, side, code = random.random() < 0.4, random.random() < 0.5, int(random.integers(3))
        signal = np.sin(a + b) + 0.5 * np.log(skewed) + 0.4 * color + 0.5 * sale - 0.3 * side + day / 700 + 0.2 * code
        signal = float(signal + 0.1 * (shelf % 3) + random.normal(0, 0.05))
        rows.append(
            {
                "a": drop_randomly(0.3, a),
                "b": 1e9 + b,
                "skewed": drop_randomly(0.01, skewed),
                "color": drop_randomly(0.2, ["Red", "green", "blå"][color]),
                "shelf": f"s{shelf}",
                "side": drop_randomly(0.02, "left" if side else "right"),
                "sale": drop_randomly(0.02, bool(sale)),
                "day": drop_randomly(0.02, str(np.datetime64("2023-01-01") + np.timedelta64(day, "D"))),
                "code": ["007", "12", "300"][code],
                "amount": 100 * signal,
                "cost": a * b,
                "size": ["small", "medium", "très grand"][int(np.digitize(signal, [0.7, 1.7]))],
                "stars": int(np.digitize(signal, [0.3, 1.2, 2.0])) - 1,
                "grade": 0.5 if signal > 1.2 else 1.5,
                "sold": signal > 1.2,
            }
        )
    return rows


SHOP_FEATURES = ["a", "b", "skewed", "color", "shelf", "side", "sale", "day", "code"]


def add_edge_case_rows(rows: list[Row]) -> list[Row]:
    """Returns the rows, and copies of the first with each feature missing, unseen or respelled."""
    changes: list[Row] = [{name: None} for name in SHOP_FEATURES]
    changes += [{"color": "mauve"}, {"shelf": "attic"}, {"side": "middle"}, {"code": "5"}]
    changes += [{"color": "RED"}, {"color": "red"}, {"code": "7"}, {"code": "12.0"}, {"skewed": -1e6}, {"a": 40.0}]
    return rows + [rows[0] | change for change in changes]
