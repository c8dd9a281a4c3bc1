.PHONY: tutorial
tutorial: ## Start the lab and open a shell in which to follow docs/tutorial.md.
	@go build -o bin/test/tutorial ./test/tutorial
	@$(with_lab) exec bin/test/tutorial
