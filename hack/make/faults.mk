# `make test-lab` runs a sample with a fixed seed. This runs everything with a new one.
#
# A run leaves its nodes in the lab, which slows down the next. So the runs are divided into parts, each
# with a lab and a timeout of its own. What RUN picks is taken to be small enough for one.
fault_parts = $(or $(PARTS),$(if $(value RUN),1,$(if $(filter exhaustive,$(EXTENT)),16,4)))

.PHONY: test-faults
test-faults: cluster-api-programs ## Check the invariants under faults. SEED=n replays, RUN=pattern picks, EXTENT=exhaustive adds more, PART=n runs one part.
	@$(with_lab) seed='$(SEED)'; seed=$${seed:-$$RANDOM$$RANDOM}; echo "SEED=$$seed"; \
	run() { go test -C "$$1" -count=1 -timeout 1h -run '$(value RUN)' -extent '$(or $(EXTENT),full)' -seed "$$((10#$$seed))" "$${@:2}"; }; \
	for part in $(or $(PART),$$(seq $(fault_parts))); do \
		echo "PART=$$part of $(fault_parts)"; \
		run test/faults -machine-api '$(MACHINE_API)' -part "$$part" -parts '$(fault_parts)' || exit; \
		if [[ $$part == 1 ]]; then run test/faults/night || exit; fi; \
	done
