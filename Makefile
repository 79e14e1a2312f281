.DEFAULT_GOAL := help

# An active conda environment is used if environment.yml has built it; otherwise .venv is built.
ifneq ($(and $(CONDA_PREFIX),$(wildcard $(CONDA_PREFIX)/bin/dga),$(wildcard $(CONDA_PREFIX)/bin/lint-imports)),)
PY := $(CONDA_PREFIX)/bin/python
else
PY := .venv/bin/python
INSTALLED := .venv/.installed
endif
DGA := $(PY) -m dga_core
CLUSTER := $(if $(SCHEDULER),--scheduler "$(SCHEDULER)")

.PHONY: help setup reproduce verify test lab site refresh course benchmark folds readings ladders model speed

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z]+:.*## / {printf "make %-10s %s\n", $$1, $$2}' Makefile

.venv/.installed: pyproject.toml constraints.txt
	@$(or $(PYTHON),python3) -m tools.environment $(PYTHON)
	touch $@

setup: $(INSTALLED) ## Build the environment; every other target does this when it has to
ifndef INSTALLED
	@$(PY) -m pip install -q --no-deps --no-build-isolation -e .
endif

reproduce: setup ## Run the notebooks and compare them with the stored results; takes ARGS="03 --quick"
	$(DGA) reproduce $(ARGS) $(CLUSTER)

verify: setup ## Check everything that is stored against a fresh run; ARGS=02 checks one notebook
	$(DGA) verify $(ARGS)

test: setup ## Lint, check the types and the imports, and run the tests and a quick run; needs no data
	$(PY) -m ruff check .
	$(PY) -m ruff format --check .
	$(PY) -m mypy
	$(dir $(PY))lint-imports
	$(PY) -m pytest -q -n 2
	DGA_OFFLINE=1 $(DGA) reproduce --quick

lab: setup ## Open JupyterLab on this environment's kernel
	$(DGA) lab $(ARGS)

site: setup ## Build the manual and the notebooks into a searchable book, in runs/site
	$(PY) -m tools.site

refresh: setup ## Run the notebooks and store the results in the repository; ARGS=02 stores one notebook
	$(PY) -m tools.maintain refresh $(ARGS) $(CLUSTER)

course: setup ## Run the solved lessons, store their outputs, and update the students' copies
	$(PY) -m tools.course_copies $(ARGS)

benchmark: setup ## Recompute the benchmark; ARGS names methods, and SCHEDULER=tcp://host:8786 a Dask cluster
	$(PY) -m tools.benchmark $(ARGS) $(CLUSTER)

folds: setup ## Draw the benchmark's folds again, after a change to the corpus
	$(PY) -m tools.benchmark --folds

readings: setup ## Recompute the papers' readings; takes ARGS=03 and SCHEDULER
	$(PY) -m tools.readings $(ARGS) $(CLUSTER)

ladders: setup ## Recompute the papers' ladders; takes ARGS=03 and SCHEDULER
	$(PY) -m tools.ladders $(ARGS) $(CLUSTER)

model: setup ## Refit the shipped model and the synthetic set's parameters
	$(PY) -m tools.shipped_model

speed: setup ## Time each job beside the plain way to do it
	$(PY) -m tools.speed $(ARGS)
