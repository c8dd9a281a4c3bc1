.PHONY: e2e
e2e: ## Run the end-to-end scenarios in the lab. RUN=pattern picks some.
	@$(with_lab) go test ./test/e2e -count=1 -v -run '$(value RUN)'

.PHONY: e2e-hub
e2e-hub: ## Run the same scenarios through the hub.
	@$(with_lab) go test ./test/e2e -count=1 -timeout 30m -run '$(value RUN)' -hub

.PHONY: e2e-cluster-api
e2e-cluster-api: cluster-api-programs ## Run the scenarios for Cluster API and HyperShift.
	@$(with_lab) go test ./test/e2e -count=1 -timeout 30m -run '^TestClusterAPI.*$(value RUN)' -cluster-api

.PHONY: e2e-kind
e2e-kind: ## Run the scenarios that need no simulator against kind and real KubeVirt. Needs Docker.
	@hack/e2e-kind.sh
