PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint lock
.DEFAULT_GOAL := demo

.venv/.installed: pyproject.toml requirements-dev.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "rubricproof needs Python 3.11 or newer: run make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint requirements-dev.txt --editable .
	@touch $@

.venv/.dev: .venv/.installed
	$(BIN)/pip install --quiet --requirement requirements-dev.txt
	@touch $@

demo: .venv/.installed
	$(BIN)/rubricproof audit
	@echo
	$(BIN)/rubricproof report recorded/sample45 --recorded --show --out runs/recorded.html

test: .venv/.dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Needs uv.
lock:
	uv pip compile pyproject.toml --extra parquet --group dev --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file requirements-dev.txt

-include $(wildcard make/*.mk)
