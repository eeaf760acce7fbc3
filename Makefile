PYTHON ?= $(firstword $(foreach name,python3 python3.13 python3.12 python3.11,$(shell \
	$(name) -c 'import sys; sys.version_info >= (3, 11) and print(sys.executable)' 2>/dev/null)))
BIN := .venv/bin
# More than a small machine has cores, since many tests wait for a scheduler.
WORKERS ?= 4

.PHONY: demo test test-long lint bundles bench clean compiled

demo: .venv/.product
	@$(BIN)/mosaic demo --out demo

test: compiled
	$(BIN)/pytest --numprocesses $(WORKERS) --dist loadgroup

test-long: compiled
	$(BIN)/pytest -m long --numprocesses $(WORKERS) --dist loadgroup

lint: .venv/.tools
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	npm run --silent lint

# After a change to templates/js. The bundles are committed, so that installing needs no Node.
bundles: .venv/.tools
	npm run --silent bundle

bench: compiled
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[bench]'
	$(BIN)/python -m benchmarks $(BENCH)

# Where PYTHONDONTWRITEBYTECODE is set, each run of mosaic would compile it again.
compiled: .venv/.tools
	@$(BIN)/python -m compileall -q mosaic collectors templates

clean:
	rm -rf .venv node_modules demo build dist *.egg-info

$(BIN)/pip:
	$(if $(PYTHON),,$(error mosaic needs Python 3.11 or newer; name one with PYTHON=/path/to/python))
	$(PYTHON) -m venv .venv

.venv/.product: setup.cfg | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

# Without npm, the accessibility tests skip and `make lint` cannot check the JavaScript.
.venv/.tools: setup.cfg package-lock.json | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[test,lint]'
	@if command -v npm >/dev/null; then npm ci --silent --no-audit --no-fund || echo "npm ci failed" >&2; fi
	@touch $@ .venv/.product
