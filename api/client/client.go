// Package client calls a Radialine server.
//
// A Client has a method for each operation of the API, generated from openapi.yaml, and shortcuts
// for training and predicting. An error response comes back as a *Problem. Requests are retried as
// Client.Do describes.
//
// A table is a reader of any format that the server takes, and is not closed. It is nil if the params
// name a stored dataset, or if a forecast needs no history.
package client

//go:generate go -C ../../tools/clientgen tool oapi-codegen -config config.yaml ../../openapi.yaml

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"time"
)

// Client is safe for concurrent use.
type Client struct {
	// URL is the server's base URL, such as http://localhost:8080.
	URL string
	// Key is the API key, if the server needs one.
	Key string
	// HTTP sends the requests. If it is nil, http.DefaultClient does.
	HTTP *http.Client
	// RetryTimeout is how long after its first failure a request may be retried. 0 means one
	// minute, and a negative value turns retries off.
	RetryTimeout time.Duration
}

// Error makes a Problem an error.
func (p *Problem) Error() string {
	return fmt.Sprintf("radialine: %d %s: %s", p.Status, p.Title, p.Detail)
}

// request is one call of a generated method.
type request struct {
	method, path string
	// params is a struct of options. They go in the query, except for those that headers names.
	params  any
	headers []string
	// The body is json, encoded, or else table.
	json  any
	table io.Reader
	// waitForServer is Request.waitForServer.
	waitForServer bool
}

// call sends a request and decodes its JSON response as a T.
func call[T any](ctx context.Context, c *Client, r request) (*T, error) {
	body, err := c.send(ctx, r)
	if err != nil {
		return nil, err
	}
	result := new(T)
	if err := json.Unmarshal(body, result); err != nil {
		return nil, fmt.Errorf("radialine: decode the response to %s %s: %w", r.method, r.path, err)
	}
	return result, nil
}

// send returns the whole body of the response. A body that breaks off counts as a broken connection.
func (c *Client) send(ctx context.Context, r request) ([]byte, error) {
	encoded, err := r.encode()
	if err != nil {
		return nil, fmt.Errorf("radialine: encode the request %s %s: %w", r.method, r.path, err)
	}
	var body []byte
	err = c.retry(ctx, encoded, func(response *http.Response) (err error) {
		body, err = io.ReadAll(response.Body)
		return err
	})
	return body, err
}

func (r request) encode() (Request, error) {
	encoded := Request{
		Method: r.method, Path: r.path, Query: url.Values{}, Header: http.Header{},
		Body: r.table, waitForServer: r.waitForServer,
	}
	options, err := encodeOptions(r.params)
	if err != nil {
		return encoded, err
	}
	for name, value := range options {
		if slices.Contains(r.headers, name) {
			encoded.Header.Set(name, value)
		} else {
			encoded.Query.Set(name, value)
		}
	}
	if r.json != nil {
		var document []byte
		document, err = json.Marshal(r.json)
		encoded.Body = bytes.NewReader(document)
		encoded.Header.Set("Content-Type", "application/json")
	}
	return encoded, err
}

// encodeOptions formats each field that is set as the server parses it: a string as it is, and
// anything else as JSON, which preserves a column name that contains a comma.
func encodeOptions(params any) (map[string]string, error) {
	encoded, err := json.Marshal(params)
	if err != nil {
		return nil, err
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(encoded, &fields); err != nil {
		return nil, err
	}
	options := make(map[string]string, len(fields))
	for name, value := range fields {
		var text string
		if json.Unmarshal(value, &text) != nil {
			text = string(value)
		}
		options[name] = text
	}
	return options, nil
}
