package app

import (
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"

	"github.com/alecthomas/kong"
	"github.com/dustin/go-humanize"
)

// useInitialValuesAsDefaults makes each flag's non-zero value before parsing its default, also in --help.
func useInitialValuesAsDefaults(parser *kong.Kong) error {
	for _, flag := range parser.Model.Flags {
		if flag.Target.IsZero() {
			continue
		}
		flag.HasDefault = true
		flag.Default = fmt.Sprint(flag.Target.Interface())
		if flag.Tag.Type == "size" {
			flag.Default = strings.NewReplacer(".0 ", "", " ", "").Replace(humanize.IBytes(uint64(flag.Target.Int())))
		}
	}
	return nil
}

// decodeSize decodes a flag with the tag type:"size", a positive number of bytes.
func decodeSize(ctx *kong.DecodeContext, target reflect.Value) error {
	var text string
	if err := ctx.Scan.PopValueInto("size", &text); err != nil {
		return err
	}
	bytes, err := humanize.ParseBytes(text)
	if err != nil || bytes == 0 || bytes > math.MaxInt64/2 {
		return fmt.Errorf("%q is not a size such as 4096, 64MiB or 2GB", text)
	}
	target.SetInt(int64(bytes))
	return nil
}

// decodeCount decodes a flag with the tag type:"count", a positive integer.
func decodeCount(ctx *kong.DecodeContext, target reflect.Value) error {
	var text string
	if err := ctx.Scan.PopValueInto("count", &text); err != nil {
		return err
	}
	count, err := strconv.Atoi(text)
	if err != nil || count < 1 {
		return fmt.Errorf("%q is not an integer of 1 or more", text)
	}
	target.SetInt(int64(count))
	return nil
}
