package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"

	"github.com/radialine/radialine/api/client"
)

// uploadFile sends the command's options to path, with the file that the positional argument names.
func (in *invocation) uploadFile(ctx context.Context, path string, read func(*http.Response) error) error {
	request := client.Request{
		Method: http.MethodPost, Path: path, Query: in.query, Header: in.header,
		OnUpload: func(sent, size int64) { in.showProgress("uploading", sent, size, true) },
	}
	switch in.positional {
	case "":
		if !in.query.Has("dataset") && path != "/forecast" {
			return newUsageError("%s needs a file, or - for standard input", in.command.name)
		}
	case "-":
		request.Body = in.stdin
	default:
		file, err := os.Open(in.positional)
		if err != nil {
			return err
		}
		defer file.Close()
		if info, err := file.Stat(); err == nil && info.IsDir() {
			return fmt.Errorf("%s is a directory, not a file", in.positional)
		}
		request.Body = file
	}
	return in.client.Do(ctx, request, func(response *http.Response) error {
		in.clearProgress()
		return read(response)
	})
}

// decodeResponse returns a function for Client.Do that decodes the JSON body into each of values.
func decodeResponse(values ...any) func(*http.Response) error {
	return func(response *http.Response) error {
		body, err := io.ReadAll(response.Body)
		for _, value := range values {
			if err == nil {
				err = json.Unmarshal(body, value)
			}
		}
		return err
	}
}

// getJSON decodes the response to a GET of path into each of values.
func (in *invocation) getJSON(ctx context.Context, path string, values ...any) error {
	return in.client.Do(ctx, client.Request{Method: http.MethodGet, Path: path}, decodeResponse(values...))
}

// printDocument prints value as JSON, indented on a terminal.
func (in *invocation) printDocument(value any) error {
	in.clearProgress()
	var document bytes.Buffer
	encoder := json.NewEncoder(&document)
	encoder.SetEscapeHTML(false)
	if in.isTerminal {
		encoder.SetIndent("", "  ")
	}
	if err := encoder.Encode(value); err != nil {
		return err
	}
	_, err := document.WriteTo(in.stdout)
	return err
}

// printList prints the member of every page of the command's list, or of one page if the user passed
// --limit. Each item is a row of the table under header.
func printList[T any](ctx context.Context, in *invocation, member string, header []string, formatRow func(T) []string) error {
	items := []json.RawMessage{}
	for {
		var page map[string]json.RawMessage
		var position struct {
			NextCursor string `json:"next_cursor"`
		}
		request := client.Request{Method: http.MethodGet, Path: in.command.path, Query: in.query}
		if err := in.client.Do(ctx, request, decodeResponse(&page, &position)); err != nil {
			return err
		}
		var pageItems []json.RawMessage
		if err := json.Unmarshal(page[member], &pageItems); err != nil {
			return err
		}
		items = append(items, pageItems...)
		if in.printJSON && in.query.Has("limit") {
			return in.printDocument(page)
		}
		if position.NextCursor == "" || in.query.Has("limit") {
			break
		}
		in.query.Set("cursor", position.NextCursor)
	}
	if in.printJSON {
		return in.printDocument(map[string]any{member: items})
	}
	rows := [][]string{header}
	for _, document := range items {
		var item T
		if err := json.Unmarshal(document, &item); err != nil {
			return err
		}
		rows = append(rows, formatRow(item))
	}
	return in.printTable(rows)
}
