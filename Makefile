PYTHON ?= python3
OLD_PYTHON ?= python3.11
CORES ?= 2
BIN := .venv/bin
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses $(CORES)
INSTALLED := .venv/installed

.PHONY: demo install lint format test test-long bench parity
.DELETE_ON_ERROR:

demo: $(INSTALLED)
	$(BIN)/snakemake --cores $(CORES) demo
	@echo "Open results/demo/report.html"

install: $(INSTALLED)

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/snakefmt --check Snakefile workflow/rules

format: $(INSTALLED)
	$(BIN)/ruff format .
	$(BIN)/snakefmt Snakefile workflow/rules

test: $(INSTALLED)
	$(PYTEST) -m "not long and not accuracy" --dist loadfile

test-long: $(INSTALLED)
	$(PYTEST) -m long --dist loadgroup --durations=10

bench: $(INSTALLED) .venv-boxmot11
	$(BIN)/python benchmarks/speed.py

parity: $(INSTALLED) .venv-boxmot11
	$(BIN)/python benchmarks/tracker_parity.py
	$(BIN)/python benchmarks/detector_parity.py
	$(BIN)/python benchmarks/identities.py
	$(BIN)/python benchmarks/tuning.py
	$(BIN)/python benchmarks/calibration.py
	$(PYTEST) -m accuracy

# The pins are complete, and --no-deps keeps out the OpenCV that needs libGL.
$(INSTALLED): envs/requirements.txt envs/boxmot.txt pyproject.toml
	$(PYTHON) -m venv --clear .venv
	$(BIN)/pip install --no-deps -r envs/requirements.txt
	$(BIN)/pip install --no-deps --ignore-requires-python -r envs/boxmot.txt
	$(BIN)/pip install --no-deps -e .
	touch $@

.venv-boxmot11: envs/boxmot11.txt
	$(OLD_PYTHON) -m venv --clear $@
	$@/bin/pip install --no-deps -r $< || { rm -r $@; false; }
	touch $@
