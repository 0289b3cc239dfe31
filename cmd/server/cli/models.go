package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/radialine/radialine/api/client"
)

func (in *invocation) showModels(ctx context.Context) error {
	if in.positional == "" {
		return printList(ctx, in, "models", []string{"name", "version", "algorithm", "task", "aliases", "created_at"}, formatModel)
	}
	var document json.RawMessage
	var result versionResult
	if err := in.getJSON(ctx, "/models/"+url.PathEscape(in.positional), &document, &result); err != nil {
		return err
	}
	in.printStatus("%s, version %d", in.positional, result.Version)
	return in.printVersion(document, result)
}

func formatModel(m client.ModelSummary) []string {
	var aliases []string
	for _, alias := range slices.Sorted(maps.Keys(m.Aliases)) {
		aliases = append(aliases, fmt.Sprintf("%s=%d", alias, m.Aliases[alias]))
	}
	return []string{m.Name, strconv.Itoa(m.Version), m.Algorithm, string(m.Task), strings.Join(aliases, " "), m.CreatedAt.Format(time.RFC3339)}
}

// getReference returns the model named by the positional argument or --model, with --version if given.
func (in *invocation) getReference() (string, error) {
	reference := cmp.Or(in.positional, in.flags.Get("model"))
	if reference == "" {
		return "", newUsageError("%s needs a model, such as sales@3", in.command.name)
	}
	if in.flags.Has("version") {
		reference += "@" + in.flags.Get("version")
	}
	return reference, nil
}

func (in *invocation) promote(ctx context.Context) error {
	reference, err := in.getReference()
	if err != nil {
		return err
	}
	if !strings.Contains(reference, "@") {
		return newUsageError("promote needs a version, such as %s@3", reference)
	}
	model, err := in.client.GetModel(ctx, reference)
	if err != nil {
		return err
	}
	alias, err := in.client.SetAlias(ctx, model.Name, cmp.Or(in.flags.Get("alias"), "live"), client.AliasRequest{Version: model.Version})
	switch {
	case err != nil:
		return err
	case in.printJSON:
		return in.printDocument(alias)
	}
	return in.printTable([][]string{{"model", "alias", "version"}, {alias.Model, alias.Alias, strconv.Itoa(alias.Version)}})
}

func (in *invocation) exportModel(ctx context.Context) error {
	reference, err := in.getReference()
	if err != nil {
		return err
	}
	path := cmp.Or(in.flags.Get("output"), "-")
	if path == "-" && in.isTerminal {
		return newUsageError("an exported model is binary; redirect it to a file, or name one with --output")
	}
	request := client.Request{Method: http.MethodGet, Path: "/models/" + url.PathEscape(reference) + "/export", Query: in.query}
	return in.client.Do(ctx, request, func(response *http.Response) error {
		if path == "-" {
			_, err := io.Copy(in.stdout, response.Body)
			return err
		}
		return writeFileAtomically(path, response.Body)
	})
}

// writeFileAtomically leaves an existing file at path unchanged unless all of content is written.
func writeFileAtomically(path string, content io.Reader) error {
	file, err := os.Create(fmt.Sprintf("%s.%d.partial", path, os.Getpid()))
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = io.Copy(file, content)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

func (in *invocation) importModel(ctx context.Context) error {
	name := in.flags.Get("model")
	if name == "" {
		return newUsageError("import needs --model, the name to add the version to")
	}
	var document json.RawMessage
	var result versionResult
	var status struct {
		Promoted bool `json:"promoted"`
	}
	if err := in.uploadFile(ctx, "/models/"+url.PathEscape(name)+"/import", decodeResponse(&document, &result, &status)); err != nil {
		return err
	}
	if err := in.printVersion(document, result); err != nil {
		return err
	}
	return in.reportPromotion(result, status.Promoted)
}
