PYTHON ?= python3
CORES ?= all
BIN := .venv/bin

.PHONY: run models paper test docs lint lowest bench soak schema pins

run: .venv/ready ## the default run
	@$(BIN)/nnsweep run config/config.yaml --cores $(CORES)

models: .venv/ready ## a figure for each model
	@$(BIN)/nnsweep run config/models.yaml --cores $(CORES)

paper: .venv/ready ## the long run
	@$(BIN)/nnsweep run config/paper.yaml --cores $(CORES)

test: .venv/tools ## a third process fills the waits, and idle BLAS threads must not spin
	OPENBLAS_THREAD_TIMEOUT=4 tests/with-slurm $(BIN)/pytest -n 3 --dist loadfile --no-loadscope-reorder -rs

docs: .venv/tools ## the manual as a site: open site/index.html
	$(BIN)/python -m docs.generate
	$(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env --conf-dir docs . site

lint: .venv/tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lowest: .venv/tools ## a small workflow on the lowest versions of the dependencies
	.ci/lowest

bench: .venv/tools ## ours beside the peers
	$(BIN)/pip install --quiet --constraint requirements-dev.txt -e ".[bench]"
	$(BIN)/python -m benchmarks $(ONLY)

soak: .venv/tools ## a long sweep on a Slurm that misbehaves; needs root
	tests/with-slurm $(BIN)/python -m benchmarks.soak $(MINUTES)

schema: .venv/ready ## after a change to nnsweep/pipeline/config.py
	$(BIN)/python -c "from nnsweep.pipeline.config import schema; print(schema())" > workflow/schemas/config.schema.json

PIN := $(BIN)/uv pip compile pyproject.toml --upgrade --universal --python-version 3.15 --no-header --no-annotate --quiet
pins: ## after a change to the dependencies
	$(PIN) --extra dev --extra docs --output-file requirements-dev.txt
	$(PIN) --constraint requirements-dev.txt --output-file requirements.txt

INSTALL := $(BIN)/pip install --quiet --no-deps --no-compile
# On all cores, and without the libraries' own tests: pip takes twice as long. Like pip, pass over failures.
COMPILE := $(BIN)/python -m compileall -qq -j 0 -x '/tests/' nnsweep .venv/lib || true

.venv/ready: requirements.txt pyproject.toml ## only what a run needs
	@$(PYTHON) -c "import sys; sys.version_info >= (3, 15) or sys.exit('nnsweep needs Python 3.15 or newer, as in: make run PYTHON=python3.15')"
	$(PYTHON) -m venv .venv
	$(INSTALL) --requirement requirements.txt
	$(INSTALL) -e .
	$(COMPILE)
	@touch $@

.venv/tools: .venv/ready requirements-dev.txt ## and the tools for tests and the manual
	$(INSTALL) --requirement requirements-dev.txt
	$(COMPILE)
	@touch $@
