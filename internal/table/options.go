package table

import (
	"slices"
	"strings"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/radialine/radialine/internal/fault"
)

// Options overrides format detection and type inference. The zero value infers everything.
type Options struct {
	// Header specifies whether the first row names the columns.
	Header *bool `json:"header,omitempty"`
	// Columns names the columns in order, in place of a header.
	Columns []string `json:"columns,omitempty"`
	// Encoding is a WHATWG label, such as "windows-1252". A byte-order mark overrides it.
	Encoding string `json:"encoding,omitempty"`
	// Sheet is the name of a workbook's sheet, or its position from 1.
	Sheet string `json:"sheet,omitempty"`
	// Separator is one ASCII character, or "comma", "semicolon", "tab", "pipe" or "space".
	Separator string `json:"separator,omitempty"`
	// Decimal is "." or ",", also as "point" or "comma".
	Decimal string `json:"decimal,omitempty"`
	// DateOrder is "dmy", "mdy" or "ymd".
	DateOrder string `json:"date_order,omitempty"`
	// Missing lists additional texts and numbers that denote a missing value.
	Missing []string `json:"missing,omitempty"`
	// Categorical names columns to read as text regardless of their content.
	Categorical []string `json:"categorical,omitempty"`
	// KeepCase specifies whether labels are case-sensitive.
	KeepCase *bool `json:"keep_case,omitempty"`

	// InputColumns, unless nil, names the values of a row without names that has exactly this many. It is
	// for a model that no longer uses some of the columns that its callers send.
	InputColumns []string `json:"-"`
}

// SelectPositionalFields returns the fields that name the values of a row of the given width.
func (o *Options) SelectPositionalFields(width int, fields []Field) []Field {
	if o.InputColumns == nil || width != len(o.InputColumns) {
		return fields
	}
	positional := make([]Field, width)
	for i, name := range o.InputColumns {
		positional[i].Name = name
	}
	return positional
}

// Check validates the option values.
func (o Options) Check() error {
	switch {
	case o.Separator != "" && o.SeparatorByte() == 0:
		return fault.New(fault.Invalid, `separator is %.40q; use one punctuation character, or comma, semicolon, tab, pipe or space`, o.Separator)
	case o.Decimal != "" && o.decimalByte() == 0:
		return fault.New(fault.Invalid, `decimal is %.40q; use "." or "," (or point or comma)`, o.Decimal)
	case !slices.Contains([]string{"", dayFirst, monthFirst, yearFirst}, o.dateOrder()):
		return fault.New(fault.Invalid, `date_order is %.40q; use dmy, mdy or ymd`, o.DateOrder)
	case o.Encoding == "":
		return nil
	}
	if _, err := htmlindex.Get(o.EncodingLabel()); err != nil {
		return fault.New(fault.Invalid, `encoding %.40q is not known; use a name such as utf-8, utf-16, windows-1252 or shift_jis`, o.Encoding)
	}
	return nil
}

// EncodingLabel returns Encoding as a WHATWG label, translating Python's latin-1 and utf-8-sig.
func (o Options) EncodingLabel() string {
	return strings.NewReplacer("latin-1", "latin1", "utf-8-sig", "utf-8").Replace(strings.ToLower(o.Encoding))
}

// SeparatorByte returns Separator as a byte, or 0 if it is empty or invalid.
func (o Options) SeparatorByte() byte {
	switch strings.ToLower(o.Separator) {
	case "comma":
		return ','
	case "semicolon":
		return ';'
	case "tab", `\t`:
		return '\t'
	case "pipe":
		return '|'
	case "space":
		return ' '
	}
	if len(o.Separator) == 1 && strings.Contains(",;\t| :~^!/\\&*#@=\x01\x1f", o.Separator) {
		return o.Separator[0]
	}
	return 0
}

func (o Options) decimalByte() byte {
	switch strings.ToLower(o.Decimal) {
	case ".", "point", "dot":
		return '.'
	case ",", "comma":
		return ','
	}
	return 0
}

func (o Options) dateOrder() string { return strings.ToLower(o.DateOrder) }

// NoSeparator is the CSV separator that reads each line as one field. Valid UTF-8 never contains this byte.
const NoSeparator = 0xff
