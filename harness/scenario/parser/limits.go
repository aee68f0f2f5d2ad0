package parser

import (
	"bytes"
	"strings"
	"time"

	"github.com/yuin/goldmark/v2/ast"
	markdownparser "github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/text"
	"github.com/yuin/goldmark/v2/util"

	"idlab/harness/units"
)

// These limits bound the memory and time that one file can use.
const (
	maxFileBytes         = 1 << 20
	maxExpandedBytes     = 2 << 20
	maxFrontMatterBytes  = 64 << 10
	maxFenceInfoBytes    = 1000
	maxSettingBytes      = 1000
	maxParamBytes        = 200
	maxSessionNameLength = 32
	maxRestarts          = 20
	maxExchanges         = 10_000
	maxCharts            = 20
	maxTimeLimit         = 10 * time.Minute
	// maxCalls counts every round of a repeated block.
	maxCalls = 1_000_000
	// maxNestingDepth counts block quotes and lists.
	maxNestingDepth       = 32
	maxParagraphBytes     = 64 << 10
	maxParagraphBackticks = 4000
	// maxTableCells is for the whole file, and includes the cells with which a renderer pads short rows.
	maxTableCells = 200_000
)

// expandAndParseMarkdown substitutes the parameters in body and parses its elements.
// If the text exceeds a limit, it adds an error to errs and ok is false.
func expandAndParseMarkdown(body string, paramValues map[string]string, errs *parseErrors) (expanded string, elements []element, ok bool) {
	expandedSize := 0
	for index, line := range strings.Split(body, "\n") {
		expandedSize += measureExpansion(line, paramValues) + 1
		if expandedSize > maxExpandedBytes {
			errs.addError(index+1, "with its parameters substituted, a scenario may be at most 2 MiB")
			return "", nil, false
		}
	}
	expanded, previousErrorCount := substituteParams(body, paramValues), errs.countErrors()
	elements = parseElements(expanded, errs)
	return expanded, elements, errs.countErrors() == previousErrorCount
}

// markdownLimits checks one Markdown text, and reports the first limit that it exceeds.
type markdownLimits struct {
	markdownSource
	errs           *parseErrors
	tableCellCount int
	isExceeded     bool
}

func (l *markdownLimits) reportLimit(offset int, message string, limit int) {
	if !l.isExceeded {
		l.errs.addError(l.getLineNumber(offset), message, units.FormatCount(limit))
	}
	l.isExceeded = true
}

func (l *markdownLimits) checkFenceInfo(info text.Index) {
	if info.Stop-info.Start > maxFenceInfoBytes {
		l.reportLimit(info.Start, "a block's language and options may be at most %s bytes", maxFenceInfoBytes)
	}
}

// checkParagraph bounds the work of the inline and table parsers, which run when a page is rendered.
func (l *markdownLimits) checkParagraph(lines []text.Segment) {
	if len(lines) == 0 {
		return
	}
	start := lines[0].Start
	content := l.source[start:lines[len(lines)-1].Stop]
	columnCount := 0
	for line := range bytes.Lines(content) {
		columnCount = max(columnCount, bytes.Count(line, []byte("|")))
	}
	l.tableCellCount += columnCount * len(lines)
	switch {
	case len(content) > maxParagraphBytes:
		l.reportLimit(start, "a paragraph or table may be at most %s bytes", maxParagraphBytes)
	case bytes.Count(content, []byte("`")) > maxParagraphBackticks:
		l.reportLimit(start, "a paragraph or table may have at most %s backticks", maxParagraphBackticks)
	case l.tableCellCount > maxTableCells:
		l.reportLimit(start, "the tables of a scenario may have at most %s cells", maxTableCells)
	}
}

// newBlockParser returns a CommonMark parser that reads no inline markup and stops nesting at maxNestingDepth.
func (l *markdownLimits) newBlockParser() markdownparser.Parser {
	var blockParsers []util.PrioritizedValue[markdownparser.BlockParser]
	for priority, blockParser := range []markdownparser.BlockParser{
		markdownparser.NewSetextHeadingParser(),
		markdownparser.NewThematicBreakParser(),
		depthLimitedParser{markdownparser.NewListParser(), l},
		markdownparser.NewListItemParser(),
		markdownparser.NewCodeBlockParser(),
		markdownparser.NewATXHeadingParser(),
		markdownparser.NewFencedCodeBlockParser(),
		depthLimitedParser{markdownparser.NewBlockquoteParser(), l},
		markdownparser.NewHTMLBlockParser(),
		markdownparser.NewParagraphParser(),
	} {
		blockParsers = append(blockParsers, util.Prioritized(blockParser, priority))
	}
	return markdownparser.New(markdownparser.WithDefaultParsers(false), markdownparser.WithBlockParsers(blockParsers...))
}

// depthLimitedParser opens no container block inside maxNestingDepth others.
type depthLimitedParser struct {
	markdownparser.BlockParser
	limits *markdownLimits
}

// Open implements markdownparser.BlockParser.
func (p depthLimitedParser) Open(parent ast.Node, reader text.Reader, state markdownparser.Context) (ast.Node, markdownparser.State) {
	depth := 0
	for node := parent; node != nil; node = node.Parent() {
		if node.Kind() == ast.KindBlockquote || node.Kind() == ast.KindListItem {
			depth++
		}
	}
	if depth < maxNestingDepth {
		return p.BlockParser.Open(parent, reader, state)
	}
	_, line := reader.PeekLine()
	p.limits.reportLimit(line.Start, "block quotes and lists may be nested at most %s deep", maxNestingDepth)
	return nil, markdownparser.NoChildren
}
