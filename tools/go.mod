module github.com/radialine/radialine/tools

go 1.27.0

require (
	github.com/grafana/grafana-foundation-sdk/go v0.0.22
	github.com/mmcloughlin/avo v0.6.0
)

require (
	github.com/getkin/kin-openapi v0.154.0 // indirect
	github.com/go-openapi/jsonpointer v1.0.6 // indirect
	github.com/kr/text v0.2.0 // indirect
	github.com/oapi-codegen/oapi-codegen/v2 v2.9.0 // indirect
	github.com/oasdiff/yaml v0.1.3 // indirect
	github.com/oasdiff/yaml3 v0.0.16 // indirect
	github.com/santhosh-tekuri/jsonschema/v6 v6.0.3 // indirect
	github.com/theory/jsonpath v0.20.0 // indirect
	go.yaml.in/yaml/v4 v4.0.0 // indirect
	golang.org/x/mod v0.44.0 // indirect
	golang.org/x/sync v0.25.0 // indirect
	golang.org/x/text v0.45.0 // indirect
	golang.org/x/tools v0.54.0 // indirect
)

ignore ./web/node_modules

tool github.com/oapi-codegen/oapi-codegen/v2/cmd/oapi-codegen
