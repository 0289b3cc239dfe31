// Package formattest checks that the types that decode stored data still have every field of the
// released formats. JSON and gob both skip unknown fields, so without this check a renamed field
// would load as its zero value, with no error.
//
// The directory format-N has a file per stored type, which lists each field's path and wire type.
// The files of a released format never change.
package formattest

import (
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

//go:embed format-*
var releasedFields embed.FS

// Encoding selects the rule that gives a struct field its stored name.
type Encoding int

// The encodings of stored data.
const (
	JSON Encoding = iota // the name in the json tag, or else the Go name
	Gob                  // the Go name
)

// RequireFields fails the test unless T has every field in the files that match pattern, such as
// "format-*/table", with the same wire type. T may have more fields.
func RequireFields[T any](t *testing.T, encoding Encoding, pattern string) {
	t.Helper()
	if directory := os.Getenv(outputVariable); directory != "" {
		writeFields(t, directory, pattern, ListFields[T](encoding))
		return
	}
	paths, err := fs.Glob(releasedFields, pattern+".txt")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no field list matches %q (%v); the fields are:\n%s", pattern, err, strings.Join(ListFields[T](encoding), "\n"))
	}
	actual := ListFields[T](encoding)
	for _, listPath := range paths {
		expected, err := releasedFields.ReadFile(listPath)
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(expected)) {
			if field := strings.TrimSpace(line); !slices.Contains(actual, field) {
				t.Errorf("%s: %v no longer decodes the stored field %q", listPath, reflect.TypeFor[T](), field)
			}
		}
	}
}

// outputVariable names the directory format-N in which RequireFields writes the lists instead of checking them.
const outputVariable = "WRITE_FORMAT_FIELDS"

// writeFields writes one type's list, unless pattern limits the type to other formats.
func writeFields(t *testing.T, directory, pattern string, fields []string) {
	formats, name := path.Split(pattern)
	if matches, _ := path.Match(formats, filepath.Base(directory)+"/"); !matches {
		return
	}
	content := []byte(strings.Join(fields, "\n") + "\n")
	if err := errors.Join(os.MkdirAll(directory, 0o755), os.WriteFile(filepath.Join(directory, name+".txt"), content, 0o644)); err != nil {
		t.Fatal(err)
	}
}

// ListFields returns a line "path type" for each scalar that T stores.
func ListFields[T any](encoding Encoding) []string {
	return encoding.listFields(reflect.TypeFor[T](), "", nil)
}

// listFields walks t depth first. ancestors holds the enclosing structs, to stop at a recursive type.
func (e Encoding) listFields(t reflect.Type, path string, ancestors []reflect.Type) []string {
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[json.RawMessage]() || kind == reflect.Interface:
		return []string{path + " any"}
	case slices.Contains(ancestors, t):
		return []string{path + " recursive"}
	case kind == reflect.Pointer:
		return e.listFields(t.Elem(), path, ancestors)
	case e == JSON && kind == reflect.Slice && t.Elem().Kind() == reflect.String && json.Unmarshal([]byte(`"a"`), reflect.New(t).Interface()) == nil:
		return []string{path + "[] string", path + " string"} // The list also decodes from one string.
	case kind == reflect.Slice || kind == reflect.Array:
		return e.listFields(t.Elem(), path+"[]", ancestors)
	case kind == reflect.Map:
		return e.listFields(t.Elem(), path+"{}", ancestors)
	case kind == reflect.Struct:
		var lines []string
		for field := range t.Fields() {
			if suffix, stored := e.getPathSuffix(field); stored {
				lines = append(lines, e.listFields(field.Type, path+suffix, append(ancestors, t))...)
			}
		}
		return lines
	default:
		// Both encodings convert between the sizes of a number, so int32 and int64 are one wire type.
		return []string{fmt.Sprint(path, " ", strings.TrimRight(kind.String(), "0123456789"))}
	}
}

// getPathSuffix returns what a field adds to the path: nothing for a struct that JSON inlines.
func (e Encoding) getPathSuffix(field reflect.StructField) (suffix string, stored bool) {
	tag, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	switch {
	case e == JSON && tag != "":
		return "." + tag, tag != "-"
	case e == JSON && field.Anonymous:
		return "", true
	default:
		return "." + field.Name, field.IsExported()
	}
}
