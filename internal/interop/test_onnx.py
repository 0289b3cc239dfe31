"""Every export must pass onnx.checker, and its ONNX Runtime outputs must match /predict."""

import json
from typing import Any

import numpy as np
import onnx
import onnxruntime
import pytest
from numpy.typing import NDArray

from harness import SHOP_FEATURES, Row, Server, add_edge_case_rows, generate_shop_rows

ABSOLUTE_TOLERANCE = 1e-5
# Far outside the training range a result can be too large for a double to hold five decimals.
RELATIVE_TOLERANCE = 1e-12
BASES = [
    "gaussian",
    "exponential",
    "multiquadric",
    "generalized_multiquadric",
    "inverse_multiquadric",
    "generalized_inverse_multiquadric",
    "thin_plate_spline",
    "cubic",
    "linear",
]


def build_input_column(rows: list[Row], feature: Row) -> NDArray[Any]:
    values = [row[feature["name"]] for row in rows]
    if feature["type"] == "text":
        return np.array([[value or ""] for value in values], dtype=object)
    if feature["type"] == "time":
        values = [value and np.datetime64(value, "s").astype(np.int64) for value in values]
    return np.array(values, dtype=np.float64).reshape(-1, 1)


def check_export(server: Server, model: str, rows: list[Row], first_output: str = "predictions") -> None:
    file = server.call(f"/models/{model}/onnx")
    parsed = onnx.load_from_string(file)
    onnx.checker.check_model(parsed, full_check=True)
    assert {opset.domain for opset in parsed.opset_import} == {"", "ai.onnx.ml"}
    session = onnxruntime.InferenceSession(file)
    assert session.get_outputs()[0].name == first_output

    features = server.get(f"/models/{model}")["features"]
    branches = server.get(f"/models/{model}/weights").get("adaptive", {}).get("branches", [])
    # An adaptive network computes standardized targets in single precision.
    tolerance = ABSOLUTE_TOLERANCE * max(1, sum(max(branch["scale"]) for branch in branches))
    for batch in rows, rows[:1]:
        expected = server.predict(model, batch)
        outputs = session.run(None, {feature["name"]: build_input_column(batch, feature) for feature in features})
        if "classes" not in expected:
            values = np.array([expected["predictions"]], dtype=np.float64)  # JSON writes 0.0 as 0.
            np.testing.assert_allclose(outputs, values, rtol=RELATIVE_TOLERANCE, atol=tolerance, strict=True)
            continue
        assert json.dumps(outputs[0].tolist()) == json.dumps(expected["predictions"])  # True is not 1 here.
        np.testing.assert_allclose(outputs[1], expected["probabilities"], rtol=0, atol=ABSOLUTE_TOLERANCE, strict=True)
        assert json.loads(session.get_modelmeta().custom_metadata_map["classes"]) == expected["classes"]


def train_and_check_export(server: Server, target: str, **options: Any) -> str:
    model = server.train(generate_shop_rows(), target=target, features=SHOP_FEATURES, categorical="code", **options)
    check_export(server, model, add_edge_case_rows(generate_shop_rows()))
    return model


@pytest.mark.parametrize("target", ["size", "stars", "grade", "sold", "amount", "amount,cost"])
@pytest.mark.parametrize("algorithm", ["adaline", "rbf"])
def test_every_target_type(server: Server, algorithm: str, target: str) -> None:
    train_and_check_export(server, target, algorithm=algorithm)


@pytest.mark.parametrize(("target", "loss"), [("size", None), ("amount,cost", None), ("amount", "absolute")])
def test_adaptive_network(server: Server, target: str, loss: str | None) -> None:
    train_and_check_export(server, target, params={"adaptive": True}, **({"loss": loss} if loss else {}))


@pytest.mark.parametrize("rule", ["nlms", "least_squares"])
def test_adaline_rules(server: Server, rule: str) -> None:
    train_and_check_export(server, "amount", algorithm="adaline", params={"rule": rule})


@pytest.mark.parametrize("target", ["size", "sold"])
@pytest.mark.parametrize(
    "params",
    [
        {"logic": "or", "hidden": 4},
        {"logic": "and", "hidden": 3},
        {"logic": "majority", "hidden": 5},
        {"hidden": 1},
        {"rule": "mr2", "hidden": 6},
        {"rule": "mr2", "hidden": [6, 4]},
    ],
    ids=str,
)
def test_madaline_rules(server: Server, params: Row, target: str) -> None:
    train_and_check_export(server, target, algorithm="madaline", params=params | {"max_epochs": 30, "restarts": 1})


@pytest.mark.parametrize("basis", BASES)
@pytest.mark.parametrize(
    "params",
    [{"centers": 60, "linear_tail": True}, {"center_method": "all", "ridge": 0, "relevance": False}],
    ids=["tuned", "interpolating"],
)
def test_bases(server: Server, basis: str, params: Row) -> None:
    train_and_check_export(server, "amount", params=params | {"basis": basis})


