package inference

import (
	"context"
	"slices"

	"github.com/radialine/radialine/internal/table"
)

// ReadWithID is ReadAs, and also adds the input named idName, if there is one, as an optional column.
func (r *Request) ReadWithID(ctx context.Context, fields []table.Field, inputColumns []string, idName string) (*table.Table, error) {
	i := slices.IndexFunc(r.inputs, func(in *tensor) bool { return in.name == idName && in.width == 1 })
	if idName == "" || i < 0 {
		return r.ReadAs(ctx, fields, inputColumns)
	}
	in := r.inputs[i]
	if err := r.Memory.Add(in.estimateColumnBytes()); err != nil {
		return nil, err
	}
	ids := in.splitColumns(make([]table.CellKind, in.rows), make([]float64, in.rows))[0]
	if len(r.inputs) > 1 && table.FindName(table.FieldNames(fields, nil), idName) < 0 {
		r.inputs = slices.Delete(r.inputs, i, i+1) // The one input that remains may hold all the features.
	}
	rows, err := r.ReadAs(ctx, fields, inputColumns)
	if err == nil && rows.Rows == in.rows {
		rows.AddOptionalColumn(idName, ids)
	}
	return rows, err
}
