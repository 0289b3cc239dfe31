package option

import (
	"cmp"
	"encoding"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/radialine/radialine/internal/fault"
)

// maxOptions bounds the options of one struct, so that Decode tracks them without allocating.
const maxOptions = 128

// Decoder fills an options struct T. The JSON tags of T, and of its untagged struct fields, are the
// option names. A field is a scalar, a pointer to one, an encoding.TextUnmarshaler, a list of
// strings or a map[string]any. A []string is split at commas. A named list type is not, because its
// items are column names, which may contain commas.
type Decoder[T any] struct {
	// Names lists the option names in field order.
	Names []string
	// fieldPaths holds, for each name, the index paths of the fields that it sets.
	fieldPaths      [][][]int
	newUnknownError func(unknown Raw, names []string) error
}

// NewDecoder returns a decoder that reports an unknown option through newUnknownError.
func NewDecoder[T any](newUnknownError func(unknown Raw, names []string) error) *Decoder[T] {
	d := &Decoder[T]{newUnknownError: newUnknownError}
	d.addFields(reflect.TypeFor[T](), nil)
	return d
}

func (d *Decoder[T]) addFields(structType reflect.Type, parentPath []int) {
	for field := range structType.Fields() {
		path := slices.Concat(parentPath, field.Index)
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch i := slices.Index(d.Names, name); {
		case name == "" && field.Type.Kind() == reflect.Struct:
			d.addFields(field.Type, path)
		case name == "" || name == "-":
		case i >= 0:
			d.fieldPaths[i] = append(d.fieldPaths[i], path)
		default:
			d.Names = append(d.Names, name)
			d.fieldPaths = append(d.fieldPaths, [][]int{path})
		}
	}
}

// Decode converts raw options to a T. An option may occur more than once, such as in the query and
// in the body, if the values are equal.
func (d *Decoder[T]) Decode(options []Raw) (*T, error) {
	decoded := new(T)
	root := reflect.ValueOf(decoded).Elem()
	var seen [maxOptions]bool
	for _, raw := range options {
		name, _, isDotted := strings.Cut(raw.Name, ".")
		i := slices.Index(d.Names, name)
		if i < 0 || isDotted && root.FieldByIndex(d.fieldPaths[i][0]).Kind() != reflect.Map {
			return nil, d.newUnknownError(raw, d.Names)
		}
		for _, path := range d.fieldPaths[i] {
			if err := d.mergeField(root.FieldByIndex(path), raw, seen[i]); err != nil {
				return nil, err
			}
		}
		seen[i] = true
	}
	return decoded, nil
}

// mergeField sets field or, for a repeated option, checks that raw equals the earlier value.
func (d *Decoder[T]) mergeField(field reflect.Value, raw Raw, isRepeated bool) error {
	if field.Kind() == reflect.Map {
		return d.mergeEntries(field, raw)
	}
	if !isRepeated {
		return setField(field, raw)
	}
	repeated := reflect.New(field.Type()).Elem()
	if err := setField(repeated, raw); err != nil {
		return err
	}
	if !reflect.DeepEqual(repeated.Interface(), field.Interface()) {
		return newConflictError(raw.Name)
	}
	return nil
}

// mergeEntries adds raw's entries to a map field. Their types depend on the algorithm, so the values
// stay untyped until learn.ParseParams.
func (d *Decoder[T]) mergeEntries(field reflect.Value, raw Raw) error {
	entries, err := raw.decodeEntries()
	if err != nil {
		return err
	}
	prefix, _, _ := strings.Cut(raw.Name, ".")
	for name, value := range entries {
		if slices.Contains(d.Names, name) {
			return fault.New(fault.Invalid, "unknown option %q; did you mean %q? It goes beside %s, not in them", prefix+"."+name, name, prefix)
		}
		if field.IsNil() {
			field.Set(reflect.MakeMap(field.Type()))
		}
		key := reflect.ValueOf(name)
		if previous := field.MapIndex(key); previous.IsValid() && fmt.Sprint(previous) != fmt.Sprint(value) {
			return newConflictError(prefix + "." + name)
		}
		if value != nil && value != "" {
			field.SetMapIndex(key, reflect.ValueOf(value))
		}
	}
	return nil
}

func setField(field reflect.Value, raw Raw) error {
	if field.Kind() == reflect.Slice {
		items, err := raw.DecodeList(field.Type() == reflect.TypeFor[[]string]())
		field.Set(reflect.ValueOf(items).Convert(field.Type()))
		return err
	}
	text, err := raw.decodeScalar()
	if err != nil {
		return err
	}
	if raw.isBare && (field.Kind() == reflect.Bool || field.Type() == reflect.TypeFor[*bool]()) {
		text = cmp.Or(text, "true")
	}
	if text == "" { // A form sends an empty input as empty text.
		return nil
	}
	if expected, ok := setScalar(field, text); !ok {
		return fault.New(fault.Invalid, "%s must be %s, not %.80q", raw.Name, expected, text)
	}
	return nil
}

// setScalar parses text into field. If ok is false, expected describes the valid values.
func setScalar(field reflect.Value, text string) (expected string, ok bool) {
	if field.Kind() == reflect.Pointer {
		field.Set(reflect.New(field.Type().Elem()))
		field = field.Elem()
	}
	if unmarshaler, ok := reflect.TypeAssert[encoding.TextUnmarshaler](field.Addr()); ok {
		err := unmarshaler.UnmarshalText([]byte(text))
		return fmt.Sprint(err), err == nil
	}
	switch {
	case field.Kind() == reflect.String:
		field.SetString(text)
		return "text", true
	case field.Kind() == reflect.Bool:
		value, ok := ParseBool(text)
		field.SetBool(value)
		return "true or false", ok
	case field.CanInt():
		value, ok := ParseInt(text)
		field.SetInt(value)
		return "a whole number", ok && !field.OverflowInt(value)
	case field.CanUint():
		value, ok := ParseInt(text)
		field.SetUint(uint64(value))
		return "a whole number of 0 or more", ok && value >= 0 && !field.OverflowUint(uint64(value))
	default:
		value, ok := ParseFloat(text)
		field.SetFloat(value)
		return "a number", ok
	}
}
