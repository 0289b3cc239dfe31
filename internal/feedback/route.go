package feedback

import (
	"context"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/radialine/radialine/internal/models/tabular"
	"github.com/radialine/radialine/internal/serving"
	"github.com/radialine/radialine/internal/store"
	"github.com/radialine/radialine/internal/store/logformat"
	"github.com/radialine/radialine/internal/table"
)

// The streams of drawUniform, which make sampling and the canary's selection independent.
const (
	sampleStream = iota + 1
	canaryStream
)

// Route is the way that a model's settings send one prediction request. It is immutable.
type Route struct {
	// IDColumn is "" without a log.
	IDColumn string
	// OptionalColumns is the value for table.BatchOptions.Optional when the request's rows are read.
	OptionalColumns []string

	entry *serving.Entry
	role  serving.Role
	// deployment is nil for a model without settings. shadow and canary are nil unless they apply to this request.
	deployment     *deployment
	shadow, canary *serving.Entry
}

// FindRoute returns the route of a request for reference, which resolved to entry.
func (s *Service) FindRoute(reference string, entry *serving.Entry) Route {
	role := serving.Pinned
	if selector := strings.TrimPrefix(reference, entry.Name); selector == "" || selector == "@"+store.Live {
		role = serving.Live
	}
	return s.findDeployment(entry.Name).findRoute(entry, role)
}

func (d *deployment) findRoute(entry *serving.Entry, role serving.Role) Route {
	if d == nil {
		return Route{entry: entry, role: role}
	}
	if cached := d.liveRoute.Load(); cached != nil && cached.entry == entry && role == serving.Live {
		return *cached
	}
	route := Route{IDColumn: d.getIDColumn(), entry: entry, role: role, deployment: d}
	if route.IDColumn != "" {
		route.OptionalColumns = []string{route.IDColumn}
	}
	if role == serving.Live {
		route.shadow, route.canary = route.addAlternative(d.shadow), route.addAlternative(d.canary)
		d.liveRoute.Store(new(route))
	}
	return route
}

// addAlternative returns other if it can stand in for the route's version, and requests the columns that it reads
// differently. Otherwise it returns nil.
func (r *Route) addAlternative(other *serving.Entry) *serving.Entry {
	if other == nil || other.Version == r.entry.Version || !haveSameTarget(other, r.entry) {
		return nil
	}
	fieldsByName := map[string]table.Field{}
	for _, field := range r.entry.Model.Fields() {
		fieldsByName[field.Name] = field
	}
	for _, field := range other.Model.Fields() {
		if !reflect.DeepEqual(fieldsByName[field.Name], field) && !slices.Contains(r.OptionalColumns, field.Name) {
			r.OptionalColumns = append(r.OptionalColumns, field.Name)
		}
	}
	return other
}

func haveSameTarget(a, b *serving.Entry) bool {
	reportA, reportB := a.Model.Report(), b.Model.Report()
	return reportA.Task == reportB.Task && slices.EqualFunc(reportA.Target, reportB.Target, strings.EqualFold)
}

// findTarget returns the index of a column among a version's targets, or -1.
func findTarget(entry *serving.Entry, column string) int {
	return table.FindName(entry.Model.Report().Target, column)
}

// Predict serves a request whose rows were read as the fields of the route's version, and returns the version that
// served it. It also buffers the rows for the log and the shadow, which never blocks and never fails.
func (s *Service) Predict(ctx context.Context, route *Route, rows *table.Table, options serving.Options, reserve func(bytes int64) error) (*serving.Entry, *tabular.Prediction, error) {
	options.Role = route.role
	if route.deployment == nil || options.IsSynthetic || rows.Rows == 0 {
		prediction, err := s.Predictor.Predict(ctx, route.entry, rows, options, reserve)
		return route.entry, prediction, err
	}
	ids := rows.ReadOptionalTexts(route.IDColumn)
	entry, entryRows := route.entry, rows
	var prediction *tabular.Prediction
	var err error
	if route.isForCanary(ids) {
		entryRows, err = rows.Reparse(ctx, route.canary.Model.Fields())
		if err == nil {
			entry, options.Role = route.canary, serving.Canary
			options.HasShadow = route.shadow != nil && route.shadow.Version != entry.Version
			prediction, err = s.Predictor.Predict(ctx, entry, entryRows, options, reserve)
		}
	}
	// The live version also serves a request that the canary rejects, such as for a column that only it reads.
	if err != nil || prediction == nil {
		entry, entryRows = route.entry, rows
		options.Role, options.HasShadow = route.role, route.shadow != nil
		prediction, err = s.Predictor.Predict(ctx, entry, rows, options, reserve)
	}
	if err != nil {
		return nil, nil, err
	}
	request := s.selectLoggedRows(route.deployment, ids, rows.Rows)
	if route.deployment.Log != nil {
		s.bufferRows(&request, destination{entry: entry}, entryRows, prediction)
	}
	if route.deployment.Log != nil && entry != route.entry {
		s.bufferRows(&request, destination{entry: route.entry, kind: logformat.Control}, rows, nil)
	}
	if options.HasShadow {
		s.bufferForShadow(ctx, &request, route.shadow, rows)
	}
	return entry, prediction, nil
}

func (s *Service) bufferForShadow(ctx context.Context, request *loggedRequest, shadow *serving.Entry, rows *table.Table) {
	shadowRows, err := rows.Reparse(ctx, shadow.Model.Fields())
	if err != nil {
		s.buffer.countDropped(ShadowFailed, rows.Rows)
		return
	}
	s.bufferRows(request, destination{entry: shadow}, shadowRows, nil)
}

// isForCanary decides by the first row's id, so that raising the fraction only moves ids to the canary. A request
// without an id is drawn at random.
func (r *Route) isForCanary(ids []string) bool {
	if r.canary == nil {
		return false
	}
	key := rand.Int64()
	if len(ids) > 0 && normalizeID(ids[0]) != "" {
		key = hashID(normalizeID(ids[0]))
	}
	return drawUniform(key, canaryStream) < *r.deployment.Canary.Fraction
}

// normalizeID trims an id, and drops the zero fraction that data frames give to integers, as in 42.0.
func normalizeID(id string) string {
	id = strings.TrimSpace(id)
	integer, fraction, _ := strings.Cut(id, ".")
	if fraction == "0" && integer != "" && strings.Trim(strings.TrimPrefix(integer, "-"), "0123456789") == "" {
		return integer
	}
	return id
}

// hashID returns the key of a normalized id. It is stored, so the hash function must not change.
func hashID(id string) int64 { return int64(xxhash.Sum64String(id)) }

// drawUniform maps a key to [0, 1).
func drawUniform(key int64, stream uint64) float64 {
	return float64(rand.NewPCG(uint64(key), stream).Uint64()>>11) / (1 << 53)
}
