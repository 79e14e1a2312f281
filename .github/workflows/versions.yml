# A new release of a dependency can break the project with no commit of ours, so this runs every week.
name: Versions
on:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:
permissions:
  contents: read
jobs:
  check:
    strategy:
      fail-fast: false
      matrix:
        versions: [lowest, newest]
    # PyPI's PyTorch for macOS has no CUDA, so the torch extra can be checked too.
    runs-on: macos-latest
    timeout-minutes: 60
    env:
      EXTRAS: torch,lab,dask,docs
      DGA_DATA_DIR: ${{ github.workspace }}/../dga-data
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version-file: .python-version
      - run: python -m pip install . && dga fetch
      - run: .ci/check-versions ${{ matrix.versions }}
