# Each target installs what it needs into .venv, at the versions in constraints.txt.
VENV ?= .venv
PYTHON = $(VENV)/bin/python
INSTALL ?= $(PYTHON) -m pip install --quiet --disable-pip-version-check

.PHONY: install demo test lint stress bench bundled

install: $(VENV)/demo.installed

demo: install
	$(VENV)/bin/glyphparts run demo

test: $(VENV)/dev.installed
	$(PYTHON) -m pytest $(TESTS)

lint: $(VENV)/dev.installed
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy

stress: $(VENV)/dev.installed
	$(PYTHON) tests/mutations.py
	$(PYTHON) tests/kills.py

# make bench DATA=folder FONTS="folder ..." [TABLES="crops scenes"]; rewrites docs/benchmarks.md
bench: $(VENV)/dev.installed
	$(PYTHON) -m benchmarks --data $(DATA) $(addprefix --fonts ,$(FONTS)) $(TABLES)

# make bundled [FONTS="folder ..."]
bundled: install
	$(PYTHON) scripts/rebuild_bundled.py $(FONTS)

$(PYTHON):
	python3 -m venv $(VENV)

$(VENV)/demo.installed: pyproject.toml constraints.txt | $(PYTHON)
	$(INSTALL) --constraint constraints.txt --editable ".[demo]"
	touch $@

$(VENV)/dev.installed: pyproject.toml constraints.txt | $(PYTHON)
	$(INSTALL) --constraint constraints.txt --editable ".[demo,dev,dask,s3]"
	touch $@ $(VENV)/demo.installed
