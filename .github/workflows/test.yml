name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15, macos-15-intel, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - uses: mamba-org/setup-micromamba@v2
      - name: Prepare Ubuntu
        if: runner.os == 'Linux'
        # The tests make user namespaces, to simulate other hosts and to keep off the real network.
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: brew install fish
        if: runner.os == 'macOS'
      # Without CI set, a test is skipped if it needs what a hosted runner lacks, such as root or a kernel feature.
      - run: CI= make tools test-escapes
      - run: CI= make test
        if: ${{ !cancelled() }}

  lint-darwin:
    strategy:
      matrix:
        arch: [arm64, amd64]
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
      - run: go build ./... && go vet ./...
        env:
          GOOS: darwin
          GOARCH: ${{ matrix.arch }}
          CGO_ENABLED: "0"
      - uses: golangci/golangci-lint-action@v8
        with:
          version: v2.12
        env:
          GOOS: darwin
          GOARCH: ${{ matrix.arch }}
          CGO_ENABLED: "0"
