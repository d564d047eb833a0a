# ONNX Runtime has no build for Python 3.15.
PYTHON ?= python$(shell cat .python-version)
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/pip install --quiet --disable-pip-version-check
# Triton and the deployment tools need Linux and micromamba. Without them, their tests are skipped.
MAMBA := $(and $(filter Linux,$(shell uname -s)),$(shell command -v micromamba))
TRITON := $(if $(MAMBA),.venv-triton/installed)
TOOLS := $(if $(MAMBA),.tools/installed)
CREATE := micromamba create --quiet --yes --channel conda-forge --prefix
PREFIX ?= sessionlens
TAG ?= $(shell sed -n 's/^appVersion: //p' deploy/helm/Chart.yaml)

.PHONY: demo install test test-platform test-browser test-privacy lint bench triton tools
.PHONY: up down status admin images check-deploy smoke-compose

demo: $(VENV)/demo
	$(BIN)/sessionlens demo

install: $(VENV)/dev

test: $(VENV)/dev $(TRITON) $(TOOLS)
	$(BIN)/pytest --numprocesses 2 --dist loadfile $(ARGS)

test-platform: $(VENV)/dev $(TRITON) $(TOOLS)
	$(BIN)/pytest -m platform $(ARGS)

test-browser: $(VENV)/dev
	$(BIN)/pytest tests/browser $(ARGS)

test-privacy: $(VENV)/dev $(TRITON)
	$(BIN)/pytest tests/privacy $(ARGS)

lint: $(VENV)/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: $(VENV)/dev $(TRITON)
	$(BIN)/python -m benchmarks $(ARGS)

up:
	@deploy/compose/up

down:
	docker compose down

status:
	@deploy/compose/status

admin:
	@docker compose run --rm --no-deps migrate create-admin "$(or $(NAME),$(error give NAME=...))"

images:
	set -e; for image in server asr monitor trainer triton; do \
		docker build --target $$image --tag $(PREFIX)/$$image:$(TAG) .; \
	done

check-deploy: $(VENV)/dev $(TRITON) $(TOOLS)
	$(BIN)/pytest tests/deploy -rs $(ARGS)

# It adds accounts and sessions, so it is only for a deployment that will be thrown away.
smoke-compose: $(VENV)/dev
	TEST_COMPOSE=1 $(BIN)/pytest tests/deploy/test_smoke.py $(ARGS)

triton: .venv-triton/installed

tools: .tools/installed

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/demo: pyproject.toml | $(BIN)/pip
	$(PIP) --editable '.[server,monitor]'
	touch $@

$(VENV)/dev: pyproject.toml | $(BIN)/pip
	$(PIP) --editable '.[dev]'
	touch $@ $(VENV)/demo

.venv-triton/installed: deploy/triton-requirements.txt
	rm -rf .venv-triton
	$(CREATE) "$(CURDIR)/.venv-triton" python=3.12 pip
	.venv-triton/bin/pip install --quiet --root-user-action ignore --requirement $<
	touch $@

.tools/installed: deploy/tools.txt
	rm -rf .tools
	$(CREATE) "$(CURDIR)/.tools" --file $<
	touch $@
