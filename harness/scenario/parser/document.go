package parser

import (
	"slices"
	"strings"

	"idlab/harness/i18n"
	"idlab/harness/record"
	"idlab/harness/units"
)

// This file builds the record.Document of a plan.

func (p *parser) initDocument(elements []element) {
	p.Document = record.Document{
		Language: i18n.English, Title: p.Title, FrontMatter: strings.TrimLeft(p.rawText, " \t\n"), ModifiedAt: p.ModifiedAt,
	}
	hasJapaneseClaim := slices.ContainsFunc(elements, func(e element) bool {
		return strings.HasPrefix(e.headingText, "主張") && claimHeadingPattern.MatchString(e.headingText)
	})
	if strings.HasPrefix(p.languageTag, "ja") || (p.languageTag == "" && hasJapaneseClaim) {
		p.Document.Language = i18n.Japanese
	}
	if !p.IsUserFile {
		p.Document.ExpectedFacts = p.expectedFacts
	}
}

func (p *parser) emitSegment(segment record.Segment) {
	p.Document.Segments = append(p.Document.Segments, segment)
}

// joinLines returns the lines with the 1-based numbers first to last, each followed by a newline.
func joinLines(lines []string, first, last int) string {
	if first > last {
		return ""
	}
	return strings.Join(lines[first-1:last], "\n") + "\n"
}

// emitProse copies the unconsumed lines up to and including lastLine to the document.
func (p *parser) emitProse(lastLine int) {
	if text := joinLines(p.lines, p.consumedLineCount+1, lastLine); text != "" {
		p.emitSegment(record.Segment{Text: text})
	}
	p.consumedLineCount = max(p.consumedLineCount, lastLine)
}

// consumeElement emits the prose before e, and advances past e without emitting it.
func (p *parser) consumeElement(e element) {
	p.emitProse(e.firstLine - 1)
	p.consumedLineCount = min(max(e.lastLine, p.consumedLineCount), len(p.lines))
}

// displayBlock is a code block as a page shows it.
type displayBlock struct {
	infoString, content string
	// slot is 0 for a block that has no result.
	slot int
}

// emitBlock emits display with the fence and indentation of e, unless the block is hidden.
func (p *parser) emitBlock(e element, info fenceInfo, display displayBlock) {
	if info.isHidden {
		return
	}
	indent := e.getIndent()
	var text strings.Builder
	text.WriteString(e.prefix + e.fence + display.infoString + "\n")
	for line := range strings.Lines(display.content + e.fence + "\n") {
		if line == "\n" {
			text.WriteString(strings.TrimRight(indent, " \t") + line)
		} else {
			text.WriteString(indent + line)
		}
	}
	p.emitSegment(record.Segment{Text: text.String(), IsCode: true, Slot: display.slot, FirstLinePrefix: indent, Indent: indent})
	if info.isSkipped {
		p.emitUnexecutedMarker(e)
	}
}

// emitTextBlock emits e with the language "text", and with comment before its content.
func (p *parser) emitTextBlock(e element, info fenceInfo, comment string, slot int) {
	p.emitBlock(e, info, displayBlock{infoString: replaceLanguage(e, info, "text"), content: comment + e.content, slot: slot})
}

// emitResultSlot replaces an expect or chart block with the slot for its result, unless the block is hidden.
func (p *parser) emitResultSlot(e element, info fenceInfo, slot int, chart *record.ChartLabels) {
	if !info.isHidden {
		p.emitSegment(record.Segment{IsCode: true, Slot: slot, FirstLinePrefix: e.prefix, Indent: e.getIndent(), Chart: chart})
	}
}

func (p *parser) emitUnexecutedMarker(e element) {
	p.emitSegment(record.Segment{IsUnexecuted: true, FirstLinePrefix: e.getIndent(), Indent: e.getIndent()})
}

// replaceLanguage returns info.displayInfo with language in place of the block's name.
func replaceLanguage(e element, info fenceInfo, language string) string {
	return language + info.displayInfo[len(e.getBlockName()):]
}

// formatOptionsComment returns a comment line that describes a block's options, which rendered Markdown
// does not show. It starts with descriptions, and is empty if there is nothing to describe.
func (p *parser) formatOptionsComment(commentPrefix string, info fenceInfo, descriptions ...string) string {
	language := p.Document.Language
	if info.roundCount > 1 {
		descriptions = append(descriptions, language.Translatef("run %s times", "%s 回繰り返す", units.FormatCount(info.roundCount)))
	}
	if info.isBackground {
		descriptions = append(descriptions, language.Translate("in the background", "バックグラウンドで実行"))
	}
	if info.servers != nil {
		descriptions = append(descriptions, language.Translatef("only on %s", "%s でのみ実行", strings.Join(info.servers, ", ")))
	}
	if descriptions == nil {
		return ""
	}
	return commentPrefix + " " + strings.Join(descriptions, language.Translate(", ", "、")) + "\n"
}
