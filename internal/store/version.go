package store

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/radialine/radialine/internal/fault"
)

// Version identifies one trained model.
type Version struct {
	Name   string
	Number int
	// Blob is the id for ReadBlob. Unlike a name and number, it is never reused.
	Blob string
}

// ResolveRef returns the version that ref currently resolves to.
func (s *Store) ResolveRef(ctx context.Context, ref Ref) (version Version, err error) {
	err = s.read(ctx, func(db session) error {
		version, err = db.resolveRef(ref)
		return err
	})
	return version, err
}

func (db session) resolveRef(ref Ref) (Version, error) {
	v := Version{Name: ref.Name}
	query, selector := `SELECT version, blob_id FROM versions WHERE model = $1 AND version = $2`, any(ref.Version)
	if ref.Version == 0 {
		query = `SELECT version, blob_id FROM aliases JOIN versions USING (model, version) WHERE model = $1 AND alias = $2`
		selector = cmp.Or(ref.Alias, Live)
	}
	if err := db.queryRowOr(nil, query, []any{ref.Name, selector}, &v.Number, &v.Blob); err != nil || v.Blob != "" {
		return v, err
	}
	return v, db.newRefNotFoundError(ref)
}

// ListReferences maps every valid reference to a model to its version. It is empty if the model does not exist.
func (s *Store) ListReferences(ctx context.Context, name string) (map[Ref]Version, error) {
	var alias string
	version := Version{Name: name}
	references := map[Ref]Version{}
	return references, s.read(ctx, func(db session) error {
		return db.forEachRow(`SELECT coalesce(alias, ''), version, blob_id FROM versions LEFT JOIN aliases USING (model, version) WHERE model = $1`,
			[]any{name}, []any{&alias, &version.Number, &version.Blob}, func() error {
				references[Ref{Name: name, Version: version.Number}] = version
				if alias != "" {
					references[Ref{Name: name, Alias: alias}] = version
				}
				if alias == Live {
					references[Ref{Name: name}] = version
				}
				return nil
			})
	})
}

// Aliased is an alias, with the stored size of the version that it points at.
type Aliased struct {
	Ref
	Bytes int64
}

// ListRecentAliases returns up to limit aliases, most recently changed model first.
func (s *Store) ListRecentAliases(ctx context.Context, limit int) (aliases []Aliased, err error) {
	var a Aliased
	err = s.read(ctx, func(db session) error {
		return db.forEachRow(`SELECT model, alias, (SELECT sum(length(data)) FROM chunks WHERE chunks.blob_id = versions.blob_id)
			FROM (SELECT model, alias, version, revision FROM models JOIN aliases ON model = name ORDER BY revision DESC LIMIT $1) recent
			JOIN versions USING (model, version) ORDER BY revision DESC, alias <> $2, alias`,
			[]any{limit, Live}, []any{&a.Name, &a.Alias, &a.Bytes},
			func() error { aliases = append(aliases, a); return nil })
	})
	return aliases, err
}

func (db session) newRefNotFoundError(ref Ref) error {
	var latest int
	if err := db.queryRow(`SELECT coalesce(max(version), 0) FROM versions WHERE model = $1`, []any{ref.Name}, &latest); err != nil {
		return err
	}
	switch {
	case latest == 0:
		return newModelNotFoundError(ref.Name)
	case ref.Version != 0:
		return fault.New(fault.NotFound, "model %q has no version %d; its newest is %d", ref.Name, ref.Version, latest)
	}
	ref.Alias = cmp.Or(ref.Alias, Live)
	return &NotFoundError{Resource: AliasResource, Ref: ref,
		message: fmt.Sprintf(`model %[1]q has no alias %[2]q; name a version, as in "%[1]s@%[3]d"`, ref.Name, ref.Alias, latest)}
}

// LiveVersion is a model's live version. It is zero if there is none.
type LiveVersion struct {
	Blob      string
	Signature json.RawMessage
}

// GetLiveVersion returns a model's live version.
func (s *Store) GetLiveVersion(ctx context.Context, name string) (live LiveVersion, err error) {
	err = s.read(ctx, func(db session) error {
		live, err = db.getLiveVersion(name)
		return err
	})
	return live, err
}

func (db session) getLiveVersion(name string) (live LiveVersion, err error) {
	err = db.queryRowOr(nil, `SELECT blob_id, contract FROM aliases JOIN versions USING (model, version) WHERE model = $1 AND alias = $2`,
		[]any{name, Live}, &live.Blob, jsonScanner{&live.Signature})
	return live, err
}

// Live is the alias that a model name without "@" resolves to.
const Live = "live"

var (
	namePattern  = regexp.MustCompile(`^[A-Za-z0-9._-]{1,128}$`)
	aliasPattern = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9._-]{0,63}$`)
)

// CheckName validates a model name.
func CheckName(name string) error {
	if name == "" {
		return fault.New(fault.Invalid, "the option model is required: it names the model, as in model=iris")
	}
	// HTTP clients normalize away a path segment that consists of dots.
	if !namePattern.MatchString(name) || strings.Trim(name, ".") == "" {
		return fault.New(fault.Invalid, `%.80q cannot name a model: use up to 128 letters, digits, ".", "_" and "-"`, name)
	}
	return nil
}

func checkAlias(alias string) error {
	if !aliasPattern.MatchString(alias) {
		return fault.New(fault.Invalid, `%.80q cannot be an alias: start with a letter, and use up to 64 letters, digits, ".", "_" and "-"`, alias)
	}
	return nil
}

// Ref is a model's name, with at most one of a version and an alias.
type Ref struct {
	Name    string
	Version int
	Alias   string
}

// ParseRef parses "iris", "iris@3" or "iris@staging". A version number must be in canonical form.
func ParseRef(text string) (Ref, error) {
	name, selector, hasSelector := strings.Cut(text, "@")
	if err := CheckName(name); err != nil || !hasSelector {
		return Ref{Name: name}, err
	}
	if version, err := strconv.ParseInt(selector, 10, 32); err == nil && version > 0 && selector[0] > '0' {
		return Ref{Name: name, Version: int(version)}, nil
	}
	if checkAlias(selector) != nil {
		return Ref{}, fault.New(fault.Invalid, `%.200q is not a model reference: after "@" comes a version, from 1, or an alias`, text)
	}
	return Ref{Name: name, Alias: selector}, nil
}

// String returns the form that ParseRef accepts.
func (r Ref) String() string {
	switch {
	case r.Version != 0:
		return r.Name + "@" + strconv.Itoa(r.Version)
	case r.Alias != "":
		return r.Name + "@" + r.Alias
	}
	return r.Name
}

func (r Ref) isNameOnly() bool { return r.Version == 0 && r.Alias == "" }

// IsLive reports whether r resolves through the alias live, explicitly or by default.
func (r Ref) IsLive() bool { return r.isNameOnly() || r.Alias == Live }
