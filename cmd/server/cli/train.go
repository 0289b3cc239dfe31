package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"time"

	"github.com/radialine/radialine/api/client"
)

// versionResult holds the members that a job, an import and a model's description have in common.
type versionResult struct {
	Model             string   `json:"model"`
	Version           int      `json:"version"`
	NotPromotedReason string   `json:"not_promoted_reason"`
	Warnings          []string `json:"warnings"`
	Metrics           struct {
		Train      map[string]any `json:"train"`
		Validation map[string]any `json:"validation"`
	} `json:"metrics"`
}

func (in *invocation) train(ctx context.Context) error {
	var document json.RawMessage
	err := in.uploadFile(ctx, "/train", decodeResponse(&document))
	if problem, ok := errors.AsType[*client.Problem](err); ok && problem.Job != nil {
		return in.followJob(ctx, problem.Job)
	}
	if ctx.Err() != nil {
		return &exitError{errors.New("interrupted. If the upload had finished, its job keeps running: see radialine jobs"), exitInterrupted}
	}
	if err != nil {
		return err
	}
	if in.query.Get("dry_run") == "true" {
		return in.printDocument(document)
	}
	job := new(client.Job)
	if err := json.Unmarshal(document, job); err != nil {
		return err
	}
	return in.followJob(ctx, job)
}

// followJob waits for a job to finish, and prints its result.
func (in *invocation) followJob(ctx context.Context, job *client.Job) error {
	var onProgress func(client.Progress)
	if in.progressWriter != nil {
		onProgress = func(p client.Progress) { in.showProgress(p.Phase, int64(99*p.Fraction), 100, false) }
	}
	job, jobErr := in.client.WaitWithProgress(ctx, job, onProgress)
	if job.FinishedAt == nil {
		hint := fmt.Sprintf("The job keeps running.\n  Follow it:  radialine jobs %s\n  Cancel it:  radialine jobs %[1]s --cancel", job.ID)
		if ctx.Err() != nil {
			return &exitError{errors.New("interrupted. " + hint), exitInterrupted}
		}
		return fmt.Errorf("%w\n%s", jobErr, hint)
	}
	var document json.RawMessage
	var result versionResult
	if err := in.getJSON(ctx, "/jobs/"+url.PathEscape(job.ID), &document, &result); err != nil {
		return err
	}
	if jobErr != nil && !in.printJSON {
		return jobErr
	}
	if err := errors.Join(in.printVersion(document, result), jobErr); err != nil {
		return err
	}
	return in.reportPromotion(result, job.Promoted)
}

// printVersion prints a version's scores and warnings or, with --json, the whole document.
func (in *invocation) printVersion(document json.RawMessage, result versionResult) error {
	if in.printJSON {
		return in.printDocument(document)
	}
	defer in.printWarnings(result.Warnings)
	if result.Metrics.Validation == nil {
		return in.printScores("train", result.Metrics.Train)
	}
	return in.printScores("validation", result.Metrics.Validation)
}

// reportPromotion returns an error if the version did not go live, unless --promote=false asked for that.
func (in *invocation) reportPromotion(result versionResult, promoted bool) error {
	reference := fmt.Sprintf("%s@%d", result.Model, result.Version)
	switch {
	case promoted:
		in.printStatus("%s is live", reference)
	case in.query.Get("promote") == "false":
		in.printStatus("%s was added, and is not live", reference)
	default:
		return &exitError{fmt.Errorf("%s was not promoted: %s\nTo promote it: radialine promote %[1]s", reference, result.NotPromotedReason), exitNotPromoted}
	}
	return nil
}

func (in *invocation) showJobs(ctx context.Context) error {
	cancel := in.flags.Get("cancel") == "true"
	if in.positional == "" {
		if cancel {
			return newUsageError("--cancel needs a job's id")
		}
		return printList(ctx, in, "jobs", getJobHeader(), formatJob)
	}
	if !cancel {
		job, err := in.client.GetJob(ctx, in.positional, client.GetJobParams{})
		if err != nil {
			return err
		}
		return in.followJob(ctx, job)
	}
	job, err := in.client.CancelJob(ctx, in.positional)
	switch {
	case err != nil:
		return err
	case in.printJSON:
		return in.printDocument(job)
	}
	return in.printTable([][]string{getJobHeader(), formatJob(*job)})
}

func getJobHeader() []string {
	return []string{"id", "model", "state", "version", "promoted", "created_at"}
}

func formatJob(job client.Job) []string {
	version := ""
	if job.Version != nil {
		version = strconv.Itoa(*job.Version)
	}
	return []string{job.ID, job.Model, string(job.State), version, strconv.FormatBool(job.Promoted), job.CreatedAt.Format(time.RFC3339)}
}
