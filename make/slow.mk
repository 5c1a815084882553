PEER_ENV ?= .venv-peer
SERVE_ENV ?= .venv-serve
TORCH ?= torch==2.13.0

.PHONY: bench test-faults test-served test-install fuzz

$(PEER_ENV)/.installed:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet inspect-ai openai
	@touch $@

$(SERVE_ENV)/.installed:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet $(TORCH)
	$(@D)/bin/pip install --quiet $(TORCH) 'transformers[serving]' requests
	@touch $@

bench: .venv/.dev $(PEER_ENV)/.installed bench-import bench-report
	$(BIN)/python benchmarks/speed.py --peer $(PEER_ENV)/bin/python

test-faults: .venv/.dev
	$(BIN)/pytest -m 'slow or not slow' tests/faults

test-served: .venv/.dev $(SERVE_ENV)/.installed
	TRANSFORMERS=$(abspath $(SERVE_ENV))/bin/transformers $(BIN)/pytest -m slow -s tests/slow/test_served.py

test-install: .venv/.dev
	$(BIN)/pytest -m slow tests/slow/test_install.py

fuzz: .venv/.dev
	PROPERTY_RUNS=10000 $(BIN)/pytest --numprocesses auto tests/formats/test_any_input.py \
		tests/calls/test_reply_properties.py
