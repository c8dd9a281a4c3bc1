# test/compatibility runs apidiff. It is built ahead of the tests, where the wait shows and no timeout runs.
.PHONY: apidiff
test-lab record-release: apidiff
apidiff:
	@hack/tool.sh apidiff >/dev/null
