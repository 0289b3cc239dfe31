# The peer of the part "business". These versions select conda-forge's CPU-only build.
name: radialine-catboost
channels:
  - conda-forge
dependencies:
  - python=3.10
  - catboost=1.2.7
  - numpy<2
  - pandas
