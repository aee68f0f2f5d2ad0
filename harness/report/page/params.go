package page

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"idlab/harness/i18n"
	"idlab/harness/lab"
	"idlab/harness/record"
	"idlab/harness/report/markdown"
)

// HasDefaultParams reports whether r has the default parameters of experiment. It is false if experiment is nil.
func HasDefaultParams(experiment *lab.Experiment, r *record.Record) bool {
	return experiment != nil && lab.Job{Experiment: experiment, Params: r.Params}.HasDefaultParams()
}

// GroupByParams splits records into groups with equal parameters. The group with the defaults is first.
func GroupByParams(experiment *lab.Experiment, records record.Set) []record.Set {
	groups := records.GroupBy(func(r *record.Record) string { return fmt.Sprintf("%q", r.Params) })
	if i := slices.IndexFunc(groups, func(group record.Set) bool { return HasDefaultParams(experiment, group[0]) }); i > 0 {
		groups[0], groups[i] = groups[i], groups[0]
	}
	return groups
}

// AppendParams returns title followed by the parameters of r in parentheses.
func AppendParams(title string, r *record.Record) string {
	return title + " (" + markdown.EscapeText(strings.Join(listParams(r), ", ")) + ")"
}

// FormatParams returns a paragraph with the parameters of r, or "" if it has none.
func FormatParams(language i18n.Language, r *record.Record) string {
	assignments := listParams(r)
	if assignments == nil {
		return ""
	}
	return language.Translate("Parameters: ", "パラメータ：") + markdown.FormatCode(strings.Join(assignments, " "))
}

// listParams returns the visible parameters of r as sorted name=value strings.
func listParams(r *record.Record) (assignments []string) {
	params := r.GetVisibleParams()
	for _, name := range slices.Sorted(maps.Keys(params)) {
		assignments = append(assignments, name+"="+params[name])
	}
	return assignments
}
