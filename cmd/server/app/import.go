package app

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/radialine/radialine/api"
	"github.com/radialine/radialine/internal/jobs"
	"github.com/radialine/radialine/internal/store"
)

// importModels imports each value of --import, which is PATH or NAME=PATH.
func importModels(ctx context.Context, server *api.Server, values []string) error {
	for _, value := range values {
		name, path, hasName := strings.Cut(value, "=")
		if !hasName || store.CheckName(name) != nil {
			name, path = "", value
		}
		files, err := listModelFiles(path)
		if err != nil {
			return fmt.Errorf("--import: %w", err)
		}
		for _, file := range files {
			if err := importFile(ctx, server, name, file); err != nil {
				return fmt.Errorf("--import %s: %w", file, err)
			}
		}
	}
	return nil
}

// listModelFiles returns path or, for a directory, its files in name order. It skips subdirectories and
// hidden entries, such as those of a Kubernetes volume.
func listModelFiles(path string) ([]string, error) {
	info, err := os.Stat(path)
	if err != nil || !info.IsDir() {
		return []string{path}, err
	}
	entries, err := os.ReadDir(path)
	var files []string
	for _, entry := range entries {
		if !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
			files = append(files, filepath.Join(path, entry.Name()))
		}
	}
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("the directory %s has no files", path)
	}
	return files, err
}

// importFile imports one file. An empty name defaults to the file's, so iris@3.radialine becomes iris.
func importFile(ctx context.Context, server *api.Server, name, path string) error {
	if name == "" {
		name, _, _ = strings.Cut(strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)), "@")
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	reservation := server.Budget.Open()
	defer reservation.Release()
	job, err := server.Queue.Import(ctx, jobs.ImportRequest{
		Model: name, File: file, IsUnique: true, MaxColumns: server.Limits.Table.Columns, Reserve: reservation.Grow,
	})
	if err == nil && !job.Promoted {
		// The reason is left to the job, because it may quote training values.
		server.Log.Warn("the imported version was not promoted", "file", path, "model", name, "version", *job.Version, "job", job.ID)
	}
	return err
}