def test_shop_table_covers_every_transform(server: Server) -> None:
    model = train_and_check_export(server, "amount", params={"compression": True, "mixing": True, "linear_tail": True})
    weights = server.get(f"/models/{model}/weights")
    assert {"compression", "relevance", "mixing", "linear_weights"} <= weights.keys()
    assert {"a=(missing)", "color=(missing)", "shelf=(other)", "side"} <= set(weights["input_names"])


@pytest.mark.parametrize("basis", ["gaussian", "linear"])
def test_distances_at_centers_far_from_origin(server: Server, basis: str) -> None:
    rows = [{"t": start + 0.37 * i, "y": np.sin(i)} for start in (1e6, 1e9) for i in range(20)]
    params = {"basis": basis, "center_method": "all", "ridge": 1e-6} | ({"spread": 0.3} if basis == "gaussian" else {})
    model = server.train(rows, target="y", features="t", preset="textbook", params=params)
    check_export(server, model, rows)


def test_zero_net_outputs_plus_one(server: Server) -> None:
    rows = [{"x": x, "y": y, "t": 1 if x == y == 1 else -1} for x in (1, -1) for y in (1, -1)]
    params = {"hidden": 2, "initial_weights": [[1, 1], [1, 1]], "initial_bias": -1}
    for rule in "mr1", "mr2":
        model = server.train(rows, target="t", algorithm="madaline", preset="textbook", params=params | {"rule": rule})
        check_export(server, model, [*rows, {"x": 1, "y": 0}])


def test_features_keep_their_names(server: Server) -> None:
    names = ["predictions", "probabilities", "predictions_", "N", "sum", "Gemm_21", 'größe (cm), "net"/2']
    random = np.random.default_rng(2)
    rows: list[Row] = [dict(zip(names, random.normal(size=len(names)).tolist(), strict=True)) for _ in range(60)]
    model = server.train([row | {"y": row["N"] > 0} for row in rows], target="y")
    check_export(server, model, rows, first_output="predictions__")


def test_categorical_features_with_missing_marker(server: Server) -> None:
    kinds = ["a", "bb", "ccc", "unknown"]
    rows = [{"kind": kind, "side": "lr"[i % 2], "y": len(kind) + i % 2 / 3} for i in range(30) for kind in kinds]
    model = server.train(rows, target="y", missing="unknown", algorithm="adaline")
    check_export(server, model, rows)


def test_numeric_missing_markers(server: Server) -> None:
    rows: list[Row] = [{"x": i % 13, "z": i % 7, "on": i % 3 == 0, "y": i % 13 + i % 7 / 3} for i in range(90)]
    rows += [rows[1] | {name: sentinel} for name in ("x", "z", "on") for sentinel in (-9.99, 999)]
    model = server.train(rows, target="y", missing="-9.99,n/k,999", algorithm="adaline")
    check_export(server, model, rows)


@pytest.mark.parametrize("algorithm", ["adaline", "madaline", "rbf", "auto"])
def test_one_feature_and_defaults(server: Server, algorithm: str) -> None:
    rows = [{"x": i / 7, "y": "ab"[i > 30]} for i in range(60)]
    check_export(server, server.train(rows, target="y", algorithm=algorithm), rows)


def test_percent_and_currency_values_keep_their_units(server: Server) -> None:
    rows = [{"rate": i % 11, "price": 100.5 * (i % 17), "y": i % 11 + i % 17 / 2} for i in range(90)]
    formatted = [row | {"rate": f"{row['rate']}%", "price": f"${row['price']:,.2f}"} for row in rows]
    check_export(server, server.train(formatted, target="y", algorithm="adaline"), rows)


def test_warm_started_model(server: Server) -> None:
    first = train_and_check_export(server, "size", algorithm="adaline")
    check_export(
        server,
        server.train(generate_shop_rows()[:50], target="size", **{"from": first}),
        add_edge_case_rows(generate_shop_rows()),
    )


@pytest.mark.parametrize("target", ["amount", "kind"])
def test_calendar_and_target_encodings(server: Server, target: str) -> None:
    start = np.datetime64("1969-03-01T00:00:00")
    rows: list[Row] = [
        {
            "when": str(start + np.timedelta64(19 * 60 * i, "m")),
            "shop": f"shop {i * i % 211}",
            "amount": max(i * i % 211 - 60 + 3 * (19 * i % 24), 0),
            "kind": "abc"[i * i % 211 % 3],
        }
        for i in range(700)
    ]
    rows += [rows[i] | {"when": None} for i in range(10)] + [rows[0] | {"shop": None}]
    model = server.train(rows, target=target, features="when,shop", algorithm="adaline")
    assert [feature["encoding"] for feature in server.get(f"/models/{model}")["features"]] == ["calendar", "target"]
    check_export(server, model, [*rows, rows[0] | {"shop": "unseen"}])
