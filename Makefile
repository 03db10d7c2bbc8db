PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
SCENARIO ?= ubuntu-repo-cloud-openclaw

.PHONY: run console test test-slow test-install test-real docs prove prove-part bench bench-hosts lint lint-workflows format

# Run the baseline scenario against the stand-in product.
run: $(VENV)/.has-test
	$(BIN)/seatrial run $(SCENARIO) --target rehearsal --headless

console: $(VENV)/.has-test
	$(BIN)/seatrial

test: $(VENV)/.has-test
	$(BIN)/python -m pytest -n auto --dist loadfile

# The console's screens, whole scenarios, the manual's examples, the workflows, and upgrades.
test-slow: $(VENV)/.has-test
	$(BIN)/python -m pytest -n auto -m 'slow and not install'

# Installs a wheel and a git URL into new environments, so it needs git and a package index.
test-install: $(VENV)/.has-test
	$(BIN)/python -m pytest -n auto -m install

# Starts a real sshd, Docker engine and agent hosts. It needs root and micromamba, on Debian or Ubuntu.
test-real: $(VENV)/.has-test $(VENV)/real/.fetched $(VENV)/hosts/.fetched
	SEATRIAL_REAL_HOSTS=$(abspath $(VENV)/hosts) \
		tests/real/isolated.sh $(VENV)/real $(BIN)/python -m pytest -m real

$(VENV)/hosts/.fetched: tests/real/fetch_hosts.sh | $(BIN)/pip
	tests/real/fetch_hosts.sh $(VENV)/hosts
	@touch $@

$(VENV)/real/.fetched: tests/real/fetch.sh | $(BIN)/pip
	tests/real/fetch.sh $(VENV)/real $(BIN)/python
	@touch $@

# Renews docs/reference from the code, and pins the names that the manual has begun to show.
docs: $(VENV)/.has-test
	SEATRIAL_APPROVE=1 $(BIN)/python -m pytest -q tests/docs/test_references.py \
		tests/released/test_interface.py

# Every scenario must pass as a rehearsal, every fault be caught, and every check be able to fail.
prove: $(VENV)/.has-test
	$(BIN)/seatrial prove --all --where pack=nemoclaw

# What fits into CI's time: no walks, and a quarter of the faults, which the commit chooses.
prove-part: $(VENV)/.has-test
	$(BIN)/seatrial prove --all --where pack=nemoclaw --where 'explore!=*' \
		--shard $$((0x$$(git rev-parse --short=6 HEAD) % 4 + 1))/4

# As root it starts an sshd, for the row on SSH.
ifeq ($(shell id -u),0)
bench: $(VENV)/real/.fetched
bench: ISOLATED := tests/real/isolated.sh $(VENV)/real
endif
bench: $(VENV)/.has-test $(VENV)/.has-bench
	$(ISOLATED) $(BIN)/python tests/benchmarks/engine_speed.py
	$(BIN)/python tests/benchmarks/console_speed.py
	$(BIN)/python tests/benchmarks/triage_speed.py

bench-hosts: $(VENV)/.has-test $(VENV)/hosts/.fetched
	$(BIN)/python tests/benchmarks/hosts_speed.py $(VENV)/hosts/hermes/bin/hermes

lint: $(VENV)/.has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyright --pythonpath $(BIN)/python
	$(BIN)/lint-imports

lint-workflows: $(VENV)/actionlint
	PATH="$(abspath $</bin):$$PATH" actionlint

$(VENV)/actionlint: | $(BIN)/pip
	micromamba create --yes --quiet --prefix $(abspath $@) --channel conda-forge actionlint shellcheck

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
