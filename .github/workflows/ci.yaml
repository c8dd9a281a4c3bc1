name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  checks:
    runs-on: ubuntu-latest
    # With a cold cache, most of this goes into building Kubernetes and the tools.
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          check-latest: true
      - name: Cache the lab's programs and the tools
        uses: actions/cache@v4
        with:
          path: ~/.cache/evacuator
          key: programs-${{ runner.os }}-${{ hashFiles('hack/**/go.mod', 'hack/setcontrollers/*.go', 'hack/clusterapi*/*.go') }}
          restore-keys: programs-${{ runner.os }}-
      - run: bash .ci/run

  image:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: make image VERSION=ci
      - run: test "$(docker run --rm --read-only evacuator:ci --version)" = "evacuator ci"
