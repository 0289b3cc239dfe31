package cli

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
)

// predict streams the response of /predict or /forecast to standard output.
func (in *invocation) predict(ctx context.Context) error {
	if !in.printJSON {
		in.header.Set("Accept", "text/csv")
	}
	return in.uploadFile(ctx, in.command.path, func(response *http.Response) error {
		if _, err := io.Copy(in.stdout, response.Body); err != nil {
			return err
		}
		var warnings []string
		if header := response.Header.Get("Radialine-Warnings"); header != "" {
			if err := json.Unmarshal([]byte(header), &warnings); err != nil {
				return err
			}
		}
		in.printWarnings(warnings)
		return nil
	})
}

func (in *invocation) evaluate(ctx context.Context) error {
	var document json.RawMessage
	var evaluation struct {
		Metrics  map[string]any `json:"metrics"`
		Warnings []string       `json:"warnings"`
	}
	if err := in.uploadFile(ctx, "/evaluate", decodeResponse(&document, &evaluation)); err != nil {
		return err
	}
	if in.printJSON {
		return in.printDocument(document)
	}
	defer in.printWarnings(evaluation.Warnings)
	return in.printScores("score", evaluation.Metrics)
}
