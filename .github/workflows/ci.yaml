name: ci

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  make:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        # `make corpus` needs files that are kept outside this repository.
        target: [lint, generated, test, race, installable]
    steps:
    - uses: actions/checkout@v5
      with:
        persist-credentials: false
    - uses: actions/setup-go@v6
      with:
        go-version-file: go.mod
    # The Makefile installs the API server and the linters with it.
    - uses: mamba-org/setup-micromamba@v2
      with:
        init-shell: none
    - run: make "$TARGET"
      env:
        TARGET: ${{ matrix.target }}

  # The repository is a precast project, so its own action reviews it.
  action:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
    - uses: actions/checkout@v5
      with:
        fetch-depth: 0
        persist-credentials: false
    - uses: ./
