PREFIX ?= $(HOME)/.local
CMD ?= $(if $(shell command -v claude),claude,bash)
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)

export CGO_ENABLED = 0
# The linter's cache names files by full path, so one that is shared with another checkout reads that checkout's nolint comments.
export GOLANGCI_LINT_CACHE = $(CURDIR)/.lint-cache

.PHONY: build install run tools test test-escapes test-jobs lint generate bench packages

build:
	go build -trimpath -ldflags '-s -w -X main.version=$(VERSION)' -o bin/guard ./cmd/guard

install: build
	mkdir -p '$(PREFIX)/bin'
	install -m 755 bin/guard '$(PREFIX)/bin/guard'

run: build
	bin/guard run $(CMD)

tools:
	.ci/tools test

test: tools
	go test -timeout 20m $(TESTFLAGS) ./...

test-escapes:
	go test ./test/escape

test-jobs: tools
	.ci/tools jobs
	GUARD_JOBS=all go test -timeout 40m -v ./test/jobs

lint:
	.ci/tools lint
	for os in linux darwin; do for arch in amd64 arm64; do GOOS=$$os GOARCH=$$arch go vet ./... || exit; done; done
	for on in linux/amd64 darwin/amd64 darwin/arm64; do GOOS=$${on%/*} GOARCH=$${on#*/} .tools/conda/bin/golangci-lint run || exit; done
	CGO_ENABLED=1 .tools/conda/bin/golangci-lint run --build-tags generate ./sandbox_linux/filter/...
	.tools/conda/bin/actionlint

generate:
	.ci/tools generate
	go generate ./...

bench: build
	.ci/tools bench
	go run ./internal/bench $(BENCHFLAGS)

# Archives, a .deb and a Homebrew recipe, in dist/.
packages:
	.ci/tools packages
	.tools/conda/bin/goreleaser release --snapshot --clean
