package jobs

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/radialine/radialine/internal/option"
	"github.com/radialine/radialine/internal/store"
	"github.com/radialine/radialine/internal/table"
)

// computeIdempotency hashes the request's parsed options and cell values. The fingerprint depends
// neither on whether the options came as a query, a form or JSON, nor on the table's file format.
func (r Request) computeIdempotency() (store.Idempotency, error) {
	if r.IdempotencyKey == "" {
		return store.Idempotency{}, nil
	}
	options := r.Options
	options.Params = map[string]any{}
	for name, value := range r.Options.Params {
		if value != nil {
			options.Params[name] = normalizeParam(value)
		}
	}
	hash := sha256.New()
	err := json.NewEncoder(hash).Encode([]any{r.Model, options, r.Dataset, r.From, cmp.Or(r.Promote, "auto"), r.MinScore})
	if r.Table != nil && err == nil {
		_, err = stripFormatting(r.Table).WriteTo(hash)
	}
	return store.Idempotency{Key: r.IdempotencyKey, Fingerprint: hex.EncodeToString(hash.Sum(nil))}, err
}

// normalizeParam maps all the spellings of a parameter value that learn.ParseParams accepts to one:
// text becomes the JSON value that it denotes, a boolean becomes 0 or 1, and a list of one its item.
func normalizeParam(value any) any {
	switch value := value.(type) {
	case bool:
		if value {
			return 1
		}
		return 0
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = normalizeParam(item)
		}
		if len(items) == 1 {
			return items[0]
		}
		return items
	case string:
		return normalizeParamText(strings.TrimSpace(value))
	}
	return value
}

func normalizeParamText(text string) any {
	if number, ok := option.ParseFloat(text); ok {
		return number
	}
	if boolean, err := strconv.ParseBool(text); err == nil {
		return normalizeParam(boolean)
	}
	var list []any
	if json.Unmarshal([]byte(text), &list) == nil {
		return normalizeParam(list)
	}
	if !strings.Contains(text, ",") {
		return text
	}
	for item := range strings.SplitSeq(text, ",") {
		list = append(list, item)
	}
	return normalizeParam(list)
}

// stripFormatting returns a table that shares t's values, and omits how the file wrote them. It
// keeps a column's unit, which changes what the values mean.
func stripFormatting(t *table.Table) *table.Table {
	stripped := &table.Table{Rows: t.Rows}
	for _, c := range t.Columns {
		format := &table.ParseFormat{}
		if c.Notation != nil {
			format.Unit = c.Notation.Unit
		}
		stripped.Columns = append(stripped.Columns, &table.Column{
			Name: c.Name, Type: c.Type, Notation: format,
			Numbers: c.Numbers, Codes: c.Codes, Levels: c.Levels, Offsets: c.Offsets,
		})
	}
	return stripped
}
