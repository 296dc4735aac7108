# gpuyard's own tests. All workflows but this one and charts.yml are copies of operations/templates/github.
name: Tests

on:
  pull_request:
  push:
    branches: [main]
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: make lint test

  slower:
    if: github.event_name == 'schedule' || github.event_name == 'workflow_dispatch'
    runs-on: ubuntu-latest
    timeout-minutes: 90
    strategy:
      fail-fast: false
      matrix:
        # test-nodes needs a Debian machine.
        target: [test-full, test-upstream, test-long]
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
          # The test of upgrades deploys an earlier commit.
          fetch-depth: 0
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/setup-go@v6
        with:
          go-version: stable
          cache: false
      - run: make ${{ matrix.target }}
