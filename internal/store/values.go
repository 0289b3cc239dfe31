package store

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"time"
)

// sanitizeArgs replaces NUL and invalid UTF-8, which Postgres rejects, in string arguments.
func sanitizeArgs(args []any) []any {
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			args[i] = strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
		}
	}
	return args
}

// nullIfEmpty converts "" to SQL NULL.
func nullIfEmpty(text string) any {
	if text == "" {
		return nil
	}
	return text
}

// jsonScanner is a sql.Scanner that decodes a JSON text column into target. NULL leaves target unchanged.
type jsonScanner struct{ target any }

func (s jsonScanner) Scan(src any) error {
	if src == nil {
		return nil
	}
	text, ok := src.(string)
	if !ok {
		return fmt.Errorf("scan JSON column: expected string, got %T", src)
	}
	return json.Unmarshal([]byte(text), s.target)
}

// bufferScanner is a sql.Scanner that appends a binary column to a buffer, to avoid an allocation per row.
type bufferScanner struct{ *bytes.Buffer }

func (b bufferScanner) Scan(src any) error {
	data, ok := src.([]byte)
	if !ok {
		return fmt.Errorf("scan binary column: expected []byte, got %T", src)
	}
	_, err := b.Write(data)
	return err
}

// Time is a timestamp from the database's clock. The zero Time represents NULL.
type Time struct{ time.Time }

// Scan decodes microseconds since the Unix epoch.
func (t *Time) Scan(src any) error {
	*t = Time{}
	if micros, ok := src.(int64); ok {
		t.Time = time.UnixMicro(micros).UTC()
	}
	return nil
}
