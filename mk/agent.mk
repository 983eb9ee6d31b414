.PHONY: image bench-agent

image: ## Build the agent's image into bin/precast-agent.tar. Options: IMAGE=name:tag, PUSH=1, ARCH=amd64,arm64, CA_BUNDLE=file
	mkdir -p bin
	go run ./internal/tools/agentimage -output bin/precast-agent.tar -arch "$(or $(ARCH),$(shell go env GOARCH))" \
		$(if $(IMAGE),-tag "$(IMAGE)") $(if $(CA_BUNDLE),-ca-bundle "$(CA_BUNDLE)") $(if $(filter 1,$(PUSH)),-push)

bench-agent: tools ## Measure the agent's size, and its memory with 200 spokes
	KUBEBUILDER_ASSETS="$$(hack/tools.sh assets)" go test -run '^$$' -bench . -benchtime 1x -timeout 30m ./internal/agent/fleet/e2e
