"""The serving peer: the same RBF network behind FastAPI, NumPy and orjson, with no validation."""

import os
from operator import itemgetter
from pathlib import Path

import numpy as np
import orjson
from fastapi import FastAPI, Request, Response

saved = orjson.loads(Path(os.environ["PEER_WEIGHTS"]).read_bytes())
get_input_values = itemgetter(*saved["input_names"])
center, scale = np.array(saved["input_center"]), np.array(saved["input_scale"])
centers, weights, bias = np.array(saved["centers"]), np.array(saved["weights"][0]), saved["bias"][0]
gamma = 0.5 / saved["spread"] ** 2
# exp(−γ|x − c|²) = exp(2γ·x·c − γ|c|² − γ|x|²), with the constant terms precomputed.
slopes, offsets = np.ascontiguousarray(2 * gamma * centers.T), -gamma * (centers**2).sum(axis=1)

app = FastAPI()


@app.get("/healthz")
async def get_health() -> Response:
    return Response()


@app.post("/predict")
async def predict(request: Request) -> Response:
    rows = orjson.loads(await request.body())["instances"]
    x = (np.array([get_input_values(row) for row in rows] if isinstance(rows[0], dict) else rows) - center) / scale
    g = x @ slopes
    g += offsets
    g -= gamma * np.einsum("ij,ij->i", x, x)[:, None]
    predictions = np.exp(g, out=g) @ weights + bias
    return Response(
        orjson.dumps({"predictions": predictions}, option=orjson.OPT_SERIALIZE_NUMPY), media_type="application/json"
    )
