# The tools of `make interop` and `make lint-python`.
name: radialine-ci
channels:
  - conda-forge
dependencies:
  - python=3.12
  - mypy=1.20
  - ruff=0.16
  - pytest=9
  - numpy=2
  - onnx=1.21
  - onnxruntime=1.24.*=*cpu
  - tritonclient=2.46
  # for the examples in the docs
  - jq
  # tritonclient's two transports
  - aiohttp
  - geventhttpclient
  # for the types of what bench/ imports
  - fastapi
  - orjson
