package report_test

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/renderer/html"
	"pgregory.net/rapid"

	"idlab/harness/labtest/assert"
	"idlab/harness/record"
	"idlab/harness/report"
)

// newRecordWithText returns a record that has text in every field that a server or a user controls.
func newRecordWithText(label, text string) *record.Record {
	return &record.Record{
		Format: 1, Experiment: "e", Label: label, Title: "t" + text, IdlabVersion: text, Date: text,
		Server: record.Server{Name: "mysql-" + label, Version: text, Settings: map[string]string{"s": text}},
		Claims: []record.Claim{{
			ID: "A", Text: "c" + text, Verdict: record.Refuted, Basis: record.BasisFact, Reason: text, Control: &record.Control{Setup: text},
		}},
		Facts: map[string]string{"f": text},
		Transcript: []record.TranscriptSection{{
			Language: "sql", Steps: []record.Step{{Statement: "s" + text, Note: text, Rows: [][]string{{text}}, ResultLines: []string{text}}},
		}},
	}
}

func TestRecordTextIsEscaped(t *testing.T) {
	markdownParser := parser.New(parser.WithExtensions(extension.NewTableParser(), extension.NewStrikethroughParser()))
	htmlRenderer := html.New(html.WithExtensions(extension.NewTableHTMLRenderer(), extension.NewStrikethroughHTMLRenderer()), html.WithUnsafe())
	listTags := func(t rapid.TB, text string) []string {
		result, err := report.Render(record.Set{newRecordWithText("a", text), newRecordWithText("b", "other")}, report.Options{})
		var page bytes.Buffer
		if err == nil {
			source := slices.Concat(result.Files["README.md"], result.Files["e/README.md"])
			err = htmlRenderer.Render(&page, source, markdownParser.Parse(source))
		}
		if err != nil {
			t.Fatalf("expected no error, got %v", err)
		}
		return slices.DeleteFunc(regexp.MustCompile(`<[!\w]+`).FindAllString(page.String(), -1), func(tag string) bool { return tag == "<code" })
	}
	expected := listTags(t, "x")
	fragments := rapid.SampledFrom([]string{
		"|", "`", "```", "\\", "\n", "\r", "\n\n", "<b>", "<!--", "*", "_", "~~", "[a](b)", "![a](b)", "# ", "- ", "&lt;", " ", "a", "寿司",
	})
	assert.CheckProperty(t, func(t *rapid.T) {
		if actual := listTags(t, "x"+strings.Join(rapid.SliceOfN(fragments, 1, 10).Draw(t, "text"), "")); !slices.Equal(actual, expected) {
			t.Fatalf("expected the tags\n%v\ngot\n%v", expected, actual)
		}
	})
}
