name: CI
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  check:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    defaults:
      run:
        shell: bash
    env:
      DGA_DATA_DIR: ${{ github.workspace }}/../dga-data
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
          cache: pip
          cache-dependency-path: constraints.txt
      - name: Install with make, fetch the data, and run every check offline
        if: runner.os == 'Linux'
        run: |
          make setup
          .venv/bin/dga fetch
          .ci/run
      - name: Install without make, fetch the data, and run the tests and the verification offline
        if: runner.os != 'Linux'
        run: |
          python -m pip install -c constraints.txt -e ".[torch,lab,dask,docs,dev]"
          dga fetch
          export DGA_OFFLINE=1
          python -m pytest -q -n 2
          dga verify
