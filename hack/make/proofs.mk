# `make test-all` runs a small part of the first two, which need no lab.
.PHONY: test-model
test-model: ## Check every interleaving of two evacuations against the invariants. RUN=pattern picks.
	GOMEMLIMIT=11GiB go test ./internal/evacuation/decide -count=1 -timeout 3h -v -run '^TestModel/$(value RUN)' -whole-model

.PHONY: test-simulation
test-simulation: ## Run the reconciler against clusters in memory, 10,000 times. SEED=n RUNS=1 replays.
	go test ./test/simulation -count=1 -timeout 2h -v -seed '$(or $(SEED),1)' -runs '$(or $(RUNS),10000)'

.PHONY: test-safeguards
test-safeguards: ## Take out one safeguard at a time, and expect those two checks and the fault suite to fail. RUN=pattern picks.
	@$(with_lab) go test ./test/safeguards -count=1 -timeout 2h -v -run '/$(value RUN)' -remove
