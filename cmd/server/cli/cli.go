// Package cli holds the client commands of the radialine binary, which call a server through
// api/client. Their options come from openapi.yaml.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/radialine/radialine/api/client"
)

// The exit codes of a client command.
const (
	exitSuccess     = 0
	exitFailure     = 1
	exitUsage       = 2
	exitNotPromoted = 3
	exitInterrupted = 130 // as a shell reports SIGINT
)

// command is one client command.
type command struct {
	name, help string
	// method and path name the operation whose options become the command's flags.
	method, path string
	// argument describes the positional argument.
	argument string
	// flags lists the flags that are not options of the operation.
	flags []flagSpec
	run   func(*invocation, context.Context) error
}

func listCommands() []command {
	const table = "The table's file, or - for standard input."
	const reference = "A model: NAME, NAME@VERSION or NAME@ALIAS."
	model := flagSpec{name: "model", help: "The model's name."}
	return []command{
		{name: "train", help: "Train a new version of a model, and wait for the job.",
			method: http.MethodPost, path: "/train", argument: table, run: (*invocation).train},
		{name: "predict", help: "Predict the rows of a table, as CSV.",
			method: http.MethodPost, path: "/predict", argument: table, run: (*invocation).predict},
		{name: "forecast", help: "Forecast, as CSV.",
			method: http.MethodPost, path: "/forecast", argument: "A file of history or covariates, or - for standard input.", run: (*invocation).predict},
		{name: "evaluate", help: "Score a model on a table that has the target.",
			method: http.MethodPost, path: "/evaluate", argument: table, run: (*invocation).evaluate},
		{name: "models", help: "List the models, or show one.",
			method: http.MethodGet, path: "/models", argument: reference, run: (*invocation).showModels},
		{name: "jobs", help: "List the jobs, or follow one.",
			method: http.MethodGet, path: "/jobs", argument: "A job's id.", run: (*invocation).showJobs,
			flags: []flagSpec{{name: "cancel", help: "Cancel the job.", isBool: true}}},
		{name: "promote", help: "Point live, or another alias, at a version.",
			method: http.MethodPut, path: "/models/{name}/aliases/{alias}", argument: "NAME@VERSION or NAME@ALIAS.", run: (*invocation).promote,
			flags: []flagSpec{model, {name: "version", help: "The version's number."}, {name: "alias", help: "The alias to move. Default: live."}}},
		{name: "export", help: "Write one version of a model to standard output.",
			method: http.MethodGet, path: "/models/{ref}/export", argument: reference, run: (*invocation).exportModel,
			flags: []flagSpec{model, {name: "output", short: "o", help: "The file to write."}}},
		{name: "import", help: "Add an exported file to a model, as a new version.",
			method: http.MethodPost, path: "/models/{name}/import", argument: "The exported file, or - for standard input.", run: (*invocation).importModel,
			flags: []flagSpec{model}},
	}
}

// CommandNames returns the names of the client commands.
func CommandNames() []string {
	var names []string
	for _, c := range listCommands() {
		names = append(names, c.name)
	}
	return names
}

// IsCommand reports whether args, without the program's name, select a client command.
func IsCommand(args []string) bool {
	for len(args) > 1 && (args[0] == "--json" || strings.HasPrefix(args[0], "--server")) {
		if args[0] == "--server" {
			args = args[1:]
		}
		args = args[1:]
	}
	return len(args) > 0 && slices.Contains(CommandNames(), args[0])
}

// invocation is one run of a command.
type invocation struct {
	*arguments
	*output
	client *client.Client
	stdin  io.Reader
}

// exitError is an error with an exit code other than exitFailure.
type exitError struct {
	error
	code int
}

func newUsageError(format string, args ...any) error {
	return &exitError{fmt.Errorf(format+"; see --help", args...), exitUsage}
}

// Run runs the client command in args on the process's standard streams, and returns its exit code.
// ctx ends when the user interrupts it.
func Run(ctx context.Context, args []string) int {
	out := newOutput(os.Stdout, os.Stderr)
	parsed, err := parseArguments(args)
	if err == nil {
		c := &client.Client{URL: parsed.serverURL, Key: os.Getenv("RADIALINE_API_KEY")}
		err = parsed.command.run(&invocation{parsed, out, c, os.Stdin}, ctx)
	}
	out.clearProgress()
	if err == nil {
		return exitSuccess
	}
	exit, hasCode := errors.AsType[*exitError](err)
	switch {
	case hasCode:
	case ctx.Err() != nil:
		exit = &exitError{errors.New("interrupted"), exitInterrupted}
	default:
		exit = &exitError{addHint(err, parsed), exitFailure}
	}
	out.printMessage("radialine: %s", strings.TrimPrefix(exit.Error(), "radialine: "))
	return exit.code
}

// addHint appends the command-line fix for an unreachable server or a missing key.
func addHint(err error, args *arguments) error {
	if failure, ok := errors.AsType[*net.OpError](err); ok && failure.Op == "dial" {
		return fmt.Errorf("cannot connect to the server: %w\nStart one by running radialine with no command "+
			"(from the source: go run ./cmd/server), or name another with --server or RADIALINE_SERVER", failure)
	}
	if problem, ok := errors.AsType[*client.Problem](err); ok && problem.Status == http.StatusUnauthorized {
		return fmt.Errorf("%w\nSet RADIALINE_API_KEY to a key that may run %s", err, args.command.name)
	}
	return err
}
