"""Stock tritonclient, given only the model's metadata, must return the same results as /predict."""

import asyncio
import json
from typing import Any

import numpy as np
import pytest
import tritonclient.http
import tritonclient.http.aio
from tritonclient.utils import InferenceServerException, np_to_triton_dtype, triton_to_np_dtype

from harness import SHOP_FEATURES, Row, Server, add_edge_case_rows, generate_shop_rows

ROWS = [
    row for row in add_edge_case_rows(generate_shop_rows()) if row["sale"] is not None
]  # A BOOL tensor cannot encode a missing value.


def call(server: Server, client_mode: str, method: str, *args: Any, **options: Any) -> Any:
    """Calls a method of the sync or the async client."""
    address = server.url.removeprefix("http://")

    async def call_async() -> Any:
        async with tritonclient.http.aio.InferenceServerClient(address) as client:
            return await getattr(client, method)(*args, **options)

    if client_mode == "async":
        return asyncio.run(call_async())
    with tritonclient.http.InferenceServerClient(address) as client:
        return getattr(client, method)(*args, **options)


@pytest.fixture(params=["sync", "async"])
def client_mode(request: pytest.FixtureRequest) -> str:
    return str(request.param)


@pytest.fixture(scope="module", params=["size", "stars", "grade", "sold", "amount", "amount,cost"])
def model(server: Server, request: pytest.FixtureRequest) -> str:
    return server.train(
        generate_shop_rows(), target=request.param, features=SHOP_FEATURES, categorical="code", algorithm="adaline"
    )


def build_input(metadata: Row, binary: bool) -> Any:
    values = [row[metadata["name"]] for row in ROWS]
    if metadata["datatype"] == "BYTES":
        values = [value or "" for value in values]
    array = np.array(values, dtype=triton_to_np_dtype(metadata["datatype"])).reshape(metadata["shape"])
    tensor = tritonclient.http.InferInput(metadata["name"], list(array.shape), metadata["datatype"])
    return tensor.set_data_from_numpy(array, binary_data=binary)


def check_result(result: Any, expected: Row) -> None:
    predictions = [p.decode() if isinstance(p, bytes) else p for p in result.as_numpy("predictions").tolist()]
    assert predictions == expected["predictions"]
    if "probabilities" in expected:
        assert result.as_numpy("probabilities").tolist() == expected["probabilities"]


@pytest.mark.parametrize("compression", [None, "gzip", "deflate"])
@pytest.mark.parametrize("binary", [True, False], ids=["binary", "json"])
def test_one_tensor_per_feature(
    server: Server, model: str, client_mode: str, binary: bool, compression: str | None
) -> None:
    metadata = call(server, client_mode, "get_model_metadata", model)
    outputs = [tritonclient.http.InferRequestedOutput(output["name"], binary) for output in metadata["outputs"]]
    result = call(
        server,
        client_mode,
        "infer",
        model,
        [build_input(input_metadata, binary) for input_metadata in metadata["inputs"]],
        model_version=metadata["versions"][0],
        outputs=outputs,
        request_id="42",
        request_compression_algorithm=compression,
        response_compression_algorithm=compression,
    )
    expected = server.predict(model, ROWS)
    check_result(result, expected)
    assert result.get_response()["id"] == "42"
    assert len(json.loads(result.get_response()["parameters"]["warnings"])) == len(expected["warnings"])


@pytest.fixture(scope="module")
def numeric_model(server: Server) -> str:
    return server.train(generate_shop_rows(), target="size", features="amount,cost", params={"centers": 20})


@pytest.mark.parametrize("binary", [True, False], ids=["binary", "json"])
@pytest.mark.parametrize("dtype", ["f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8"])
def test_one_tensor(server: Server, numeric_model: str, client_mode: str, dtype: str, binary: bool) -> None:
    array = np.random.default_rng(3).uniform(0 if dtype[0] == "u" else -100, 100, (50, 2)).astype(dtype)
    tensor = tritonclient.http.InferInput("input", [50, 2], np_to_triton_dtype(array.dtype))
    result = call(server, client_mode, "infer", numeric_model, [tensor.set_data_from_numpy(array, binary_data=binary)])
    check_result(result, server.predict(numeric_model, array.tolist()))


def test_probes_and_errors(server: Server, numeric_model: str, client_mode: str) -> None:
    assert call(server, client_mode, "is_server_live")
    assert call(server, client_mode, "is_server_ready")
    assert call(server, client_mode, "is_model_ready", numeric_model, "live")
    assert not call(server, client_mode, "is_model_ready", numeric_model, "2")
    assert "binary_tensor_data" in call(server, client_mode, "get_server_metadata")["extensions"]
    with pytest.raises(InferenceServerException, match="absent"):
        call(server, client_mode, "get_model_metadata", "absent")
    narrow = tritonclient.http.InferInput("input", [1, 3], "FP64").set_data_from_numpy(np.ones((1, 3)))
    with pytest.raises(InferenceServerException, match="amount, cost"):
        call(server, client_mode, "infer", numeric_model, [narrow], response_compression_algorithm="gzip")
