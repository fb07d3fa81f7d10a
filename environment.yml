# Conda supplies Python; everything else, Snakemake included, comes from PyPI.
name: protodoctor
channels: [conda-forge]
dependencies:
  - python=3.11
  - pip
  - pip:
      - --requirement requirements.lock
      - --editable .
