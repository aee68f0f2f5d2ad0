package lab

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"idlab/harness/idspace"
	"idlab/harness/units"
)

// Param is a parameter that --set can change.
type Param struct {
	Name, Default, Help string
	// Normalize validates a value, and returns the canonical form that records store.
	Normalize func(string) (string, error)
	// IsSecret marks a value that cannot affect the result and may be a credential. It is never recorded or printed.
	IsSecret bool
}

// Count returns an integer parameter with an inclusive range.
func Count(name string, defaultValue, minValue, maxValue uint64, help string) Param {
	return Param{Name: name, Default: strconv.FormatUint(defaultValue, 10), Help: help, Normalize: func(text string) (string, error) {
		value, err := units.ParseCount(text)
		if err == nil && (value < minValue || value > maxValue) {
			err = fmt.Errorf("%s is outside the range %s to %s", text, units.FormatCount(minValue), units.FormatCount(maxValue))
		}
		return strconv.FormatUint(value, 10), err
	}}
}

// NewIntervalParam returns a duration parameter, such as 5m.
func NewIntervalParam(name string, defaultValue time.Duration, help string) Param {
	return Param{Name: name, Default: units.FormatInterval(defaultValue), Help: help, Normalize: func(text string) (string, error) {
		interval, err := units.ParsePeriod(text)
		return units.FormatInterval(interval), err
	}}
}

// NewIntTypeParam returns a parameter that names an integer column type.
func NewIntTypeParam(name, defaultValue, help string) Param {
	return Param{Name: name, Default: defaultValue, Help: help, Normalize: func(text string) (string, error) {
		intType, err := idspace.ParseIntType(text)
		return intType.String(), err
	}}
}

// NewBoolParam returns a boolean parameter.
func NewBoolParam(name string, defaultValue bool, help string) Param {
	return Param{Name: name, Default: strconv.FormatBool(defaultValue), Help: help, Normalize: func(text string) (string, error) {
		value, err := strconv.ParseBool(strings.ToLower(strings.TrimSpace(text)))
		if err != nil {
			return "", fmt.Errorf("%q is not true or false", text)
		}
		return strconv.FormatBool(value), nil
	}}
}
