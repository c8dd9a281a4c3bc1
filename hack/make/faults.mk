# `make test` runs a sample with a fixed seed. This runs everything with a new one.
.PHONY: test-faults
test-faults: ## Check the invariants under faults. SEED=n replays, RUN=pattern picks, EXTENT=exhaustive adds more.
	@$(with_lab) seed='$(SEED)'; seed=$${seed:-$$RANDOM$$RANDOM}; echo "SEED=$$seed"; \
	for suite in test/faults test/faults/night; do \
		go test -C "$$suite" -count=1 -timeout 1h -run '$(value RUN)' -extent '$(or $(EXTENT),full)' -seed "$$((10#$$seed))" || exit; \
	done
