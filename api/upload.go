package api

import (
	"context"
	"encoding/json/jsontext"
	"reflect"
	"slices"
	"strings"

	"github.com/radialine/radialine/internal/datasets"
	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/ingest"
	"github.com/radialine/radialine/internal/option"
	"github.com/radialine/radialine/internal/table"
)

// tableOptions holds the options of every route that takes a table.
type tableOptions struct {
	table.Options
	Dataset string `json:"dataset"`
}

// upload is a request body whose options have been read and whose rows have not.
type upload struct {
	rawOptions []option.Raw
	source     *ingest.Source
	curlHint   string
	// isBlankFile is set if the client sent a body, but it has neither options nor a table.
	isBlankFile bool
}

// openUpload sets r.upload.
func (s *Server) openUpload(r *request, limit sizeLimit, optionNames []string) error {
	query, err := option.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return err
	}
	body, size, err := s.openBody(r, limit)
	if err != nil {
		return err
	}
	payload, err := splitBody(r, body, size)
	if err != nil {
		return err
	}
	source, err := ingest.Open(payload.file, payload.fileSize, s.Limits.Table, r.memory.grow)
	if err != nil {
		return err
	}
	r.upload = upload{rawOptions: append(query, payload.fields...), source: source, curlHint: payload.curlHint}
	r.upload.isBlankFile = declaresBody(r) && len(payload.fields) == 0 && source.IsBlank()
	if r.upload.isSingleJSONRow(optionNames) {
		return source.UseAsRow()
	}
	for _, member := range source.Envelope() {
		if value := jsontext.Value(member.Value); value.Kind() != 'n' { // A null option is unset.
			r.upload.rawOptions = append(r.upload.rawOptions, option.Raw{Name: member.Name, JSON: value})
		}
	}
	return r.memory.grow(option.EstimateBytes(r.upload.rawOptions))
}

// declaresBody reports whether the client meant to send a body, even an empty one. The generic media types are no
// evidence, because HTTP clients add them to a POST without a body.
func declaresBody(r *request) bool {
	contentType := r.Header.Get("Content-Type")
	isGeneric := slices.ContainsFunc([]string{"application/json", "application/x-www-form-urlencoded", "application/octet-stream", "text/plain"},
		func(mediaType string) bool { return hasMediaType(contentType, mediaType) })
	return r.body.bytesRead > 0 || contentType != "" && !isGeneric
}

// addCurlHint prefixes the probable cause to the rejection of a single-line file.
func (u *upload) addCurlHint(err error) error {
	if kind := fault.KindOf(err); u.curlHint != "" && (kind == fault.Unprocessable || kind == fault.TooLarge) {
		return fault.New(kind, "%s. As sent, %s", u.curlHint, fault.Message(err))
	}
	return err
}

// isSingleJSONRow distinguishes a JSON Lines file of one row from a JSON object of options. It is a
// row if the model is named outside the body, there is no other table, no member is a list, and some
// member is not an option.
func (u *upload) isSingleJSONRow(optionNames []string) bool {
	if u.source.HasTable() || !u.hasOption("model") || u.hasOption("dataset") {
		return false
	}
	isRow := false
	for _, member := range u.source.Envelope() {
		if member.Name == "dataset" || jsontext.Value(member.Value).Kind() == '[' {
			return false
		}
		isRow = isRow || !slices.Contains(optionNames, member.Name)
	}
	return isRow
}

func (u *upload) hasOption(name string) bool {
	return slices.ContainsFunc(u.rawOptions, func(raw option.Raw) bool { return raw.Name == name })
}

// validate requires exactly one table. With a stored table it rejects the parsing options, which cannot
// take effect, except for those that the caller applies itself.
func (u *upload) validate(options *tableOptions, appliedNames ...string) error {
	switch {
	case options.Dataset == "" && !u.source.HasTable():
		return fault.New(fault.Invalid, `the request has no table; send a file as the body or as the form part "file", JSON with "instances", or the option dataset`)
	case options.Dataset == "":
		return options.Check()
	case u.source.HasTable():
		return fault.New(fault.Invalid, "the request has both a table and the option dataset; send one")
	}
	for field, value := range reflect.ValueOf(options.Options).Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if !value.IsZero() && !slices.Contains(appliedNames, name) {
			return fault.New(fault.Invalid, "the option %s cannot apply to a dataset, which is already parsed; give it to POST /datasets with the file", name)
		}
	}
	return nil
}

// readTable parses every column of the upload and infers its type.
func (u *upload) readTable(ctx context.Context, options table.Options) (*table.Table, error) {
	// A value with commas may be one column name, so add it unsplit. The parser ignores unknown names.
	for _, raw := range u.rawOptions {
		if raw.Name == "categorical" {
			unsplit, _ := raw.DecodeList(false) // The decoder has already validated it.
			options.Categorical = append(options.Categorical, unsplit...)
		}
	}
	return u.source.Read(ctx, options)
}

// readFields returns the given fields of the uploaded or stored table.
func (s *Server) readFields(r *request, options *tableOptions, fields []table.Field) (*table.Table, error) {
	return s.readBatch(r, options, fields, table.BatchOptions{})
}

// readBatch is readFields with batch options.
func (s *Server) readBatch(r *request, options *tableOptions, fields []table.Field, batch table.BatchOptions) (*table.Table, error) {
	if err := r.upload.validate(options); err != nil {
		return nil, err
	}
	if options.Dataset == "" {
		return r.upload.source.ReadBatch(r.Context(), options.Options, fields, batch)
	}
	// Predictions for a stored table disclose its values.
	if !s.hasScope(r, scopeTrain) {
		return nil, fault.New(fault.Forbidden, "the option dataset needs a key that also has the scope train")
	}
	stored, err := datasets.Load(r.Context(), s.Store, options.Dataset, r.memory.ensureReservation())
	if err != nil {
		return nil, err
	}
	return stored.ConvertBatch(fields, batch, &table.MemoryTracker{Reserve: r.memory.grow})
}
