// Package migrations holds the schema, as goose migrations in one directory per database. Both directories define
// the same tables, so that internal/store writes each query once.
package migrations

import "embed"

// Files holds the directories postgres and sqlite.
//
//go:embed postgres/*.sql sqlite/*.sql
var Files embed.FS
