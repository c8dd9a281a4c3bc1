# test/compatibility runs apidiff. It is built ahead of the tests, where the wait shows and no timeout runs.
.PHONY: apidiff
test-lab record-release: apidiff
apidiff:
	@hack/tool.sh apidiff >/dev/null

# The commit of release v0.1. Building it needs the repository's history.
FIRST_RELEASE := 3c5e84e

.PHONY: test-upgrade
test-upgrade: helm ## Run the manager of release v0.1 beside today's, and upgrade its chart in mid-evacuation.
	@rm -rf bin/test/v0.1 && mkdir -p bin/test/v0.1
	@git archive $(FIRST_RELEASE) | tar -x -C bin/test/v0.1
	@go build -C bin/test/v0.1 -buildvcs=false -o manager ./cmd/manager
	@$(with_lab) go test -tags upgrade ./test/compatibility -count=1 -run OldAndANewReplica -old-manager '$(CURDIR)/bin/test/v0.1/manager'
	@$(with_lab) go test -tags upgrade ./test/chart -count=1 -run FirstRelease -first-release '$(CURDIR)/bin/test/v0.1'
