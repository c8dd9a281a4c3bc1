SHELL := bash
.SHELLFLAGS := -euo pipefail -c
.DEFAULT_GOAL := help

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null)
LDFLAGS := -X github.com/evacuator/evacuator/internal/process/version.version=$(VERSION)
MODULES := $(dir $(wildcard go.mod hack/*/go.mod hack/tools/*/go.mod))
LAB_MODULES := hack/setcontrollers hack/clusterapi hack/clusterapi-kubevirt
GENERATED := api/v1alpha1/zz_generated.deepcopy.go internal/machine/clusterapi/zz_generated.deepcopy.go config/crd/bases config/crd/hub/bases
MANAGER_TESTS := ./test/e2e ./test/faults/... ./test/compatibility
HUB_TESTS := ./test/hub/... ./test/maintenance ./test/commands ./test/work
# The hub shares the manager's reconciler, so it needs only one end-to-end scenario of each kind.
HUB_SAMPLE := WithoutAPolicy|MigrateDisrupts|ReplaceKeepsCapacity|DeleteTakes|RestartWorks|CancelInMid|ARequestEmpties|AHookJob|AnOutage|DryRun|AForcingDeadlineSurvives

# One setting for nearly everything lets all builds share Go's cache.
export CGO_ENABLED := 0

# CI passes RACE=-race, which doubles the time of make test and needs a C compiler.
RACE ?=
# This test decodes hundreds of megabytes, which takes minutes under the race detector, so it runs without.
LARGE_REPLIES := TestAClusterThatExceedsOneResponseIsReadWhole

tool = "$$(hack/tool.sh $(1))"
# Programs are built ahead of the tests, where the wait shows and no timeout runs.
with_lab = LAB_PROGRAMS="$$(hack/lab-programs.sh)" || exit; export LAB_PROGRAMS;

include $(wildcard hack/make/*.mk)

.PHONY: help
help: ## List the targets.
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  %-16s %s\n", $$1, $$2 }' $(MAKEFILE_LIST) | sort

.PHONY: build
build: ## Build the programs into bin/.
	go build -ldflags '$(LDFLAGS)' -o bin/ ./cmd/...

.PHONY: test
test: ## Run the unit and controller tests, in a few minutes. RACE=-race adds the race detector.
	@$(with_lab) $(if $(RACE),CGO_ENABLED=1) GORACE=atexit_sleep_ms=0 go test $(RACE) -count=1 -skip $(LARGE_REPLIES) $$(go list ./... | grep -v -e /test/ -e '/decide$$' -e '/order$$')
	@# The property tests and simulations share no memory, and the race detector would make them ten times as slow.
	@go test -count=1 ./internal/evacuation/decide ./internal/maintenance/order
	@$(with_lab) go test -count=1 -run $(LARGE_REPLIES) ./internal/hub/fleet

# Its name in release v0.1.
.PHONY: test-unit
test-unit: test

.PHONY: test-all
test-all: test test-lab test-tools test-hub ## Run all tests, those in the lab too.

.PHONY: test-lab
test-lab: cluster-api-programs ## Run the lab tests of the manager, one lab at a time.
	@$(with_lab) go test -p 1 -count=1 -timeout 30m $(MANAGER_TESTS)

# It takes all that the other two leave, so that no new package is forgotten.
.PHONY: test-tools
test-tools: cluster-api-programs ## Run the lab tests of the plugin, the charts, the alerts, Cluster API and the lab itself.
	@$(with_lab) go test -p 1 -count=1 -timeout 30m $$(go list ./test/... | grep -vxF "$$(go list $(MANAGER_TESTS) $(HUB_TESTS))")
	@$(MAKE) --no-print-directory e2e-cluster-api

.PHONY: cluster-api-programs
cluster-api-programs:
	@hack/lab-programs.sh clusterapi clusterapi-kubevirt >/dev/null

.PHONY: test-hub
test-hub: cluster-api-programs ## Run the tests of the built hub, and some end-to-end scenarios through it.
	@$(with_lab) go test -p 1 -count=1 -timeout 30m $(HUB_TESTS)
	@$(MAKE) --no-print-directory e2e-hub RUN='$(HUB_SAMPLE)'

.PHONY: lint
lint: ## Run go vet and golangci-lint on all code.
	go vet ./...
	for module in $(LAB_MODULES); do go vet -C "$$module" ./...; done
	$(call tool,golangci-lint) run ./...
	linter=$(call tool,golangci-lint); for module in $(LAB_MODULES); do (cd "$$module" && "$$linter" run ./...); done

.PHONY: generate
generate: generate-api ## Regenerate code, manifests and reference pages.

.PHONY: generate-api
generate-api:
	$(call tool,controller-gen) object paths=./internal/machine/clusterapi
	$(call tool,controller-gen) object crd paths=./api/... output:crd:dir=config/crd/bases
	@# The hub's kinds belong in the infra cluster.
	mkdir -p config/crd/hub/bases
	find config/crd/bases -name '*.yaml' ! -name 'evacuator.dev_evacuation*' -exec mv {} config/crd/hub/bases/ ';'

.PHONY: verify
verify: ## Fail if generated files or go.mod files are out of date.
	@before=$$(mktemp -d); trap 'rm -rf "$$before"' EXIT; \
	tar -cf - $(GENERATED) | tar -xf - -C "$$before"; \
	$(MAKE) --no-print-directory generate; \
	for path in $(GENERATED); do diff -ru "$$before/$$path" "$$path" || { echo "$$path was out of date; commit it"; exit 1; }; done
	@for module in $(MODULES); do go mod tidy -C "$$module" -diff || { echo "run go mod tidy in $$module"; exit 1; }; done
