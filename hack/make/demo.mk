# The demos and the tutorial take ready-made programs where they can. Those are fetched while Evacuator is built.
#   $(call in_quick_lab,PACKAGES) COMMAND
in_quick_lab = ($(compile_quickly) hack/go-build.sh Evacuator . -o bin/test/ $(1) && hack/lab-programs.sh setcontrollers >/dev/null) & \
	KUBEBUILDER_ASSETS="$$(hack/ready-made-programs.sh)" && export KUBEBUILDER_ASSETS && wait $$! || exit; $(with_lab) $(compile_quickly) exec

# The first run is mostly compiling, which is quicker without inlining and debugging information.
compile_quickly = export GOFLAGS="$$(go env GOFLAGS) '-gcflags=all=-l -dwarf=false' -ldflags=-w";

.PHONY: demo
demo: ## Drain a host in the lab, without a policy and with one. KEEP=1 leaves the lab running.
	@$(call in_quick_lab,./test/demo ./cmd/manager) bin/test/demo $(if $(filter-out 0,$(KEEP)),--keep)

.PHONY: demo-fleet
demo-fleet: ## Drain a host under three tenants through the hub: one paused, one unreachable.
	@$(call in_quick_lab,./test/demo ./cmd/...) bin/test/demo --fleet

.PHONY: demo-night
demo-night: ## Reboot eight hosts under three tenants with one command, and end with the report.
	@$(call in_quick_lab,./test/demo ./cmd/...) bin/test/demo --night

.PHONY: demo-cluster-api
demo-cluster-api: cluster-api-programs ## Drain a host under a cluster of Cluster API, by its provider alone and through Evacuator.
	@$(call in_quick_lab,./test/demo ./cmd/...) bin/test/demo --cluster-api

.PHONY: tutorial
tutorial: ## Start the lab and open a shell in which to follow docs/tutorial.md.
	@$(call in_quick_lab,./test/tutorial ./cmd/...) bin/test/tutorial
