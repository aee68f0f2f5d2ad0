package record

import (
	"encoding"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"idlab/harness/units"
)

// Enum is a string type with a fixed set of values. Loading any other value is an error.
type Enum interface{ IsValid() bool }

// isNestedStruct reports whether value is a struct of tagged fields, as opposed to a scalar or a TextUnmarshaler.
func isNestedStruct(value reflect.Value) bool {
	isUnmarshaler := reflect.PointerTo(value.Type()).Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
	return value.Kind() == reflect.Struct && !isUnmarshaler
}

func (r *Record) loadValue(f field) error {
	if f.kind != tagSample {
		if text := r.getStringMap(f.kind)[f.name]; !parseValue(f.value, text) {
			return fmt.Errorf("%s %q: cannot parse %.60q as %s", f.kind, f.name, text, f.value.Type())
		}
		return nil
	}
	samples := r.Samples[f.name]
	if minValue := slices.Min(samples); minValue < 0 {
		return fmt.Errorf("sample %q: %v is negative", f.name, minValue)
	}
	if f.value.Kind() == reflect.Slice {
		f.value.Set(reflect.ValueOf(slices.Clone(samples)))
	} else {
		f.value.SetFloat(samples[0])
	}
	return nil
}

// parseValue sets value from text, which has the format of fmt.Sprint.
func parseValue(value reflect.Value, text string) (ok bool) {
	switch target := value.Addr().Interface().(type) {
	case encoding.TextUnmarshaler:
		return target.UnmarshalText([]byte(text)) == nil
	case *time.Duration:
		duration, err := units.ParseInterval(text)
		*target = duration
		return err == nil
	}
	switch {
	case value.Kind() == reflect.String:
		value.SetString(text)
		enum, isEnum := value.Interface().(Enum)
		return !isEnum || enum.IsValid()
	case value.Kind() == reflect.Bool:
		value.SetBool(text == "true")
		return text == "true" || text == "false"
	case value.CanUint():
		n, err := strconv.ParseUint(text, 10, value.Type().Bits())
		value.SetUint(n)
		return err == nil
	case value.CanInt():
		// Integer facts are counts or IDs, so a negative value is invalid.
		n, err := strconv.ParseUint(text, 10, value.Type().Bits()-1)
		value.SetInt(int64(n))
		return err == nil
	case value.Kind() == reflect.Slice, value.Kind() == reflect.Array:
		return parseList(value, text)
	}
	return false
}

func parseList(list reflect.Value, text string) (ok bool) {
	content, hasPrefix := strings.CutPrefix(text, "[")
	content, hasSuffix := strings.CutSuffix(content, "]")
	items := strings.Fields(content)
	if list.Kind() == reflect.Slice && len(items) > 0 {
		list.Set(reflect.MakeSlice(list.Type(), len(items), len(items)))
	}
	if !hasPrefix || !hasSuffix || list.Len() != len(items) {
		return false
	}
	for i, item := range items {
		if !parseValue(list.Index(i), item) {
			return false
		}
	}
	return true
}
