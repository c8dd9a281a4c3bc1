CHART := charts/evacuator
HUB_CHART := charts/evacuator-hub
GENERATED += $(CHART)/generated $(HUB_CHART)/generated

# Helm reads nothing outside a chart, so the chart gets copies of config/.
.PHONY: generate-chart
generate: generate-chart
generate-chart: generate-api
	rm -rf $(CHART)/generated $(HUB_CHART)/generated
	mkdir -p $(CHART)/generated/{crds,rbac} $(HUB_CHART)/generated/{crds,access}
	cp config/crd/bases/*.yaml $(CHART)/generated/crds/
	cp config/rbac/user/*.yaml $(CHART)/generated/rbac/
	cp config/rbac/hooks/role.yaml $(CHART)/generated/hooks.yaml
	cp config/samples/general.yaml $(CHART)/generated/policy.yaml
	cp config/monitoring/{alerts.yaml,dashboard.json} $(CHART)/generated/
	cp config/monitoring/hub-alerts.yaml $(HUB_CHART)/generated/alerts.yaml
	cp config/monitoring/hub-dashboard.json $(HUB_CHART)/generated/dashboard.json
	cp config/crd/hub/bases/*.yaml $(HUB_CHART)/generated/crds/
	cp $(filter-out %/kustomization.yaml,$(wildcard config/rbac/hub/*.yaml config/admission/*.yaml)) $(HUB_CHART)/generated/access/
	cp config/rbac/work-subscriber/role.yaml $(HUB_CHART)/generated/access/work-subscriber.yaml

.PHONY: lint-chart
lint: lint-chart
lint-chart: ## Run helm lint on the charts.
	$(call tool,helm) lint --strict $(CHART) --set policy.enabled=true \
		--set monitoring.podMonitor.enabled=true,monitoring.prometheusRule.enabled=true,monitoring.dashboard.enabled=true
	$(call tool,helm) lint --strict $(HUB_CHART) --values test/chart/testdata/hub-everything.yaml \
		--set monitoring.podMonitor.enabled=true,monitoring.prometheusRule.enabled=true,monitoring.dashboard.enabled=true

# Built ahead of the tests, where the wait shows and no timeout runs.
.PHONY: helm
test-tools: helm
helm:
	@hack/tool.sh helm >/dev/null
