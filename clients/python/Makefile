# The root Makefile generates, lints and tests the Python code.
PYTHON ?= python3
PIP := build/venv/bin/python -m pip --quiet --disable-pip-version-check
SOURCES := $(shell find rearview -name __pycache__ -prune -o -print)

.PHONY: driver quick-start
.DELETE_ON_ERROR:

driver: build/driver build/async-driver

quick-start:
	$(PYTHON) scripts/quick_start.py

build/driver build/async-driver: driver/launch.sh build/venv/.ready
	install -m 755 $< $@

# The wheel, on the oldest dependencies that it allows.
build/venv/.ready: pyproject.toml README.md LICENSE scripts/minimum_versions.py $(SOURCES)
	rm -rf build/venv build/dist
	$(PYTHON) -m venv build/venv
	$(PYTHON) scripts/minimum_versions.py >build/minimum-versions.txt
	$(PIP) wheel --no-deps --wheel-dir build/dist .
	$(PIP) install --requirement build/minimum-versions.txt build/dist/*.whl
	touch $@
