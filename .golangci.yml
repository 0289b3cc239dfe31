version: "2"

run:
  build-tags: [soak, deploy, browser]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocognit
    - intrange
    - modernize
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - usetesting
  exclusions:
    presets: [std-error-handling]
    rules:
      # client.Do closes each response after its callback, which the linter cannot see.
      - { path: cmd/server/cli/, linters: [bodyclose] }
  settings:
    gocognit:
      min-complexity: 25
    # Imports point down the list in docs/architecture.md. Tests may reach up to drive the whole.
    depguard:
      rules:
        http-stays-in-api:
          files: ["**/internal/**", "**/migrations/*.go", "!**/internal/servertest/**", "!$test"]
          deny:
            - { pkg: net/http, desc: only api and cmd know HTTP }
            - { pkg: github.com/radialine/radialine/api, desc: only api and cmd know HTTP }
            - { pkg: github.com/radialine/radialine/cmd, desc: only api and cmd know HTTP }
        sql-stays-in-store:
          files: ["!**/internal/store/**", "!$test"]
          deny:
            - { pkg: database/sql, desc: only store knows SQL }
            - { pkg: github.com/jackc/pgx, desc: only store knows SQL }
            - { pkg: github.com/riverqueue, desc: only store knows SQL }
            - { pkg: github.com/radialine/radialine/migrations, desc: only store knows SQL }
        api-is-below-cmd:
          files: ["${config-path}/api/**", "!$test"]
          deny:
            - { pkg: github.com/radialine/radialine/cmd, desc: imports point down }
        client-and-migrations-stand-alone:
          files: ["**/api/client/*.go", "**/migrations/*.go", "!$test"]
          deny:
            - { pkg: github.com/radialine/radialine, desc: it imports none of the server }
        store-knows-bytes:
          files: ["**/internal/store/**", "!$test"]
          deny:
            - { pkg: github.com/radialine/radialine/internal/models, desc: tables and models are bytes to the store }
            - { pkg: github.com/radialine/radialine/internal/features, desc: tables and models are bytes to the store }
            - { pkg: github.com/radialine/radialine/internal/table, desc: tables and models are bytes to the store }
        algorithms-are-independent:
          files: ["**/internal/models/*/**", "!$test"]
          deny:
            - { pkg: github.com/radialine/radialine/internal/models/adaline, desc: only the list of algorithms imports one }
            - { pkg: github.com/radialine/radialine/internal/models/madaline, desc: only the list of algorithms imports one }
            - { pkg: "github.com/radialine/radialine/internal/models/rbf$", desc: only the list of algorithms imports one }
        forecast-is-above-the-algorithms:
          files: ["**/internal/models/*/**", "!$test"]
          deny:
            - { pkg: github.com/radialine/radialine/internal/models/forecast, desc: imports point down }
        # Each rule below is named for a package, and lists those in internal that may import it.
        metrics:
          files: ["**/internal/**", "!**/internal/{servertest,metrics}/**", "!$test"]
          deny: [{ pkg: github.com/radialine/radialine/internal/metrics, desc: imports point down }]
        feedback:
          files: ["**/internal/**", "!**/internal/{servertest,metrics,feedback}/**", "!$test"]
          deny: [{ pkg: github.com/radialine/radialine/internal/feedback, desc: imports point down }]
        jobs:
          files: ["**/internal/**", "!**/internal/{servertest,metrics,feedback,jobs}/**", "!$test"]
          deny: [{ pkg: github.com/radialine/radialine/internal/jobs, desc: imports point down }]
        serving:
          files: ["**/internal/**", "!**/internal/{servertest,metrics,feedback,jobs,serving}/**", "!$test"]
          deny: [{ pkg: github.com/radialine/radialine/internal/serving, desc: imports point down }]
        datasets:
          files: ["**/internal/**", "!**/internal/{servertest,metrics,feedback,jobs,serving,datasets}/**", "!$test"]
          deny: [{ pkg: github.com/radialine/radialine/internal/datasets, desc: imports point down }]
        store:
          files: ["**/internal/**", "!**/internal/{servertest,metrics,feedback,jobs,serving,datasets,store}/**", "!$test"]
          deny: [{ pkg: github.com/radialine/radialine/internal/store, desc: imports point down }]
        inference:
          files: ["**/internal/**", "!**/internal/{servertest,metrics,feedback,jobs,serving,datasets,store,inference}/**", "!$test"]
          deny: [{ pkg: github.com/radialine/radialine/internal/inference, desc: imports point down }]
        ingest:
          files: ["**/internal/**", "!**/internal/{servertest,metrics,feedback,jobs,serving,datasets,store,inference,ingest}/**", "!$test"]
          deny: [{ pkg: github.com/radialine/radialine/internal/ingest, desc: imports point down }]
        promotion:
          files: ["**/internal/**", "!**/internal/{servertest,metrics,feedback,jobs,serving,datasets,store,inference,ingest,promotion}/**", "!$test"]
          deny: [{ pkg: github.com/radialine/radialine/internal/promotion, desc: imports point down }]
        models:
          files: ["**/internal/**", "!**/internal/{servertest,metrics,feedback,jobs,serving,datasets,store,inference,ingest,promotion,models}/**", "!$test"]
          deny: [{ pkg: github.com/radialine/radialine/internal/models, desc: imports point down }]
        drift:
          files: ["**/internal/**", "!**/internal/{servertest,metrics,feedback,jobs,serving,datasets,store,inference,ingest,promotion,models,drift}/**", "!$test"]
          deny: [{ pkg: github.com/radialine/radialine/internal/drift, desc: imports point down }]
        features:
          files: ["**/internal/**", "!**/internal/{servertest,metrics,feedback,jobs,serving,datasets,store,inference,ingest,promotion,models,drift,features}/**", "!$test"]
          deny: [{ pkg: github.com/radialine/radialine/internal/features, desc: imports point down }]
        timeseries:
          files: ["**/internal/**", "!**/internal/{servertest,metrics,feedback,jobs,serving,datasets,store,inference,ingest,promotion,models,drift,features,timeseries}/**", "!$test"]
          deny: [{ pkg: github.com/radialine/radialine/internal/timeseries, desc: imports point down }]
        table:
          files: ["**/internal/**", "!**/internal/{servertest,metrics,feedback,jobs,serving,datasets,store,inference,ingest,promotion,models,drift,features,timeseries,table}/**", "!$test"]
          deny: [{ pkg: github.com/radialine/radialine/internal/table, desc: imports point down }]
        onnx:
          files: ["**/internal/**", "!**/internal/{servertest,metrics,feedback,jobs,serving,datasets,store,inference,ingest,promotion,models,drift,features,timeseries,table,onnx}/**", "!$test"]
          deny: [{ pkg: github.com/radialine/radialine/internal/onnx, desc: imports point down }]
        kernel:
          files: ["**/internal/**", "!**/internal/{servertest,metrics,feedback,jobs,serving,datasets,store,inference,ingest,promotion,models,drift,features,timeseries,table,onnx,kernel}/**", "!$test"]
          deny: [{ pkg: github.com/radialine/radialine/internal/kernel, desc: imports point down }]
        parallel:
          files: ["**/internal/**", "!**/internal/{servertest,metrics,feedback,jobs,serving,datasets,store,inference,ingest,promotion,models,drift,features,timeseries,table,onnx,kernel,parallel}/**", "!$test"]
          deny: [{ pkg: github.com/radialine/radialine/internal/parallel, desc: imports point down }]
        memory:
          files: ["**/internal/**", "!**/internal/{servertest,metrics,feedback,jobs,serving,datasets,store,inference,ingest,promotion,models,drift,features,timeseries,table,onnx,kernel,parallel,memory}/**", "!$test"]
          deny: [{ pkg: github.com/radialine/radialine/internal/memory, desc: imports point down }]

formatters:
  enable: [gofmt, goimports]
