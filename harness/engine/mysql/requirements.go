package mysql

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// requiredDefaults are the settings that built-in experiments assume. Every managed server has them.
var requiredDefaults = Settings{
	"auto_increment_increment":           "1",
	"auto_increment_offset":              "1",
	"autocommit":                         "ON",
	"default_storage_engine":             "InnoDB",
	"sql_generate_invisible_primary_key": "OFF",
	"sql_safe_updates":                   "OFF",
}

// incompatibleSQLModes change how a statement is parsed.
var incompatibleSQLModes = []string{"ANSI_QUOTES", "NO_BACKSLASH_ESCAPES", "ORACLE"}

// GetUnmetRequirement implements lab.Lease. A user scenario requires only the settings that it declares.
func (l *Lease) GetUnmetRequirement() string {
	if !l.isExternal {
		return ""
	}
	actual, err := l.querySessionVariables(l.t.Context())
	l.t.Must(err)
	required := l.t.GetRequirements().Settings
	for _, name := range slices.Sorted(maps.Keys(required)) {
		if _, isKnown := actual[name]; !isKnown {
			return fmt.Sprintf("this needs %s = %s, and the server has no such setting", name, required[name])
		}
	}
	if !l.t.IsUserScenario() {
		required = requiredDefaults.MergeSettings(required)
		for mode := range strings.SplitSeq(actual["sql_mode"], ",") {
			if slices.Contains(incompatibleSQLModes, mode) {
				return "this needs an sql_mode without " + mode
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(required)) {
		value, isKnown := actual[name]
		if isKnown && !isSameSettingValue(value, required[name]) {
			return fmt.Sprintf("this needs %s = %s, and the server has %s", name, required[name], value)
		}
	}
	return ""
}

var booleanReplacer = strings.NewReplacer("TRUE", "1", "FALSE", "0", "OFF", "0", "ON", "1")

func isSameSettingValue(a, b string) bool {
	return booleanReplacer.Replace(strings.ToUpper(a)) == booleanReplacer.Replace(strings.ToUpper(b))
}
