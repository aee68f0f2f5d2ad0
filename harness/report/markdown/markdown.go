// Package markdown builds Markdown documents, and escapes text so that it is not parsed as markup.
package markdown

import (
	"bytes"
	"fmt"
	"html"
	"net/url"
	"regexp"
	"strings"
)

// Builder builds a Markdown document block by block.
type Builder struct{ bytes.Buffer }

// WriteBlock appends markdown and a blank line, unless markdown is empty.
func (b *Builder) WriteBlock(markdown string) {
	if markdown != "" {
		b.WriteString(markdown + "\n\n")
	}
}

// WriteHeading appends a heading. Its text is not escaped.
func (b *Builder) WriteHeading(level int, markdown string) {
	b.WriteBlock(strings.Repeat("#", level) + " " + markdown)
}

// WriteList appends a bullet list. Its items are not escaped.
func (b *Builder) WriteList(items []string) {
	if len(items) > 0 {
		b.WriteBlock("- " + strings.Join(items, "\n- "))
	}
}

// WriteCodeBlock appends a code block, with a fence that is longer than any run of backticks in source.
func (b *Builder) WriteCodeBlock(language, source string) {
	fence := "```"
	for strings.Contains(source, fence) {
		fence += "`"
	}
	if !languageTagPattern.MatchString(language) {
		language = ""
	}
	b.WriteBlock(fence + language + "\n" + strings.TrimRight(source, "\n") + "\n" + fence)
}

// WriteDetails appends a <details> element around the output of writeContent. summary is plain text.
func (b *Builder) WriteDetails(summary string, writeContent func()) {
	b.WriteBlock("<details><summary>" + html.EscapeString(JoinLines(summary)) + "</summary>")
	writeContent()
	b.WriteBlock("</details>")
}

// FormatTable returns a table of Markdown cells. The first row is the header.
func FormatTable(rows [][]string) string {
	var lines []string
	for i, row := range rows {
		line := "|"
		for _, cell := range row {
			line += " " + strings.ReplaceAll(cell, "|", `\|`) + " |"
		}
		lines = append(lines, line)
		if i == 0 {
			lines = append(lines, "|"+strings.Repeat("---|", len(row)))
		}
	}
	return strings.Join(lines, "\n")
}

var (
	languageTagPattern = regexp.MustCompile(`^\w*$`)
	// markupPattern matches a code span, a word with inner underscores, or a Markdown special character.
	markupPattern     = regexp.MustCompile("`[^`]+`|[\\pL\\pN](?:_[\\pL\\pN]+)+|[\\\\`*_\\[\\]<>&~$#]")
	entities          = map[string]string{"<": "&lt;", ">": "&gt;", "&": "&amp;"}
	lineBreakReplacer = strings.NewReplacer("\r\n", " ", "\n", " ", "\r", " ")
)

// JoinLines replaces line breaks with spaces.
func JoinLines(text string) string { return lineBreakReplacer.Replace(text) }

// EscapeText escapes the markup in text and joins its lines. Code spans are preserved.
func EscapeText(text string) string {
	if !strings.ContainsAny(text, "\\`*_[]<>&~$#") {
		return JoinLines(text) // fast path: the regexp is slow, and most texts do not match
	}
	return markupPattern.ReplaceAllStringFunc(JoinLines(text), func(match string) string {
		switch {
		case len(match) > 1 && !strings.ContainsAny(match, "<|"):
			return match
		case len(match) > 1: // renderers differ on "<" and "|" in a code span, so the backticks are removed
			return EscapeText(match[1 : len(match)-1])
		case entities[match] != "":
			return entities[match]
		}
		return `\` + match
	})
}

// FormatCode returns text as a code span, or as escaped text if a code span cannot represent it.
func FormatCode(text string) string {
	if text == "" || strings.Contains(text, "`") {
		return EscapeText(strings.ReplaceAll(text, "`", "'"))
	}
	return EscapeText("`" + text + "`")
}

// FormatLink returns a link whose text is markdown and whose destination has the given path elements.
func FormatLink(markdown string, path ...string) string {
	escaped := make([]string, len(path))
	for i, part := range path {
		escaped[i] = url.PathEscape(part)
	}
	return fmt.Sprintf("[%s](%s)", markdown, strings.Join(escaped, "/"))
}
