# One set of build flags everywhere, so that Go's cache serves every target.
export CGO_ENABLED := 0
export GOFLAGS := -trimpath $(filter-out -trimpath,$(shell go env GOFLAGS))

TOOLS := $(CURDIR)/.tools
export PATH := $(PATH):$(TOOLS)/bin

# The linter's cache holds absolute paths, so one that two checkouts share reports findings in the other's files.
export GOLANGCI_LINT_CACHE := $(TOOLS)/lint-cache

.PHONY: build test test-page test-validation test-flux test-argocd race fuzz lint generate generated corpus tools

build: ## Build bin/precast and bin/precast-agent
	go build -o bin/ ./cmd/...

# The fleet's scenarios run three API servers and wait on time-outs, so they get the machine to themselves.
test: tools ## Run every test, against real API servers
	KUBEBUILDER_ASSETS="$$(hack/tools.sh assets)" go test -timeout 30m $$(go list ./... | grep -v -e /agent/fleet/e2e -e /testing/node/servers)
	KUBEBUILDER_ASSETS="$$(hack/tools.sh assets)" go test -timeout 30m ./internal/agent/fleet/e2e

test-page: ## Try the page of a review in a real Chromium, and time how long the largest takes to open
	hack/tools.sh browser
	go test -tags browser -run 'Page|Link|Browser' -bench OpeningThePage -benchtime 5x ./internal/report

test-validation: tools ## Send 100,000 broken objects to precast and to a real API server, and compare the verdicts
	KUBEBUILDER_ASSETS="$$(hack/tools.sh assets)" go test -timeout 3h -v -run TestBrokenObjects ./internal/check/admission -breakages 100000

test-flux: tools ## Compare with Flux's real controllers in the folder that FLUX_DIR names, and sync to them
	KUBEBUILDER_ASSETS="$$(hack/tools.sh assets)" go test -tags flux -count=1 -timeout 30m -run TestRealFlux ./internal/testing/e2e

test-argocd: tools ## Compare with the real Argo CD that ARGOCD_BIN names, and sync to it, on a network that has only loopback
	go test -c -tags argocd -o bin/argocd.test ./internal/testing/e2e
	assets="$$(hack/tools.sh assets)" && cd internal/testing/e2e && KUBEBUILDER_ASSETS="$$assets" unshare --map-root-user --net \
		sh -c 'ip link set lo up && ../../../bin/argocd.test -test.v -test.timeout 30m -test.run TestRealArgoCD'

race: tools ## Run the tests of concurrent code under the race detector
	KUBEBUILDER_ASSETS="$$(hack/tools.sh assets)" CGO_ENABLED=1 go test -race -vet=off -timeout 40m ./internal/agent/... ./internal/engine
	CGO_ENABLED=1 go run -race ./cmd/precast check

fuzz: ## Run every fuzz target for FUZZTIME (default 2m)
	hack/fuzz.sh $(or $(FUZZTIME),2m)

lint: ## Run the linters and the type checkers
	hack/tools.sh lint
	golangci-lint run --timeout 30m ./...
	go vet ./...
	cd internal/tools/genschemas && golangci-lint run ./...
	cue fmt --check --files schemas examples

generate: ## Rewrite every generated file
	go generate ./...
	go run ./cmd/precast render

generated: ## Fail if a generated file is out of date
	go mod tidy -diff
	go run ./cmd/precast check
	hack/unchanged.sh $(MAKE) generate
	cd internal/tools/genschemas && go mod tidy -diff && go test .

corpus: tools ## Test against the real files in the folder CORPUS, which has llsd/, configs/, ogx/ and ogx-configs/
	KUBEBUILDER_ASSETS="$$(hack/tools.sh assets)" PRECAST_CORPUS="$(abspath $(CORPUS))" go test -tags corpus -run '^TestCorpus' \
		$$(grep -rl --include='*_test.go' '^//go:build corpus' cmd generators internal | xargs -n1 dirname | sort -u | sed 's|^|./|')

tools:
	hack/tools.sh test

include $(wildcard mk/*.mk)
