name: CI
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    env:
      PIP_EXTRA_INDEX_URL: https://download.pytorch.org/whl/cpu
      DGA_DATA_DIR: ${{ github.workspace }}/../dga-data
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: constraints.txt
      - run: make setup
      - name: Fetch the data; the checks themselves stay offline
        run: .venv/bin/dga fetch
      - run: make test verify && .ci/check-wheel
        env:
          DGA_OFFLINE: "1"
