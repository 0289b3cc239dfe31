package client

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
)

// How long the server holds each request of Wait. The longer time is well under a proxy's usual timeout.
const longPollTime, progressPollTime = "10s", "250ms"

// TrainAndWait uploads a table, and waits for its job as Wait does.
func (c *Client) TrainAndWait(ctx context.Context, params TrainParams, table io.Reader) (*Job, error) {
	job, err := c.Train(ctx, params, table)
	if problem, ok := errors.AsType[*Problem](err); ok {
		return problem.Job, err
	} else if err != nil {
		return nil, err
	}
	return c.Wait(ctx, job)
}

// Wait polls a job until it has finished, through a restart of the server, and returns an error
// unless it succeeded. It always returns the job's last known state. If ctx ends or the server stays
// unreachable, the job keeps running, and Wait may be called again.
func (c *Client) Wait(ctx context.Context, job *Job) (*Job, error) {
	return c.WaitWithProgress(ctx, job, nil)
}

// WaitWithProgress is Wait, and calls onProgress, unless it is nil, a few times a second.
func (c *Client) WaitWithProgress(ctx context.Context, job *Job, onProgress func(Progress)) (*Job, error) {
	params := GetJobParams{Wait: longPollTime}
	if onProgress != nil {
		params.Wait = progressPollTime
	}
	poll := request{method: http.MethodGet, path: "/jobs/" + url.PathEscape(job.ID), params: params, waitForServer: true}
	for job.State == JobStateQueued || job.State == JobStateRunning {
		if onProgress != nil {
			onProgress(job.Progress)
		}
		latest, err := call[Job](ctx, c, poll)
		if err != nil {
			return job, err
		}
		job = latest
	}
	if job.State != JobStateSucceeded {
		return job, fmt.Errorf("radialine: job %s %s: %s", job.ID, job.State, *cmp.Or(job.Error, new("no version was added")))
	}
	return job, nil
}

// DryRun returns what Train would do, and trains nothing.
func (c *Client) DryRun(ctx context.Context, params TrainParams, table io.Reader) (*Plan, error) {
	params.IdempotencyKey = ""
	options := struct {
		TrainParams
		DryRun bool `json:"dry_run"`
	}{params, true}
	return call[Plan](ctx, c, request{method: http.MethodPost, path: "/train", params: options, table: table})
}

// PredictRows predicts with a model such as "iris" or "iris@3". Each row is a map or struct keyed by
// column, or a slice in the order of the model's features. A missing value is nil.
func (c *Client) PredictRows(ctx context.Context, model string, rows ...any) (*Prediction, error) {
	body := map[string]any{"model": model, "instances": append([]any{}, rows...)}
	return call[Prediction](ctx, c, request{method: http.MethodPost, path: "/predict", json: body})
}
