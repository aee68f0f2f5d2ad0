package record

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// An observation is a struct whose field tags name the entry of the record that stores each field:
//
//	param:"rows"      a parameter; it is loaded but never stored
//	fact:"puts"       an exact value: an integer, a bool, an Enum, or a slice of those
//	text:"error"      a string that `verify` does not compare
//	sample:"seconds"  a float64 or a []float64
//
// On a nested struct, fact:"control" prefixes every name inside it with "control.". A pointer is
// optional. The name of a map contains a *, which is replaced with each key.

// tagKind is the key of a field tag. It selects one of the record's maps.
type tagKind string

const (
	tagParam  tagKind = "param"
	tagFact   tagKind = "fact"
	tagText   tagKind = "text"
	tagSample tagKind = "sample"
)

// field is one value of an observation, with the map and the name under which it is stored.
type field struct {
	value reflect.Value
	kind  tagKind
	name  string
}

func listFields(observation reflect.Value, prefix string) (fields []field) {
	for structField, value := range observation.Fields() {
		if !structField.IsExported() {
			continue
		}
		f := field{value: value, name: prefix}
		for _, kind := range []tagKind{tagParam, tagFact, tagText, tagSample} {
			if name, hasTag := structField.Tag.Lookup(string(kind)); hasTag {
				f.kind, f.name = kind, strings.Trim(prefix+"."+name, ".")
			}
		}
		if f.kind == tagParam {
			f.name = structField.Tag.Get(string(tagParam))
		}
		fields = append(fields, f)
	}
	return fields
}

// StoreObservation writes the fields of observation into the record.
func (r *Record) StoreObservation(observation reflect.Value) error {
	return r.storeField(field{value: observation})
}

func (r *Record) storeField(f field) error {
	switch {
	case f.kind == tagParam:
		return nil
	case f.value.Kind() == reflect.Pointer:
		if f.value.IsNil() {
			return nil
		}
		return r.storeField(field{f.value.Elem(), f.kind, f.name})
	case isNestedStruct(f.value):
		for _, nested := range listFields(f.value, f.name) {
			if err := r.storeField(nested); err != nil {
				return err
			}
		}
		return nil
	case f.value.Kind() == reflect.Map:
		for key, value := range f.value.Seq2() {
			if err := r.storeField(field{value, f.kind, strings.Replace(f.name, "*", key.String(), 1)}); err != nil {
				return err
			}
		}
		return nil
	}
	return r.storeValue(f)
}

func (r *Record) storeValue(f field) error {
	if r.hasEntry(f.kind, f.name) {
		return fmt.Errorf("two fields are stored as %s %q", f.kind, f.name)
	}
	switch value := f.value.Interface(); f.kind {
	case tagFact, tagText:
		r.getStringMap(f.kind)[f.name] = fmt.Sprint(value)
	case tagSample:
		samples, isSlice := value.([]float64)
		if !isSlice {
			samples = []float64{f.value.Float()}
		}
		r.Samples[f.name] = samples
	default:
		return fmt.Errorf("a field of type %s has no param, fact, text or sample tag", f.value.Type())
	}
	return nil
}

// LoadParams sets only the parameter fields of observation.
func (r *Record) LoadParams(observation reflect.Value) error {
	for _, f := range listFields(observation, "") {
		if f.kind != tagParam {
			continue
		}
		if err := r.loadField(f); err != nil {
			return err
		}
	}
	return nil
}

// LoadObservation sets every field of observation. The error names the first missing or invalid entry.
func (r *Record) LoadObservation(observation reflect.Value) error {
	return r.loadField(field{value: observation})
}

func (r *Record) loadField(f field) error {
	switch {
	case f.value.Kind() == reflect.Pointer:
		pointee := field{reflect.New(f.value.Type().Elem()).Elem(), f.kind, f.name}
		if !r.hasAnyEntry(pointee) {
			return nil
		}
		f.value.Set(pointee.value.Addr())
		return r.loadField(pointee)
	case isNestedStruct(f.value):
		for _, nested := range listFields(f.value, f.name) {
			if err := r.loadField(nested); err != nil {
				return err
			}
		}
		return nil
	case f.value.Kind() == reflect.Map:
		return r.loadMap(f)
	case !r.hasEntry(f.kind, f.name):
		return fmt.Errorf("%s %q is missing", f.kind, f.name)
	}
	return r.loadValue(f)
}

func (r *Record) loadMap(f field) error {
	f.value.Set(reflect.MakeMap(f.value.Type()))
	for _, key := range r.listMapKeys(f) {
		value := reflect.New(f.value.Type().Elem()).Elem()
		if err := r.loadField(field{value, f.kind, strings.Replace(f.name, "*", key, 1)}); err != nil {
			return err
		}
		f.value.SetMapIndex(reflect.ValueOf(key).Convert(f.value.Type().Key()), value)
	}
	return nil
}

// listMapKeys returns the strings that the * in a map field's name matches in this record.
func (r *Record) listMapKeys(f field) (keys []string) {
	names := slices.Sorted(maps.Keys(r.getStringMap(f.kind)))
	if f.kind == tagSample {
		names = slices.Sorted(maps.Keys(r.Samples))
	}
	prefix, suffix, _ := strings.Cut(f.name, "*")
	for _, name := range names {
		rest, hasPrefix := strings.CutPrefix(name, prefix)
		key, hasSuffix := strings.CutSuffix(rest, suffix)
		if hasPrefix && hasSuffix {
			keys = append(keys, key)
		}
	}
	return keys
}

func (r *Record) hasAnyEntry(f field) bool {
	switch {
	case f.kind == tagParam:
		return false
	case f.value.Kind() == reflect.Pointer:
		return r.hasAnyEntry(field{reflect.New(f.value.Type().Elem()).Elem(), f.kind, f.name})
	case isNestedStruct(f.value):
		return slices.ContainsFunc(listFields(f.value, f.name), r.hasAnyEntry)
	case f.value.Kind() == reflect.Map:
		return r.listMapKeys(f) != nil
	}
	return r.hasEntry(f.kind, f.name)
}

func (r *Record) hasEntry(kind tagKind, name string) bool {
	if kind == tagSample {
		return len(r.Samples[name]) > 0
	}
	_, exists := r.getStringMap(kind)[name]
	return exists
}

func (r *Record) getStringMap(kind tagKind) map[string]string {
	return map[tagKind]map[string]string{tagParam: r.Params, tagFact: r.Facts, tagText: r.Texts}[kind]
}
