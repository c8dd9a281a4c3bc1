BENCH ?= .
COUNT ?= 1

.PHONY: bench
bench: ## Measure speed and memory against a baseline (Linux, about 30 minutes).
	@go test ./internal/maintenance/order -run '^$$' -bench '$(BENCH)'
	@$(with_lab) go test ./test/bench -run '^$$' -bench '$(BENCH)' -benchtime $(COUNT)x -timeout 1h $(if $(BOOT),-boot $(BOOT)) $(if $(REBOOT),-reboot $(REBOOT))
