.PHONY: lint-alerts
lint: lint-alerts
lint-alerts: ## Run promtool's checks on the alerts.
	$(call tool,promtool) check rules --lint all --lint-fatal config/monitoring/{alerts,hub-alerts}.yaml

# Built ahead of the tests, where the wait shows and no timeout runs.
.PHONY: promtool
test-tools: promtool
promtool:
	@hack/tool.sh promtool >/dev/null
