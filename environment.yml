# For conda and for Binder. conda-forge lacks some of our packages for this Python, so pip installs them all.
name: dga-core
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.15
  - pip
  - pip:
      - --extra-index-url https://download.pytorch.org/whl/cpu # PyPI's PyTorch for Linux brings several GB for CUDA.
      - -c constraints.txt
      - -e .[torch,lab,dask,docs,dev]
