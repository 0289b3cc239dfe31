name: radialine-bench
channels:
  - conda-forge
dependencies:
  - python=3.12
  - fastapi
  - httptools
  - numpy
  - openpyxl
  - orjson
  - pandas
  - pyarrow
  - scikit-learn=1.9
  - statsmodels
  - uvicorn
  - uvloop
  - wrk
