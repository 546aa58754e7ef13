PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: demo test lint site wheel oldest

demo: .venv/.runtime
	$(BIN)/offbeat demo

test: .venv/.test
	$(BIN)/pytest --numprocesses 2 $(PYTEST_ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

site: .venv/.dev
	rm -rf build/manual && mkdir -p build/manual
	cp -R README.md CHANGELOG.md docs examples benchmarks build/manual
	$(BIN)/zensical build --clean --strict

wheel:
	PYTHON=$(PYTHON) .ci/wheel

oldest:
	PYTHON=$(PYTHON) .ci/oldest $(PYTEST_ARGS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.runtime: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable .
	touch $@

# TSB-AD is only the metrics' oracle, and they need none of its heavy requirements.
.venv/.test: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable '.[test]'
	$(PIP) --no-deps TSB-AD
	touch $@ .venv/.runtime

.venv/.dev: .venv/.test
	$(PIP) --editable '.[dev]'
	touch $@
