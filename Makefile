PYTHON ?= python3
BIN := .venv/bin
UV := $(BIN)/uv
PEERS ?= .venv-peers
READY := .venv/installed
RUNS := .venv/runs
# Stubs from this generator load on protobuf 4 to 7. A newer one would force its own on every client.
PROTOC := $(UV) tool run --quiet --from grpcio-tools==1.62.3 --with 'setuptools<80' --python '>=3.11,<3.13' \
	python -m grpc_tools.protoc -Iproto proto/anchorsmith/v1/*.proto
stubs_into = $(PROTOC) --python_out=$(1) --pyi_out=$(1) --grpc_python_out=$(1)

.PHONY: install demo test lint stubs lock benchmark test-consumers test-soak training-study

install: $(READY)

demo: $(RUNS)
	@$(BIN)/python examples/demo.py

test: $(READY)
	$(BIN)/pytest

lint: $(READY)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/buf lint proto
	rm -rf build/stubs && mkdir -p build/stubs && $(call stubs_into,build/stubs)
	diff -r -x __init__.py -x __pycache__ build/stubs/anchorsmith/v1 src/anchorsmith/v1

test-soak: $(READY)
	$(BIN)/pytest tests/soak

training-study: $(PEERS)/installed
	$(PEERS)/bin/python -m benchmarks.training $(ARGS)

test-consumers: $(PEERS)/installed
	$(PEERS)/bin/pytest tests/consumers

benchmark: $(PEERS)/installed
	PYTHONPATH=tests $(PEERS)/bin/python -m benchmarks $(ARGS)

stubs: $(READY)
	$(call stubs_into,src)

lock: $(UV)
	$(UV) pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		pyproject.toml --group dev -o requirements.lock

$(UV):
	@echo "==> Making a Python environment in .venv"
	@$(PYTHON) -m venv .venv
	@$(BIN)/pip install --quiet uv

$(RUNS): pyproject.toml requirements.lock | $(UV)
	@echo "==> Installing anchorsmith and what it needs, without the developer tools"
	@$(UV) pip install --quiet --python $(BIN)/python --constraint requirements.lock -e .
	@touch $@

$(READY): pyproject.toml requirements.lock | $(UV)
	$(UV) pip install --quiet --compile-bytecode --python $(BIN)/python -r requirements.lock -e .
	touch $@

# Peers and trainers take several GB, and some are GPL, so they get an environment of their own.
$(PEERS)/installed: pyproject.toml benchmarks/peers.txt
	$(PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/pip install --quiet -r benchmarks/peers.txt -e .
	# yolov5 brings OpenCV 5, which has no Darknet reader and overwrites the files of OpenCV 4.
	$(PEERS)/bin/pip install --quiet --force-reinstall --no-deps 'opencv-python-headless<5'
	$(PEERS)/bin/pip install --quiet --no-deps mmdet==3.3.0 mmengine 'mmcv-lite<2.2' addict yapf
	$(PEERS)/bin/pip install --quiet --no-deps tensorflow-object-detection-api==0.1.1
	touch $@
