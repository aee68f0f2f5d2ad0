// Package idspace models ID allocation: the limits of integer types, the IDs that a statement consumes, and Datastore's
// scattered IDs. The experiments verify its predictions on real servers.
package idspace

import (
	"fmt"
	"math"
	"regexp"
	"strings"
)

// IntType is one of MySQL's integer column types.
type IntType struct {
	Base     string
	Bits     int
	Unsigned bool
}

var signedTypes = []IntType{
	{"tinyint", 8, false}, {"smallint", 16, false}, {"mediumint", 24, false}, {"int", 32, false}, {"bigint", 64, false},
}

var intTypePattern = regexp.MustCompile(`^([a-z]+?)(?:eger)?\s*(?:\(\d+\))?(?:[\s_-]*(signed|unsigned))?(\s+zerofill)?$`)

// ParseIntType parses a column type such as "int", "INT(11) UNSIGNED" or "integer zerofill".
func ParseIntType(text string) (IntType, error) {
	if parts := intTypePattern.FindStringSubmatch(strings.ToLower(strings.TrimSpace(text))); parts != nil {
		for _, t := range signedTypes {
			if t.Base == parts[1] {
				t.Unsigned = parts[2] == "unsigned" || parts[3] != ""
				return t, nil
			}
		}
	}
	return IntType{}, fmt.Errorf(`%q is not an integer type: use tinyint, smallint, mediumint, int or bigint, each with or without "unsigned"`, text)
}

func (t IntType) String() string {
	if t.Unsigned {
		return t.Base + " unsigned"
	}
	return t.Base
}

// FormatSQL returns the type's name in upper case.
func (t IntType) FormatSQL() string { return strings.ToUpper(t.String()) }

// GetMaxValue returns the largest value of the type.
func (t IntType) GetMaxValue() uint64 {
	if t.Unsigned {
		return math.MaxUint64 >> (64 - t.Bits)
	}
	return math.MaxUint64 >> (65 - t.Bits)
}

// GetMaxID returns the largest ID that the server allocates. The server reserves 2^64−1 as an error value.
func (t IntType) GetMaxID() uint64 { return min(t.GetMaxValue(), math.MaxUint64-1) }

// ListWiderTypes returns the types with a larger maximum, in ascending order.
func (t IntType) ListWiderTypes() []IntType {
	var wider []IntType
	for _, other := range signedTypes {
		for _, other.Unsigned = range []bool{false, true} {
			if other.GetMaxValue() > t.GetMaxValue() {
				wider = append(wider, other)
			}
		}
	}
	return wider
}

// UnmarshalText implements encoding.TextUnmarshaler, so that an observation can have an IntType field.
func (t *IntType) UnmarshalText(text []byte) (err error) {
	*t, err = ParseIntType(string(text))
	return err
}
