package site

import (
	"html"
	"io"
	"regexp"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/renderer"
)

var (
	commentPattern    = regexp.MustCompile(`(?s)<!--.*?-->`)
	allowedTagPattern = regexp.MustCompile(`&lt;(/?(?:details|summary)|details open|br ?/?)&gt;`)
)

// renderEscapedHTML renders a page's raw HTML as text. It drops comments, and keeps the attribute-free
// details, summary and br tags.
func renderEscapedHTML(output io.Writer, source []byte, node ast.Node, entering bool, _ renderer.Context) (ast.WalkStatus, error) {
	if !entering {
		return ast.WalkContinue, nil
	}
	var raw string
	switch node := node.(type) {
	case *ast.RawHTML:
		raw = node.Value.Str(source)
	case *ast.HTMLBlock:
		raw = node.Value.Str(source)
	}
	// An entity is already text, so it is not escaped again.
	escaped := allowedTagPattern.ReplaceAllString(html.EscapeString(commentPattern.ReplaceAllString(raw, "")), "<$1>")
	_, err := io.WriteString(output, strings.ReplaceAll(escaped, "&amp;", "&"))
	return ast.WalkSkipChildren, err
}
