# Each target installs what it needs into .venv, at the versions in constraints.txt.
VENV ?= .venv
PYTHON = $(VENV)/bin/python
PIP = -m pip install --quiet --disable-pip-version-check
INSTALL ?= $(PYTHON) $(PIP)
VERSION := $(shell cat .python-version)
# A file's tests share their fixtures, so each file goes whole to one of two processes.
PYTEST = -m pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder $(TESTS)

.PHONY: install demo test lint stress bench bundled bundled-lines

install: $(VENV)/demo.installed

demo: install
	$(VENV)/bin/glyphparts run demo

test: $(VENV)/dev.installed
	$(PYTHON) $(PYTEST)

lint: $(VENV)/train.installed
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy

# The parts are independent, so `make -j2 stress` is quicker.
stress: stress-kills stress-unattended stress-read_errors stress-mutations

stress-%: $(VENV)/dev.installed
	$(PYTHON) tests/$*.py

# make bench DATA=folder FONTS="folder ..." [TABLES="crops scenes"]; rewrites the figures of the docs
bench: $(VENV)/dev.installed
	$(PYTHON) -m benchmarks --data $(DATA) $(addprefix --fonts ,$(FONTS)) $(TABLES)
	$(PYTHON) -m benchmarks.headlines

# make bundled [FONTS="folder ..."]
bundled: install
	$(PYTHON) scripts/rebuild_bundled.py $(FONTS)

bundled-lines: install
	$(PYTHON) scripts/renew_bundled_lines.py

# Where this version of Python is not installed, uv fetches it.
$(PYTHON):
	python$(VERSION) -m venv $(VENV) || { \
		python3 -m venv build/uv && build/uv/bin/python $(PIP) uv && \
		build/uv/bin/uv venv --quiet --system-certs --seed --python $(VERSION) $(VENV); }

$(VENV)/demo.installed: pyproject.toml constraints.txt | $(PYTHON)
	$(INSTALL) --constraint constraints.txt --editable ".[demo]"
	touch $@

$(VENV)/dev.installed: pyproject.toml constraints.txt | $(PYTHON)
	$(INSTALL) --constraint constraints.txt --editable ".[demo,dev,dask,s3]"
	touch $@ $(VENV)/demo.installed

$(VENV)/train.installed: $(VENV)/dev.installed
	$(INSTALL) --no-compile --constraint constraints.txt torch wordfreq
	touch $@
