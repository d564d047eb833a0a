PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt
# NVIDIA builds Triton for Linux alone. Elsewhere its tests are skipped.
TRITON := $(if $(filter Linux,$(shell uname -s)),.venv-triton/installed)

.PHONY: demo install test test-platform lint bench triton

demo: $(VENV)/core
	$(BIN)/sessionlens demo

install: $(VENV)/dev

test: $(VENV)/dev $(TRITON)
	$(BIN)/pytest $(ARGS)

test-platform: $(VENV)/dev $(TRITON)
	$(BIN)/pytest -m platform $(ARGS)

lint: $(VENV)/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: $(VENV)/dev $(TRITON)
	$(BIN)/python -m benchmarks $(ARGS)

triton: .venv-triton/installed

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/core: pyproject.toml | $(BIN)/pip
	$(PIP) --editable .
	touch $@

$(VENV)/dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(PIP) --editable '.[dev]'
	touch $@ $(VENV)/core

# Its own environment: beside NumPy 2, this Triton answers with empty tensors.
.venv-triton/installed:
	$(PYTHON) -m venv .venv-triton
	.venv-triton/bin/pip install --quiet --disable-pip-version-check \
		nvidia-pytriton==0.7.0 onnxruntime 'numpy<2'
	touch $@
