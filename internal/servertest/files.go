package servertest

import (
	"errors"
	"os"
	"path/filepath"
	"sync"
	"testing"
)

// ReadFile returns a file of the repository, such as "examples/iris.csv".
func ReadFile(t testing.TB, name string) string {
	t.Helper()
	text, err := readFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func readFile(name string) ([]byte, error) {
	root, err := findModuleRoot()
	if err != nil {
		return nil, err
	}
	return os.ReadFile(filepath.Join(root, name))
}

// findModuleRoot finds go.mod at or above the directory of the package under test.
var findModuleRoot = sync.OnceValues(func() (string, error) {
	dir, err := os.Getwd()
	for ; err == nil && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir, nil
		}
	}
	return "", errors.Join(errors.New("found no go.mod above the test's directory"), err)
})
