PYTHON ?= python3
VENV ?= .venv
DEMO ?= demo
# CONSTRAINTS names a file of versions for pip to keep to.
INSTALL = $(VENV)/bin/pip install --quiet $(if $(CONSTRAINTS),--constraint $(CONSTRAINTS)) --editable
# Each file goes to one core, in the order that tests/conftest.py sets.
PYTEST = $(VENV)/bin/pytest -q -rsfE -n auto --dist loadfile --no-loadscope-reorder

.PHONY: demo test test-all lint

demo: $(VENV)/installed
	$(VENV)/bin/autograder demo --out $(DEMO)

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
	$(VENV)/bin/python .ci/install-lean $(if $(CONSTRAINTS),--constraint $(CONSTRAINTS))
	touch $@

$(VENV)/installed-lint: $(VENV)/installed
	$(INSTALL) ".[lint]"
	touch $@

# JupyterLab brings rfc3987-syntax, and works without it. It adds over a second to `import otter`.
$(VENV)/installed-test: $(VENV)/installed
	$(INSTALL) ".[test]"
	$(VENV)/bin/pip uninstall --quiet --yes rfc3987-syntax
	touch $@
