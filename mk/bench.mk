.PHONY: bench

bench: build ## Time precast beside kustomize, Helm and conftest; BENCH passes flags, such as -sizes 10,100
	hack/tools.sh bench
	go run ./internal/tools/bench -precast "$(CURDIR)/bin/precast" $(BENCH)
