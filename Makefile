PYTHON ?= python3
.DEFAULT_GOAL := help

# An active conda environment is used if it holds what environment.yml asks for; otherwise .venv is built.
CONDA_MARKS := $(wildcard $(foreach p,pytorch-cpu-2.13 nbval python-calamine,$(CONDA_PREFIX)/conda-meta/$(p)*.json))
ifeq ($(words $(CONDA_MARKS)),3)
PY := $(CONDA_PREFIX)/bin/python
else
PY := .venv/bin/python
INSTALLED := .venv/.installed
endif
DGA := $(PY) -m dga_core
MAINTAIN := $(PY) -m tools.maintain

.PHONY: help setup reproduce test verify benchmark speed lab site course model

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z]+:.*## / {printf "make %-10s %s\n", $$1, $$2}' Makefile

.venv/.installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "Needs Python 3.11 or later: make PYTHON=python3.11 ...")'
	$(PYTHON) -m venv .venv
	$(PY) -m pip install -c constraints.txt -e ".[dev,dask]"
	touch $@

setup: $(INSTALLED) ## Build the environment; every other target does this when it has to
ifndef INSTALLED
	@$(PY) -m pip install -q --no-deps --no-build-isolation -e .
endif

reproduce: setup ## Run the notebooks; ARGS="03 --quick" goes to `dga reproduce`
	$(DGA) reproduce $(ARGS)

test: setup ## Lint, type-check, run the tests and the quick run; needs no data
	$(PY) -m ruff check .
	$(PY) -m ruff format --check .
	$(PY) -m mypy
	$(PY) -m pytest -q -n 2
	DGA_OFFLINE=1 $(DGA) reproduce --quick

verify: setup ## Check the stored outputs, figure numbers and benchmark against a fresh run
	$(MAINTAIN) verify

benchmark: setup ## Recompute the benchmark; SCHEDULER=tcp://host:8786 uses a Dask cluster
	$(MAINTAIN) benchmark $(if $(SCHEDULER),--scheduler "$(SCHEDULER)")

speed: setup ## Time each job beside the plain way, into runs/speed.json
	$(PY) -m tools.speed.sweeps

lab: setup ## Open JupyterLab on this environment's kernel
	JUPYTER_PREFER_ENV_PATH=1 $(PY) -m jupyterlab --ServerApp.root_dir=. $(ARGS)

site: setup ## Render the notebooks and docs as offline pages, into runs/site
	$(MAINTAIN) site

course: setup ## Re-run the solved lessons and regenerate the students' copies
	$(MAINTAIN) course

model: setup ## Refit the shipped model and the synthetic set's parameters
	$(MAINTAIN) model
