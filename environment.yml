# From the project's folder: micromamba create -f environment.yml
name: brl-pymc
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pip
  - pip:
      - .
