# Every target sets up what it needs in $(VENV).
PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
INSTALL = $(BIN)/python -m pip install --quiet --no-compile

.PHONY: demo test test-slow lint benchmark weights graphs

demo: $(VENV)/light
	$(BIN)/gricean interpret examples/stories.jsonl

test: $(VENV)/test
	$(BIN)/pytest --quiet

test-slow: $(VENV)/dev
	$(BIN)/pytest --quiet -m slow -rs

lint: $(VENV)/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: $(VENV)/dev
	$(BIN)/python benchmarks/everything.py

# The two variables let glibc reuse a step's memory, and not hand it back to the system each time.
weights: $(VENV)/text
	MALLOC_TRIM_THRESHOLD_=8000000000 MALLOC_MMAP_THRESHOLD_=1000000000 \
		$(BIN)/python training/recipe.py src/gricean/text/grounded/weights.safetensors

graphs: $(VENV)/dev
	$(BIN)/python training/export.py src/gricean/text/backends/graphs

# With bytecode, so that the demo starts as quickly as it will for a user.
$(VENV)/light: pyproject.toml
	@echo "Installing gricean into $(VENV). This takes a minute or so, once."
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --editable .
	@touch $@

$(VENV)/text: $(VENV)/light
	$(INSTALL) torch==2.13.0 --editable ".[text]"
	@touch $@

$(VENV)/test: $(VENV)/text
	$(INSTALL) --editable ".[text,serve,fit,test]"
	@touch $@

$(VENV)/dev: $(VENV)/test
	$(INSTALL) --editable ".[text,serve,fit,test,dev]"
	@touch $@
