# make study [STUDY=name] [ARGS='--set repeats=5']   run a study, the quickstart by default
# make test                                          every check and test
# make test-fast                                     the tests that take under a minute together

STUDY ?= quickstart
PYTHON ?= python3
WORKERS ?= 3

BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)
# Without bytecode, Snakemake takes three times as long to start.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: study test test-fast lint packages

study: .venv/installed
	$(BIN)/perfstudy run $(STUDY) $(ARGS)

test: packages lint
	$(BIN)/pytest -n $(WORKERS) --dist worksteal

test-fast: .venv/installed-for-tests
	$(BIN)/pytest -n 2 --dist worksteal -m 'not slow'

lint: .venv/installed-for-tests
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/snakefmt --check Snakefile workflow/rules
	$(BIN)/snakemake --lint

packages:
	@tests/install-packages

.venv/installed: pyproject.toml
	@./make-venv '$(PYTHON)' --editable .
	@touch $@

.venv/installed-for-tests: pyproject.toml
	@./make-venv '$(PYTHON)' --editable '.[test]'
	@touch $@ .venv/installed
