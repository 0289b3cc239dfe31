// Package radialine holds the files at the top of the repository that the server carries in its binary.
// To call a server from Go, import api/client.
package radialine

import "embed"

// OpenAPI is the API's reference.
//
//go:embed openapi.yaml
var OpenAPI string

// Examples holds the example tables, as examples/NAME.csv.
//
//go:embed examples/*.csv
var Examples embed.FS
