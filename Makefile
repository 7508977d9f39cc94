PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test test-browser lint lint-js docs bench

# The demo reads no data and draws nothing, so it needs few of the dependencies.
DEMO_NEEDS := lazy-loader networkx numpy scipy tqdm

demo: .demo/installed
	.demo/bin/python -m dagovb analyze examples/college.dag

test: .venv/with-test
	$(BIN)/pytest -q

# These two are for the editor. One needs Chromium, and the other Node.js.
test-browser: .venv/with-test .venv/with-browser
	DAGOVB_BROWSER=1 $(BIN)/pytest -q tests/editor

lint-js:
	npm ci --no-audit --no-fund
	npm run lint

lint: .venv/with-test .venv/with-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/with-docs
	$(BIN)/mkdocs build --strict

bench: .venv/with-bench .venv/with-browser
	$(BIN)/python -m benchmarks

# Not python: a venv that fails halfway, as on Debian without python3-venv, has that but no pip.
$(BIN)/pip:
	$(PYTHON) -m venv .venv

.demo/installed:
	$(PYTHON) -m venv .demo
	.demo/bin/python -m pip install --quiet $(DEMO_NEEDS)
	touch $@

.venv/with-%: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --editable ".[$*]"
	touch $@
