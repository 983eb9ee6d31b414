.PHONY: example-images lint-python

EXAMPLE := dist/example
PRECAST ?= go run ./cmd/precast

example-images: ## Build the example provider and a stand-in distribution, and lock them
	rm -rf $(EXAMPLE)
	go run ./internal/tools/exampleimages $(EXAMPLE)
	$(PRECAST) provider build $(EXAMPLE)/keyword-guard --base $(EXAMPLE)/base --layout $(EXAMPLE)/images \
		--tag registry.example.com/precast/keyword-guard:0.1.0
	$(PRECAST) lock -f examples/guard --from $(EXAMPLE)/images --update

PYTHON_SOURCES := generators/internal/workload/installer examples/keyword-guard/src

lint: lint-python

lint-python:
	hack/tools.sh lint
	ruff check $(PYTHON_SOURCES)
	ruff format --check $(PYTHON_SOURCES)
	mypy --strict --python-version 3.10 generators/internal/workload/installer
	mypy --strict --ignore-missing-imports examples/keyword-guard/src
