# SUITE names the suites of test-chaos: any in systems/suites, or files.
# RUNTIME, SEED and DURATION replace what the scenarios of test-chaos say.
OVERRIDES = $(if $(RUNTIME),--runtime '$(RUNTIME)') $(if $(SEED),--seed '$(SEED)') $(if $(DURATION),--duration '$(DURATION)')
# The race detector needs a C compiler. `make test RACE=` goes without.
RACE ?= $(if $(filter 1,$(shell go env CGO_ENABLED)),-race)
BENCH ?= .
DIST ?= dist
DIST_FLAGS ?= -trimpath -buildvcs=auto -ldflags=-s
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64

.PHONY: build dist test test-chaos nightly nightly-hunt nightly-tests lint proto bench bugs clean

# Static, so that the same file runs as the agent in a FROM scratch image.
build:
	CGO_ENABLED=0 go build -o bin/ ./cmd/mutiny

# One archive for each platform. Those for macOS and Windows carry the Linux agent that Docker needs.
dist:
	@set -e; mkdir -p '$(DIST)'; stage=$$(mktemp -d); trap 'rm -rf "$$stage"' EXIT; \
	build() { CGO_ENABLED=0 GOOS=$$1 GOARCH=$$2 go build $(DIST_FLAGS) -o "$$3" ./cmd/mutiny; }; \
	for platform in $(PLATFORMS); do \
		os=$${platform%/*}; arch=$${platform#*/}; name=mutiny-$$os-$$arch; \
		build $$os $$arch "$$stage/$$name/"; \
		[ $$os = linux ] || build linux $$arch "$$stage/$$name/mutiny-linux-$$arch"; \
		cp -R README.md docs "$$stage/$$name"; \
		tar -czf '$(DIST)'/$$name.tar.gz -C "$$stage" $$name; \
		echo '$(DIST)'/$$name.tar.gz; \
	done

test:
	@docker info >/dev/null 2>&1 || echo 'No Docker engine answers: tests that need one are skipped (they fail under CI=true).'
	go test $(RACE) ./...

test-chaos: build
	bin/mutiny suite $(strip $(SUITE) $(OVERRIDES))

# The hunts, then the slow tests whatever the hunts found. Of several shards only the first runs the tests.
nightly:
	$(MAKE) -k -j1 nightly-hunt $(if $(filter 0/%,$(or $(SHARD),0/1)),nightly-tests)

nightly-hunt: build
	bin/mutiny nightly $(strip $(SYSTEMS) $(if $(BUDGET),--budget '$(BUDGET)') $(if $(SHARD),--shard '$(SHARD)') \
		$(if $(NIGHT),--night '$(NIGHT)') $(if $(RUNTIME),--runtime '$(RUNTIME)') $(if $(MAX_DISK),--max-disk '$(MAX_DISK)'))

# One package at a time, since live clusters that starve each other prove nothing.
nightly-tests: build
	CGO_ENABLED=0 go test -tags nightly -count 1 -p 1 -timeout 2h ./...
	bin/mutiny suite raft faults

lint:
	go vet -tags nightly ./...
	golangci-lint run ./...

proto:
	proto/generate.sh

# One package at a time, so that benchmarks do not compete for cores.
bench:
	CGO_ENABLED=0 go test -p 1 -run '^$$' -bench '$(BENCH)' -timeout 2h ./...

# How soon blind hunts find each planted bug. FLAGS=-h lists the options.
bugs:
	CGO_ENABLED=0 go run ./cmd/bugtable $(if $(RUNTIME),-runtime '$(RUNTIME)') $(FLAGS)

clean:
	rm -rf bin dist
