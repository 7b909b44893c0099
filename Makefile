PYTHON ?= python3
CORES ?= all
BIN := .venv/bin

.PHONY: run paper test lint lowest bench soak schema pins

run: .venv/ready ## the default run
	@$(BIN)/nnsweep run config/config.yaml --cores $(CORES)

paper: .venv/ready ## the long run
	@$(BIN)/nnsweep run config/paper.yaml --cores $(CORES)

test: .venv/ready ## a third process fills the waits, and idle BLAS threads must not spin
	OPENBLAS_THREAD_TIMEOUT=4 tests/with-slurm $(BIN)/pytest -n 3 --dist loadfile --no-loadscope-reorder -rs

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lowest: .venv/ready ## a small workflow on the lowest versions of the dependencies
	.ci/lowest

bench: .venv/ready ## ours beside the peers
	$(BIN)/pip install --quiet --constraint requirements.txt -e ".[bench]"
	$(BIN)/python -m benchmarks $(ONLY)

soak: .venv/ready ## a long sweep on a Slurm that misbehaves; needs root
	tests/with-slurm $(BIN)/python -m benchmarks.soak $(MINUTES)

schema: .venv/ready ## after a change to nnsweep/pipeline/config.py
	$(BIN)/python -c "from nnsweep.pipeline.config import schema; print(schema())" > workflow/schemas/config.schema.json

pins: ## after a change to the dependencies
	$(BIN)/uv pip compile pyproject.toml --extra dev --extra docs --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file requirements.txt

.venv/ready: requirements.txt pyproject.toml
	@$(PYTHON) -c "import sys; sys.version_info >= (3, 11) or sys.exit('nnsweep needs Python 3.11 or newer, as in: make run PYTHON=python3.12')"
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-deps --no-compile --requirement requirements.txt
	$(BIN)/pip install --quiet --no-deps --no-build-isolation -e .
	@# On all cores, and without the libraries' own tests: pip takes twice as long. Like pip, pass over failures.
	$(BIN)/python -m compileall -qq -j 0 -x '/tests/' nnsweep .venv/lib || true
	@touch $@
