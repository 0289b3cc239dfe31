"""How often the promotion rule lets an ordinary retrain go live, and how often it blocks a corrupt one.

It uses the CSV files in DATA/business and DATA/benchmark, whose label column is target.
"""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from report import Report
from service import Service, Setup

# Each version is trained on at most this many rows, which keeps several hundred jobs within minutes.
MAX_WINDOW_ROWS = 1000


def load_table(path: Path) -> Any:
    """Returns the rows in a seeded random order, since some files are sorted by their label."""
    table = pd.read_csv(path, keep_default_na=False, na_values=[""])
    return table.drop(columns=[name for name in table if name.startswith("split")]).sample(frac=1, random_state=0)


def is_quantity(column: Any) -> bool:
    return bool(column.dtype.kind in "if" and column.nunique() > 30)


def generate_ordinary_tables(table: Any, size: int) -> Iterator[tuple[str, Any]]:
    """Yields successive retrains of a model that was trained on the first size rows."""
    step = size // 5
    for count in range(1, 4):
        yield "more rows", table.iloc[: size + count * step // 2]
    for count in range(1, 6):
        yield "sliding window", table.iloc[count * step : count * step + size]
    for seed in range(3):
        drifted = table.sample(size, random_state=seed)
        for name in [name for name in drifted if is_quantity(table[name])]:
            mean, deviation = table[name].mean(), table[name].std()
            drifted[name] = (mean + (drifted[name] - mean) * (1.02 + 0.02 * seed) + 0.1 * deviation).round(4)
        yield "mild drift", drifted
    for name in [name for name in table.select_dtypes(exclude=["number", "bool"]) if name != "target"]:
        if table[name].nunique() > 2:
            extended = table.iloc[:size].copy()
            extended.loc[extended.index[::20], name] = "newcomer"
            yield "new category", extended
            break


def generate_corrupt_tables(table: Any) -> Iterator[tuple[str, Any]]:
    target = table["target"]
    yield "truncated", table.iloc[: len(table) // 10]
    is_shuffled = np.arange(len(table)) % 2 == 0
    yield "half shuffled", table.assign(target=np.where(is_shuffled, np.roll(target, 1), target))
    if is_quantity(target):
        yield "target × 100", table.assign(target=target * 100)
    else:
        labels = sorted(target.unique())
        yield "labels rotated", table.assign(target=target.map(dict(zip(labels, labels[1:] + labels[:1], strict=True))))
    for name in [name for name in table if name != "target" and is_quantity(table[name])][:1]:
        yield "feature × 100", table.assign(**{name: table[name] * 100})


def retrain(server: Service, table: Any, **options: Any) -> Any:
    return server.train(table.to_csv(index=False).encode(), **options)


def run_promotion(setup: Setup, report: Report) -> None:
    directory = setup.require_data_directory()
    counts: Counter[str] = Counter()
    with setup.start_server() as server:
        for path in sorted([*directory.glob("business/*.csv*"), *directory.glob("benchmark/*.csv*")]):
            table = load_table(path)
            size = min(len(table) // 2, MAX_WINDOW_ROWS)
            retrain(server, table.iloc[:size], promote="true")
            for kind, corrupt in generate_corrupt_tables(table.iloc[size // 5 :][:size]):
                job = retrain(server, corrupt, promote="false")
                is_blocked = any(change["blocked"] for change in job["changes"])
                counts.update(corrupt=1, blocked=int(is_blocked))
                if not is_blocked:
                    report.print_row(f"{path.name}: {kind}", "not blocked")
            for kind, ordinary in generate_ordinary_tables(table, size):
                job = retrain(server, ordinary, promote="auto")
                counts.update(ordinary=1, promoted=int(job["promoted"]))
                if not job["promoted"]:
                    report.print_row(f"{path.name}: {kind}", job["not_promoted_reason"])
            server.send("DELETE", "/models/m")
    rate = counts["promoted"] / counts["ordinary"]
    report.check_min("ordinary retrains promoted", rate, 0.97, f"of {counts['ordinary']}")
    report.print_row("corrupt tables blocked", f"{counts['blocked']} of {counts['corrupt']}")
