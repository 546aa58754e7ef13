PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: demo test lint

demo: .venv/.runtime
	$(BIN)/offbeat demo

test: .venv/.dev
	$(BIN)/pytest --numprocesses 2 $(PYTEST_ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.runtime: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable .
	touch $@

# TSB-AD is only the metrics' oracle, and they need none of its heavy requirements.
.venv/.dev: .venv/.runtime
	$(PIP) --editable '.[dev]'
	$(PIP) --no-deps TSB-AD
	touch $@
