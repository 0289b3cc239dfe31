"""Seeded tables of any shape."""

import io
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv


def generate_smooth(rows: int, columns: int, seed: int = 0) -> Any:
    """Returns normal inputs to six decimals, and a noisy target that is partly linear in them."""
    random = np.random.default_rng(seed)
    x = random.standard_normal((rows, columns)).round(6)
    slopes = np.random.default_rng(columns).standard_normal(columns) / np.sqrt(columns)
    target = x @ slopes + np.sin(2 * x[:, 0]) + 0.5 * x[:, 0] * x[:, 1] + 0.1 * random.standard_normal(rows)
    frame = pd.DataFrame(x, columns=[f"x{j}" for j in range(columns)])
    return pd.concat([frame, pd.Series(target.round(6), name="target")], axis=1)


def binarize_target(frame: Any) -> Any:
    return frame.assign(target=np.where(frame["target"] > 0, "high", "low"))


def encode_csv(frame: Any) -> bytes:
    out = io.BytesIO()
    pyarrow.csv.write_csv(pa.Table.from_pandas(frame, preserve_index=False), out)
    return out.getvalue()
