package parser

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

const maxReportedErrors = 100

// parseErrors collects a file's errors, so that all of them are reported together.
type parseErrors struct {
	path  string
	items []parseError
}

type parseError struct {
	line    int
	message string
}

func (e *parseErrors) addError(line int, format string, args ...any) {
	e.items = append(e.items, parseError{line, fmt.Sprintf(format, args...)})
}

func (e *parseErrors) countErrors() int { return len(e.items) }

// joinErrors returns the errors in line order, or nil if there are none.
func (e *parseErrors) joinErrors() error {
	sorted := slices.SortedStableFunc(slices.Values(e.items), func(a, b parseError) int { return cmp.Compare(a.line, b.line) })
	var errs []error
	for _, item := range sorted[:min(len(sorted), maxReportedErrors)] {
		errs = append(errs, fmt.Errorf("%s:%d: %s", e.path, item.line, item.message))
	}
	if len(sorted) > maxReportedErrors {
		errs = append(errs, fmt.Errorf("%s: %d more errors are not shown", e.path, len(sorted)-maxReportedErrors))
	}
	return errors.Join(errs...)
}
