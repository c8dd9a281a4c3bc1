.PHONY: demo
demo: ## Drain a host in the lab, without a policy and with one. KEEP=1 leaves the lab running.
	@go build -o bin/test/demo ./test/demo
	@$(with_lab) exec bin/test/demo $(if $(filter-out 0,$(KEEP)),--keep)

.PHONY: demo-fleet
demo-fleet: ## Drain a host under three tenants through the hub: one paused, one unreachable.
	@go build -o bin/test/demo ./test/demo
	@$(with_lab) exec bin/test/demo --fleet

.PHONY: demo-night
demo-night: ## Reboot eight hosts under three tenants with one command, and end with the report.
	@go build -o bin/test/demo ./test/demo
	@$(with_lab) exec bin/test/demo --night

.PHONY: demo-cluster-api
demo-cluster-api: cluster-api-programs ## Drain a host under a cluster of Cluster API, by its provider alone and through Evacuator.
	@go build -o bin/test/demo ./test/demo
	@$(with_lab) exec bin/test/demo --cluster-api
