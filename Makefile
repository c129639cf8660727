# Each target installs what it needs into .venv, at the versions in constraints.txt.
VENV ?= .venv
PYTHON = $(VENV)/bin/python
PIP = $(PYTHON) -m pip install --quiet --disable-pip-version-check
INSTALL ?= $(PIP)
UV = $(VENV)/bin/uv --quiet --system-certs
LOWEST = $(VENV)/lowest
# A file's tests share their fixtures, so each file goes whole to one of two processes.
PYTEST = -m pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder $(TESTS)

.PHONY: install demo test test-lowest lint stress bench bundled bundled-lines

install: $(VENV)/demo.installed

demo: install
	$(VENV)/bin/glyphparts run demo

test: $(VENV)/dev.installed
	$(PYTHON) $(PYTEST)

# Numba's cache lies beside the source, where the two versions would overwrite each other's.
test-lowest: $(LOWEST)/installed
	NUMBA_CACHE_DIR=$(abspath $(LOWEST))/numba $(LOWEST)/bin/python $(PYTEST)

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

$(PYTHON):
	python3 -m venv $(VENV)

$(VENV)/demo.installed: pyproject.toml constraints.txt | $(PYTHON)
	$(INSTALL) --constraint constraints.txt --editable ".[demo]"
	touch $@

$(VENV)/dev.installed: pyproject.toml constraints.txt | $(PYTHON)
	$(INSTALL) --constraint constraints.txt --editable ".[demo,dev,dask,s3]"
	touch $@ $(VENV)/demo.installed

# Always by pip, which takes a CPU build of the pinned PyTorch where the machine is set up with one.
$(VENV)/train.installed: $(VENV)/dev.installed
	$(PIP) --constraint constraints.txt torch wordfreq
	touch $@

# The lowest versions that pyproject.toml allows. The test tools have no bounds, so they are resolved
# afterwards. `train` is left out, as uv would fetch a CUDA build of several GB.
$(LOWEST)/installed: pyproject.toml | $(VENV)/dev.installed
	$(UV) venv --clear --python $(PYTHON) $(LOWEST)
	$(UV) pip compile pyproject.toml --extra dask --extra s3 --resolution lowest-direct \
		--python $(LOWEST) --output-file $(LOWEST)/versions.txt
	$(UV) pip install --python $(LOWEST) --constraint $(LOWEST)/versions.txt \
		--no-compile-bytecode --editable ".[demo,dev,dask,s3]"
	touch $@
