PYTHON ?= python3
VENV ?= .venv
# CONSTRAINTS names a file of versions for pip to keep to.
INSTALL = $(VENV)/bin/pip install --quiet $(if $(CONSTRAINTS),--constraint $(CONSTRAINTS)) --editable
PYTEST = $(VENV)/bin/pytest -q -rsfE -n auto --dist loadfile

.PHONY: demo test test-all lint

demo: $(VENV)/installed
	$(VENV)/bin/autograder demo --out demo

test: $(VENV)/installed-test
	$(PYTEST) $(or $(TESTS),--only quick)

test-all: $(VENV)/installed-test
	$(PYTEST)

lint: $(VENV)/installed-lint
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports

# The Python that comes with macOS is 3.9, and its pip would fail without saying why.
$(VENV)/installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 10) or sys.exit("This needs Python 3.10 or later. Name one, as in: make demo PYTHON=python3.13")'
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) .
	touch $@

$(VENV)/installed-%: $(VENV)/installed
	$(INSTALL) ".[$*]"
	touch $@
