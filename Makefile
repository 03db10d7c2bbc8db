PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
SCENARIO ?= ubuntu-repo-cloud-openclaw

.PHONY: run console test test-install test-real prove prove-some bench lint format

# Run the baseline scenario against the stand-in product.
run: $(VENV)/.has-test
	$(BIN)/seatrial run $(SCENARIO) --target rehearsal --headless

console: $(VENV)/.has-test
	$(BIN)/seatrial

test: $(VENV)/.has-test
	$(BIN)/python -m pytest -n auto

# Installs a wheel and a git URL into new environments, so it needs git and a package index.
test-install: $(VENV)/.has-test
	$(BIN)/python -m pytest -n auto -m install

# Starts a real sshd and a real Docker engine, so it needs root on a Debian-family Linux.
test-real: $(VENV)/.has-test $(VENV)/real/.fetched
	tests/real/isolated.sh $(VENV)/real $(BIN)/python -m pytest -m real

$(VENV)/real/.fetched: tests/real/fetch.sh | $(BIN)/pip
	tests/real/fetch.sh $(VENV)/real $(BIN)/python
	@touch $@

# Every scenario must pass as a rehearsal, every fault be caught, and every check be able to fail.
prove: $(VENV)/.has-test
	$(BIN)/seatrial prove --where pack=nemoclaw

# The whole proof does not fit into CI's time on two cores, so CI runs every tenth fault.
prove-some: $(VENV)/.has-test
	$(BIN)/seatrial prove $$($(BIN)/seatrial list --faults --where pack=nemoclaw | awk 'NR % 10 == 2 { print "--fault=" $$1 }')

# As root it starts an sshd, for the row on SSH.
ifeq ($(shell id -u),0)
bench: $(VENV)/real/.fetched
bench: ISOLATED := tests/real/isolated.sh $(VENV)/real
endif
bench: $(VENV)/.has-test $(VENV)/.has-bench
	$(ISOLATED) $(BIN)/python tests/benchmarks/engine_speed.py
	$(BIN)/python tests/benchmarks/console_speed.py

lint: $(VENV)/.has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyright --pythonpath $(BIN)/python
	$(BIN)/lint-imports

format: $(VENV)/.has-lint
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and \
		"seatrial needs Python 3.11 or newer. Name one: make PYTHON=python3.11")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/.has-%: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt -e '.[$*]'
	@touch $@

.PRECIOUS: $(VENV)/.has-%
