GOLANGCI_LINT_VERSION := v2.16.0
GOLANGCI_LINT ?= $(CURDIR)/.tools/golangci-lint-$(GOLANGCI_LINT_VERSION)/golangci-lint
PYTHON_TOOLS := .tools/python/bin
CATBOOST_PYTHON := .tools/catboost/bin/python
VERSION ?= $(shell git describe --tags --always --dirty)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64

.PHONY: build dist generate fixtures test test-portable test-arm64 test-browser test-deploy interop soak bench lint lint-python lint-web

# The static server binary, ./server.
build:
	CGO_ENABLED=0 go build -trimpath -o server ./cmd/server

# Release archives, in dist/.
dist:
	.ci/dist $(VERSION) $(PLATFORMS)

# The assembly, the Go client and the dashboards.
generate:
	go generate ./...
	cd tools && go generate ./...

# The stored databases and field lists that later releases must open, as format number FORMAT. It needs pg_dump.
fixtures:
	$(if $(FORMAT),,$(error Set FORMAT to the new format number; released formats are never rewritten))
	.ci/with-postgres go test ./internal/store -run StoredFormat -write-format=$(FORMAT)
	WRITE_FORMAT_FIELDS=$(CURDIR)/internal/formattest/format-$(FORMAT) go test -count=1 -run Stored.*Fields ./internal/...

# Every test, with the race detector, on SQLite and on Postgres: TEST_DATABASE_URL, or a temporary one.
test:
	.ci/with-postgres go test -race -timeout 40m ./...

# The code that a CPU without AVX2 or NEON uses, and that the other operating systems' files compile.
test-portable:
	go test -tags noasm ./internal/kernel/... ./internal/table/digits ./internal/ingest/csv
	CGO_ENABLED=0 GOOS=windows go build -o /dev/null ./cmd/server
	CGO_ENABLED=0 GOOS=darwin GOARCH=arm64 go build -o /dev/null ./cmd/server

# The NEON kernels and the algorithms' contract suite, emulated. It needs qemu-user-static.
test-arm64: export GOARCH = arm64
test-arm64: export CGO_ENABLED = 0
test-arm64:
	go vet ./internal/kernel/...
	go test -short -exec qemu-aarch64-static ./internal/kernel/...
	go test -short -timeout 30m -exec qemu-aarch64-static -run Contract ./internal/models

# The console in a real browser. It needs Chromium or Chrome, and curl.
test-browser:
	go test -tags browser -timeout 20m ./api/console

# deploy/ against a real Prometheus, and the image. It needs prometheus, promtool and buildah, and root.
test-deploy: .tools/deploy/bin/kustomize
	PATH="$(CURDIR)/.tools/deploy/bin:$$PATH" go test -count=1 -tags deploy ./deploy
	.ci/image

# Other projects' clients and runtimes against the host platform's release archive, and the examples in
# docs/clients.md and docs/api.md.
interop: $(PYTHON_TOOLS)/python
	$(MAKE) dist PLATFORMS=$$(go env GOHOSTOS)/$$(go env GOHOSTARCH)
	$(PYTHON_TOOLS)/python -m pytest -q -p no:cacheprovider internal/interop
	go test -run '^$$' -bench InferenceForms ./api

# Real processes under crashes, outages and load. It takes minutes.
soak:
	.ci/with-postgres go test -tags soak -parallel 6 -timeout 30m ./internal/soak

# Speed and accuracy compared with Python libraries. PARTS selects parts, and DATA is the directory of
# public data sets: see docs/performance.md.
bench: .tools/bench/bin/python $(if $(DATA),$(CATBOOST_PYTHON))
	CGO_ENABLED=0 go build -o .tools/bin/ ./cmd/server ./bench/empty
	PATH="$(CURDIR)/.tools/bench/bin:$$PATH" .ci/with-postgres python bench/run.py --binaries .tools/bin \
		--catboost-python $(CATBOOST_PYTHON) $(if $(DATA),--data $(DATA)) $(PARTS)

lint: $(GOLANGCI_LINT)
	$(GOLANGCI_LINT) run ./...
	$(GOLANGCI_LINT) run --build-tags noasm ./internal/kernel/... ./internal/table/digits ./internal/ingest/csv
	cd tools && $(GOLANGCI_LINT) run ./...

lint-python: PYTHON_FILES = $(shell git ls-files --cached --others --exclude-standard '*.py')
lint-python: $(PYTHON_TOOLS)/python
	$(PYTHON_TOOLS)/ruff check --config .ci/pyproject.toml $(PYTHON_FILES)
	$(PYTHON_TOOLS)/ruff format --config .ci/pyproject.toml --diff $(PYTHON_FILES)
	$(PYTHON_TOOLS)/mypy --config-file .ci/pyproject.toml $(PYTHON_FILES)

# The console's types, lint and format, and that its copy of uPlot is the locked release. It needs Node.
lint-web: tools/web/node_modules
	cd tools/web && npm run --silent check

# The tools that the targets above install.

$(GOLANGCI_LINT):
	GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)

$(PYTHON_TOOLS)/python: .ci/environment.yml
	micromamba create -y -q -p $(CURDIR)/.tools/python -f $<
	touch $@

.tools/bench/bin/python: bench/environment.yml
	micromamba create -y -q -p $(CURDIR)/.tools/bench -f $<
	touch $@

$(CATBOOST_PYTHON): bench/catboost-environment.yml
	micromamba create -y -q -p $(CURDIR)/.tools/catboost -f $<
	touch $@

.tools/deploy/bin/kustomize:
	micromamba create -y -q -p $(CURDIR)/.tools/deploy -c conda-forge docker-compose kustomize=5

tools/web/node_modules: tools/web/package-lock.json
	cd tools/web && npm ci --ignore-scripts
	touch $@
