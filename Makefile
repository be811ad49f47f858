PYTHON ?= python3
BIN := .venv/bin
EXTRAS := agentdojo,dtap,notebooks,ray,slurm
PIP := $(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode --constraints requirements.lock

.PHONY: demo install test lint audit bench results lock engine

demo: .venv/base
	$(BIN)/lgbench run -m model=reference,careless arm=none,lg,lg_f out=runs/demo
	$(BIN)/lgbench report runs/demo

install: .venv/all
	$(BIN)/python -m guards.engine build

test: install lint audit
	$(BIN)/pytest -n 2 --dist loadfile

lint: .venv/all
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

audit: .venv/base
	$(BIN)/python -m guards.engine audit

bench: install
	$(PIP) --group bench
	$(BIN)/python -m bench

lock: $(BIN)/uv
	$(BIN)/uv pip compile --quiet pyproject.toml $$(echo ,$(EXTRAS) | sed 's/,/ --extra /g') --group dev --group bench \
		--universal --python-version 3.11 --no-header --no-annotate --output-file requirements.lock

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint requirements.lock uv

.venv/base: pyproject.toml requirements.lock | $(BIN)/uv
	$(PIP) --editable .
	touch $@

.venv/all: .venv/base
	$(PIP) --editable '.[$(EXTRAS)]' --group dev
	touch $@
