package pagetemplate

import (
	"fmt"
	"reflect"
	"strings"
	"text/template"
	"unicode"
	"unicode/utf8"

	"idlab/harness/i18n"
	"idlab/harness/record"
	"idlab/harness/report/chart"
	"idlab/harness/report/markdown"
	"idlab/harness/report/servers"
	"idlab/harness/units"
)

// RenderedChart is a chart that a page shows.
type RenderedChart struct {
	// Name is the path relative to the page, without the language and the extension.
	Name  string
	Chart chart.Chart
	SVG   []byte
}

func (t *Template) newFuncMap() template.FuncMap {
	return template.FuncMap{
		"count":       formatCount,
		"quantity":    formatQuantity,
		"days":        t.language.FormatDays,
		"ratio":       func(ratio float64) string { return t.language.Translatef("%.2f×", "%.2f 倍", ratio) },
		"percent":     func(fraction float64) string { return fmt.Sprintf("%.0f%%", 100*fraction) },
		"text":        func(value reflect.Value) string { return markdown.EscapeText(fmt.Sprint(value)) },
		"code":        func(value reflect.Value) string { return markdown.FormatCode(fmt.Sprint(value)) },
		"capitalize":  capitalizeText,
		"iconSuccess": func() string { return markdown.IconSuccess },
		"iconWarning": func() string { return markdown.IconWarning },
		"iconDanger":  func() string { return markdown.IconDanger },
		"lang":        func() i18n.Language { return t.language },
		"page":        func(directory string) string { return directory + "/" + t.language.FormatFileName("README", "md") },
		"story":       func(name string) string { return t.language.FormatFileName(name, "md") },
		"experiment":  t.findExperimentGroup,
		"table":       t.formatTable,
		"chart":       t.addChart,
	}
}

func formatCount(integer reflect.Value) (string, error) {
	count, err := convertToCount(integer)
	return units.FormatCount(count), err
}

func formatQuantity(integer reflect.Value, noun string) (string, error) {
	count, err := convertToCount(integer)
	return units.FormatQuantity(count, noun), err
}

// convertToCount accepts a value of any integer type.
func convertToCount(integer reflect.Value) (uint64, error) {
	switch {
	case integer.CanUint():
		return integer.Uint(), nil
	case integer.CanInt() && integer.Int() >= 0:
		return uint64(integer.Int()), nil
	}
	return 0, fmt.Errorf("expected a non-negative integer, got %v", integer)
}

func capitalizeText(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	return string(unicode.ToUpper(first)) + text[size:]
}

// findExperimentGroup returns the first parameter group of the named experiment, or nil. Stories use it.
func (t *Template) findExperimentGroup(name string) *Group {
	groups := t.newGroup(t.state.Records).filterBy(func(r *record.Record) bool { return r.Experiment == name }).splitBy(formatParamsKey)
	if groups == nil {
		return nil
	}
	return groups[0]
}

// addChart adds source to the page's charts, and returns its Markdown image.
func (t *Template) addChart(name string, source chart.Chart) (image string, err error) {
	var svg []byte
	if t.state.probe == nil {
		svg, err = chart.EncodeSVG(source)
	}
	t.state.charts = append(t.state.charts, RenderedChart{name, source, svg})
	return fmt.Sprintf("![%s](%s)", markdown.EscapeText(source.GetTitle()), t.language.FormatFileName(name, "svg")), err
}

// formatTable returns a table that compares the servers of group. The part "rows NAME" is executed
// with each observation, and produces lines of the form "label | cell".
func (t *Template) formatTable(name, labelHeading string, group *Group) (string, error) {
	var rows []servers.ComparisonRow
	cellsByLabel := map[string]map[*record.Record]string{}
	for _, r := range group.records {
		text, err := t.executePart("rows "+name, t.state.Observations[r])
		if err != nil {
			return "", err
		}
		for line := range strings.Lines(strings.TrimSpace(text)) {
			label, cell, _ := strings.Cut(line, " | ")
			if cellsByLabel[label] == nil {
				cellsByLabel[label] = map[*record.Record]string{}
				rows = append(rows, servers.ComparisonRow{Label: label, GetCell: func(r *record.Record) string { return cellsByLabel[label][r] }})
			}
			cellsByLabel[label][r] = strings.TrimSpace(cell)
		}
	}
	return t.state.Servers.FormatComparison(t.language, group.records, labelHeading, rows), nil
}
