package app

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/radialine/radialine/api"
	"github.com/radialine/radialine/cmd/server/cli"
	"github.com/radialine/radialine/internal/jobs"
	"github.com/radialine/radialine/internal/models/learn"
	"github.com/radialine/radialine/internal/parallel"
	"github.com/radialine/radialine/internal/table"
)

// Flags is the server's configuration. Each flag is also the environment variable RADIALINE_<FLAG>.
type Flags struct {
	Addr          string        `default:"127.0.0.1:8080" help:"Address to listen on."`
	Database      string        `placeholder:"URL|PATH" help:"A postgres:// URL or a SQLite file's path. Default: DATABASE_URL, else radialine.db."`
	Role          string        `default:"all" enum:"all,serve,train" help:"all; serve, with no workers; or train, with workers, probes and metrics only."`
	Workers       uint16        `help:"Number of jobs that run concurrently."`
	Import        []string      `placeholder:"[NAME=]PATH" help:"An exported model, or a directory of them, to import at start unless it is already there. NAME defaults to the file's name."`
	KeepUploads   time.Duration `default:"24h" help:"How long a finished job's upload is kept."`
	KeepJobs      time.Duration `default:"0s" help:"How long a finished job that no version refers to is kept, with its history. 0 is forever."`
	DrainTimeout  time.Duration `default:"7s" help:"At shutdown, how long requests and jobs get to finish. Unfinished jobs return to the queue."`
	ShutdownDelay time.Duration `default:"0s" help:"At shutdown, how long to keep serving with /readyz failing, for load balancers to notice."`
	LogLevel      string        `default:"info" enum:"debug,info,warn,error" help:"debug, info, warn or error. debug logs every request."`
	LogFormat     string        `default:"auto" enum:"auto,json,text" help:"json, text, or auto: text on a terminal."`

	Access     Access     `embed:"" group:"Access"`
	Limits     Limits     `embed:"" group:"Limits"`
	Monitoring Monitoring `embed:"" group:"Monitoring"`

	Version kong.VersionFlag `env:"-" help:"Print the version and exit."`
	Serve   struct{}         `cmd:"" default:"1" help:"Run the server. This is the default."`
	Health  struct{}         `cmd:"" help:"Exit with 0 if the server at --addr is healthy."`
}

// Access holds the authentication flags.
type Access struct {
	APIKeys        []string `name:"api-keys" sep:"none" placeholder:"SCOPE:KEY,..." help:"API keys. The scopes are predict, train, monitor, feedback and admin."`
	APIKeysFile    string   `name:"api-keys-file" placeholder:"PATH" help:"A file of more keys, one scope:key to a line."`
	AllowAnonymous bool     `help:"Permit a non-loopback address without API keys."`
	AllowedHosts   []string `placeholder:"HOST" help:"Additional host names that a server without keys accepts; * matches any."`
}

// Limits holds the flags that bound requests and jobs. A limit is declared by the tags of the field
// that uses it, with its default in a tag or in that package's DefaultLimits.
type Limits struct {
	Requests       api.Limits    `embed:""`
	Training       learn.Limits  `embed:""`
	MaxQueuedJobs  int           `type:"count" default:"1000" help:"Maximum queued jobs, across all replicas."`
	MaxJobRestarts uint16        `default:"5" help:"Maximum times that a job is requeued because a shutdown interrupted its training."`
	JobTimeout     time.Duration `default:"6h" help:"Maximum training time of one job, summed over its restarts."`
	MaxMemory      int64         `type:"size" placeholder:"SIZE" help:"Memory limit: jobs and uploads share 60%, the model cache 25%. Default: GOMEMLIMIT, else the container's or machine's."`
}

// Monitoring holds the flags of the metrics and of drift.
type Monitoring struct {
	DriftWindow     time.Duration `default:"24h" help:"Age past which a predicted row no longer counts towards drift."`
	MaxMetricModels int           `type:"count" default:"100" help:"Models with metrics under their own name. The rest are summed as (other)."`
}

// Parse reads the command line and the environment, and returns the command, such as "serve".
// For --help and --version it prints and exits.
func Parse(args []string, version string) (flags *Flags, command string, err error) {
	flags = &Flags{
		// With at least two workers, one long job does not block every short one.
		Workers: uint16(max(2, parallel.PoolSize())),
		Limits:  Limits{Requests: api.Limits{Table: table.DefaultLimits()}, Training: learn.DefaultLimits()},
	}
	parser, err := kong.New(flags,
		kong.Name("radialine"),
		kong.Description("Trains ADALINE, MADALINE and RBF networks on tables, and serves their predictions.\n\n"+
			"These commands call a running server, and each has its own --help: "+strings.Join(cli.CommandNames(), ", ")+"."),
		kong.DefaultEnvars("RADIALINE"),
		kong.Vars{"version": "radialine " + version},
		kong.NamedMapper("size", kong.MapperFunc(decodeSize)),
		kong.NamedMapper("count", kong.MapperFunc(decodeCount)),
		kong.PostBuild(useInitialValuesAsDefaults),
	)
	if err != nil {
		return nil, "", err
	}
	parsed, err := parser.Parse(args)
	if err != nil {
		return nil, "", redactSecrets(err, args)
	}
	flags.Database = cmp.Or(flags.Database, os.Getenv("DATABASE_URL"), "radialine.db")
	if flags.Limits.MaxMemory == 0 {
		flags.Limits.MaxMemory, err = getAvailableMemory()
		if err != nil {
			return nil, "", err
		}
	}
	flags.Limits.Requests.MaxHorizon = flags.Limits.Training.MaxHorizon
	if flags.Role == "serve" {
		flags.Workers = 0
	}
	return flags, parsed.Command(), flags.validate()
}

// redactSecrets keeps a misplaced key or database URL, which both have a colon, out of an error.
func redactSecrets(err error, args []string) error {
	message := err.Error()
	for _, arg := range args {
		if _, secret, _ := strings.Cut(arg, ":"); secret != "" {
			message = strings.ReplaceAll(message, ":"+secret, ":…")
		}
	}
	return fmt.Errorf("%s; see --help", message)
}

func (f *Flags) validate() error {
	if min(f.Limits.JobTimeout, f.Limits.Requests.HeaderTimeout, f.Limits.Requests.StallTimeout, f.Monitoring.DriftWindow) <= 0 {
		return errors.New("--job-timeout, --header-timeout, --stall-timeout and --drift-window must be above 0")
	}
	if min(f.KeepUploads, f.KeepJobs, f.DrainTimeout, f.ShutdownDelay, f.Limits.Requests.MaxWait) < 0 {
		return errors.New("--keep-uploads, --keep-jobs, --drain-timeout, --shutdown-delay and --max-wait cannot be negative")
	}
	if f.Role == "train" && f.Workers == 0 {
		return errors.New("--role=train needs --workers of 1 or more")
	}
	return nil
}

func (f *Flags) newQueueConfig() jobs.Config {
	return jobs.Config{
		Workers: int(f.Workers), MaxQueued: f.Limits.MaxQueuedJobs, MaxRestarts: int(f.Limits.MaxJobRestarts), Limits: f.Limits.Training,
		Timeout: f.Limits.JobTimeout, Drain: f.DrainTimeout, KeepUploads: f.KeepUploads, KeepJobs: f.KeepJobs,
	}
}
