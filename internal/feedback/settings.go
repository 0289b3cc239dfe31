package feedback

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"errors"
	"math"
	"strings"
	"time"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/option"
)

const (
	defaultIDColumn      = "id"
	defaultLearnInterval = time.Minute
	// maxDuration keeps twice a duration within int64 nanoseconds.
	maxDuration = 100 * 365 * 24 * time.Hour
)

// Settings is a model's settings, both as stored and as the API shows them. A nil or zero field is off.
type Settings struct {
	Log    *LogSettings    `json:"log,omitempty"`
	Shadow *ShadowSettings `json:"shadow,omitempty"`
	Canary *CanarySettings `json:"canary,omitempty"`
	Learn  *LearnSettings  `json:"learn,omitempty"`
	// KeepVersions is how many of the newest versions are retained, besides those that an alias or a setting names.
	KeepVersions *int `json:"keep_versions,omitempty"`
}

// LogSettings turns on the prediction log.
type LogSettings struct {
	IDColumn string `json:"id_column"`
	// Sample is the fraction of the ids that are logged.
	Sample *float64 `json:"sample"`
	// Retention is how long predictions and labels are retained. Without it they never expire.
	Retention Duration `json:"retention,omitempty"`
}

// ShadowSettings names a version that scores the live version's rows, off the request path.
type ShadowSettings struct {
	Version int32 `json:"version"`
}

// CanarySettings names a version that serves a fraction of the requests to the live version.
type CanarySettings struct {
	Version  int32    `json:"version"`
	Fraction *float64 `json:"fraction"`
}

// LearnSettings turns on learning from feedback.
type LearnSettings struct {
	Interval Duration `json:"interval"`
	// Forgetting is passed to each job as params.forgetting.
	Forgetting *float64 `json:"forgetting,omitempty"`
}

// Duration is an option.Duration in the user's own spelling.
type Duration string

// parse returns 0 for an empty or invalid duration.
func (d Duration) parse() time.Duration {
	var value option.Duration
	_ = value.UnmarshalText([]byte(d)) // It leaves value 0.
	return time.Duration(value)
}

func (d Duration) isValid() bool { return d.parse() > 0 && d.parse() <= maxDuration }

// applyPatch applies a JSON merge patch (RFC 7396), applies defaults and validates the result. Decoding into the
// existing value is such a merge: an object merges with the struct, and null zeroes a field.
func (s *Settings) applyPatch(patch []byte) error {
	if jsontext.Value(patch).Kind() != '{' {
		return fault.New(fault.Invalid, `the body must be a JSON object, such as {"log": {"id_column": "order_id"}}`)
	}
	err := json.Unmarshal(patch, s, json.RejectUnknownMembers(true))
	if cause, ok := errors.AsType[*json.SemanticError](err); ok {
		path := strings.ReplaceAll(strings.TrimPrefix(string(cause.JSONPointer), "/"), "/", ".")
		if errors.Is(err, json.ErrUnknownName) {
			return fault.New(fault.Invalid, "%.80q is not a setting; the settings are log (id_column, sample, retention), shadow (version), "+
				"canary (version, fraction), learn (interval, forgetting) and keep_versions", path)
		}
		return fault.New(fault.Invalid, `the setting %.80q has a value of the wrong type; send null to remove it, or see GET /docs`, path)
	}
	if err != nil {
		return fault.New(fault.Invalid, "the body is not valid JSON: %.200v", err)
	}
	s.setDefaults()
	return s.validate()
}

func (s *Settings) setDefaults() {
	if s.Log != nil && s.Log.IDColumn == "" {
		s.Log.IDColumn = defaultIDColumn
	}
	if s.Log != nil && s.Log.Sample == nil {
		s.Log.Sample = new(1.0)
	}
	if s.Learn != nil && s.Learn.Interval == "" {
		s.Learn.Interval = Duration(defaultLearnInterval.String())
	}
}

func (s *Settings) validate() error {
	isFraction := func(value *float64) bool { return value != nil && *value >= 0 && *value <= 1 }
	var problem string
	switch {
	case s.Log != nil && !isFraction(s.Log.Sample):
		problem = "log.sample must be from 0 to 1"
	case s.Log != nil && s.Log.Retention != "" && !s.Log.Retention.isValid():
		problem = "log.retention must be a positive duration, such as 720h"
	case s.Shadow != nil && s.Shadow.Version < 1:
		problem = "shadow.version must be the number of one of the model's versions"
	case s.Canary != nil && s.Canary.Version < 1:
		problem = "canary.version must be the number of one of the model's versions"
	case s.Canary != nil && !isFraction(s.Canary.Fraction):
		problem = "canary.fraction is required, and must be from 0 to 1"
	case s.Learn != nil && !s.Learn.Interval.isValid():
		problem = "learn.interval must be a positive duration, such as 1m"
	case s.Learn != nil && s.Learn.Forgetting != nil && (!isFraction(s.Learn.Forgetting) || *s.Learn.Forgetting == 0):
		problem = "learn.forgetting must be above 0 and at most 1"
	case s.KeepVersions != nil && (*s.KeepVersions < 1 || *s.KeepVersions > math.MaxInt32):
		problem = "keep_versions must be from 1 to 2147483647, or null to keep all"
	default:
		return nil
	}
	return fault.New(fault.Invalid, "%s", problem)
}

// getVersions returns the shadow's and the canary's version, each 0 if it is off.
func (s *Settings) getVersions() (shadow, canary int) {
	if s.Shadow != nil {
		shadow = int(s.Shadow.Version)
	}
	if s.Canary != nil {
		canary = int(s.Canary.Version)
	}
	return shadow, canary
}

// getIDColumn returns the id column's name, or "" without a log.
func (s *Settings) getIDColumn() string {
	if s.Log == nil {
		return ""
	}
	return s.Log.IDColumn
}
