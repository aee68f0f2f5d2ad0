// Package pagetemplate renders the prose of built-in pages, which is written as Go templates, and
// determines which records that prose is valid for. docs/pages.md describes the templates.
package pagetemplate

import (
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"idlab/harness/i18n"
	"idlab/harness/lab"
	"idlab/harness/record"
	"idlab/harness/report/servers"
)

// Input is the data that a template is executed with.
type Input struct {
	Records record.Set
	// Observations has an entry for each record of a typed experiment.
	Observations map[*record.Record]lab.Observation
	Servers      servers.Registry
}

// Template is the prose of one page in one language, as named parts. It is not safe for concurrent use.
type Template struct {
	language i18n.Language
	parts    *template.Template
	// partNames is in file order.
	partNames []string
	state     *renderState
}

// renderState is the state of one execution of a template.
type renderState struct {
	Input
	// probe, if set, is the record whose values each group that contains it returns.
	probe *record.Record
	// representedRecords has the records for which a group returned the values of another record.
	representedRecords map[*record.Record]bool
	charts             []RenderedChart
}

var (
	partHeadingPattern = regexp.MustCompile(`(?m)^=== (.+)$`)
	controlLinePattern = regexp.MustCompile(`(?m)^[ \t]*((?:\{\{(?:if |else|end|with |range |\$\w+ :?= |/\*)[^\n{}]*\}\})+)[ \t]*\n`)
)

// hideControlLines moves the newline of each line that has only control actions into a comment.
// Such a line then produces no output, and errors still have the line numbers of the file.
func hideControlLines(text string) string {
	return controlLinePattern.ReplaceAllString(strings.ReplaceAll(text, "\r\n", "\n"), "$1{{/*\n*/}}")
}

func newTemplate(name, source string, partNames []string, language i18n.Language) (t *Template, err error) {
	t = &Template{language: language, partNames: partNames}
	t.parts, err = template.New(name).Option("missingkey=error").Funcs(t.newFuncMap()).Parse(source)
	return t, err
}

// ParseFile parses BASENAME.en.md or BASENAME.ja.md, in which a line "=== NAME" starts a part.
func ParseFile(files fs.FS, baseName string, language i18n.Language) (*Template, error) {
	fileName := fmt.Sprintf("%s.%s.md", baseName, language)
	content, err := fs.ReadFile(files, fileName)
	if err != nil {
		return nil, err
	}
	var partNames []string
	var source strings.Builder
	source.WriteString("{{if false}}")
	for line := range strings.Lines(strings.ReplaceAll(hideControlLines(string(content)), "\n*/}}=== ", "*/}}\n=== ")) {
		if match := partHeadingPattern.FindStringSubmatch(line); match != nil {
			partNames = append(partNames, match[1])
			line = fmt.Sprintf("{{end}}{{define %q}}\n", match[1])
		}
		source.WriteString(line)
	}
	return newTemplate(fileName, source.String()+"{{end}}", partNames, language)
}

// ParseProse parses the prose of a built-in scenario. Each segment with an action is a part, so an
// action cannot enclose a block or a claim's heading.
func ParseProse(segments []record.Segment, language i18n.Language) (*Template, error) {
	var partNames []string
	var source strings.Builder
	for i, segment := range segments {
		if !segment.IsCode && strings.Contains(segment.Text, "{{") {
			partNames = append(partNames, formatSegmentName(i))
			fmt.Fprintf(&source, "{{define %q}}%s{{end}}", formatSegmentName(i), hideControlLines(segment.Text))
		}
	}
	return newTemplate("prose", source.String(), partNames, language)
}

func formatSegmentName(index int) string { return fmt.Sprint("segment ", index) }

// RenderProse returns a copy of the segments of a built-in scenario in which the actions have been executed.
func RenderProse(segments []record.Segment, language i18n.Language, input Input) ([]record.Segment, error) {
	t, err := ParseProse(segments, language)
	if err != nil {
		return nil, err
	}
	t.resetState(input, nil)
	segments = slices.Clone(segments)
	for i := range segments {
		if name := formatSegmentName(i); slices.Contains(t.partNames, name) {
			if segments[i].Text, err = t.executePart(name, t.newGroup(input.Records)); err != nil {
				return nil, err
			}
		}
	}
	return segments, nil
}

// ListParts returns the names of the parts, in file order.
func (t *Template) ListParts() []string { return t.partNames }

// RenderStaticPart renders a part with no records. It returns "" if the part does not exist.
func (t *Template) RenderStaticPart(name string) (string, error) {
	if !slices.Contains(t.partNames, name) {
		return "", nil
	}
	t.resetState(Input{}, nil)
	text, err := t.executePart(name, (*Group)(nil))
	return NormalizeMarkdown(text, t.language), err
}

func (t *Template) resetState(input Input, probe *record.Record) {
	t.state = &renderState{Input: input, probe: probe, representedRecords: map[*record.Record]bool{}}
}

// executePart executes a part with dot, which is a *Group or a lab.Observation.
func (t *Template) executePart(name string, dot any) (string, error) {
	var text strings.Builder
	err := t.parts.ExecuteTemplate(&text, name, dot)
	return text.String(), err
}

// RenderedPage is the output of a template.
type RenderedPage struct {
	// Parts has the Markdown of each part, by name.
	Parts map[string]string
	// Cells has the parts "cell ID" of each record, by claim ID.
	Cells  map[*record.Record]map[string]string
	Charts []RenderedChart

	representedRecords map[*record.Record]bool
}

// GetPartsOfKind returns the parts that are named "KIND ID", by ID.
func (p RenderedPage) GetPartsOfKind(kind string) map[string]string {
	parts := map[string]string{}
	for name, text := range p.Parts {
		if id, isOfKind := strings.CutPrefix(name, kind+" "); isOfKind {
			parts[id] = text
		}
	}
	return parts
}

// render executes every part, and does not normalize Parts. With a probe, it omits the cells and the SVG files.
func (t *Template) render(input Input, probe *record.Record) (RenderedPage, error) {
	t.resetState(input, probe)
	page := RenderedPage{Parts: map[string]string{}, Cells: map[*record.Record]map[string]string{}}
	mainGroup := t.newGroup(input.Records).splitBy(formatParamsKey)[0]
	for _, name := range t.partNames {
		var err error
		claimID, isCell := strings.CutPrefix(name, "cell ")
		switch {
		case strings.HasPrefix(name, "rows "): // executed by the table function
		case !isCell:
			page.Parts[name], err = t.executePart(name, mainGroup)
		case probe == nil:
			err = t.renderCells(page, claimID)
		}
		if err != nil {
			return RenderedPage{}, err
		}
	}
	page.Charts, page.representedRecords = t.state.charts, t.state.representedRecords
	return page, nil
}

func (t *Template) renderCells(page RenderedPage, claimID string) error {
	for _, r := range t.state.Records {
		cell, err := t.executePart("cell "+claimID, t.state.Observations[r])
		if err != nil {
			return err
		}
		if page.Cells[r] == nil {
			page.Cells[r] = map[string]string{}
		}
		page.Cells[r][claimID] = NormalizeMarkdown(cell, t.language)
	}
	return nil
}
