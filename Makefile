PYTHON ?= python3
BIN := .venv/bin
LOWEST := .venv/lowest

.PHONY: demo test test-lowest check benchmark

demo: .venv/.installed
	$(BIN)/swarmstudy run configs/quickstart.toml

test: .venv/.installed-dev
	$(BIN)/python -m pytest -n 2 --dist loadfile

# Every dependency at its lower bound. The second install adds the tools and upgrades nothing.
test-lowest:
	$(PYTHON) -m venv --clear $(LOWEST)
	$(LOWEST)/bin/python -m pip install --quiet uv
	$(LOWEST)/bin/uv pip install --quiet --python $(LOWEST) --resolution lowest-direct -e .
	$(LOWEST)/bin/uv pip install --quiet --python $(LOWEST) -e ".[dev]"
	$(LOWEST)/bin/python -m pytest -n 2 --dist loadfile

check: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# DATA is a folder with suite/, more/ and regression/; see docs/benchmarks.md.
benchmark: .venv/.installed
	$(BIN)/python -m pip install --quiet -e ".[peers]"
	$(BIN)/python -m pip install --quiet --no-deps mealpy opfunu
	$(BIN)/python -m benchmarks "$(DATA)" $(ONLY)

.venv/.installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -e .
	touch $@

.venv/.installed-dev: .venv/.installed
	$(BIN)/python -m pip install --quiet -e ".[dev]"
	touch $@
