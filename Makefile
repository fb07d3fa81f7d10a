PYTHON ?= python3
BIN := .venv/bin

.PHONY: all setup test test-kills test-cluster lint format lock

all: setup
	$(BIN)/snakemake --cores 8 all

setup: .venv/installed

.venv/installed: requirements.lock pyproject.toml
	$(PYTHON) workflow/check_platform.py
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --requirement requirements.lock
	$(BIN)/pip install --quiet --no-deps --editable .
	touch $@

test: lint
	$(BIN)/pytest --numprocesses 2 --dist loadfile

test-kills: setup
	$(BIN)/pytest -m long -k kills

# The plugin stays out of the environment, where it would query Slurm on every call.
test-cluster: setup
	$(BIN)/pip install --quiet --no-deps --upgrade --target .venv/slurm \
		snakemake-executor-plugin-slurm snakemake-executor-plugin-slurm-jobstep
	PYTHONPATH=$(CURDIR)/.venv/slurm $(BIN)/pytest -m long -k slurm

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/snakefmt --check Snakefile rules

format: setup
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .
	$(BIN)/snakefmt Snakefile rules

# Resolve pyproject.toml afresh. Torch is held at a release, without its build's suffix.
lock:
	$(PYTHON) -m venv --clear .venv
	$(BIN)/pip install --quiet torch==2.13.0 --editable '.[dev]'
	$(BIN)/pip freeze --exclude-editable | grep -v -E '^(nvidia|cuda|triton)' | sed -E \
		-e 's/\+[a-z0-9]+$$//' \
		-e "s/^xgboost(-cpu)?(==.*)/xgboost-cpu\2; sys_platform != 'darwin'\nxgboost\2; sys_platform == 'darwin'/" \
		> requirements.lock
