package parser

import (
	"bytes"
	"regexp"
	"strings"
)

// Replacement is the content that replaces a placeholder on some servers.
type Replacement struct {
	Lines   []string
	Servers []string
}

var (
	lineWithEndingPattern = regexp.MustCompile(`[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+`)
	serverOptionPattern   = regexp.MustCompile(`(?i)[\s\x{3000}]+server=\S+`)
)

// ReplacePlaceholders returns content with new lines in the expect blocks whose line numbers are the keys of replacements.
// A block's first replacement fills it, and each of the others becomes a new block with a server option. No other byte changes.
func ReplacePlaceholders(path string, content []byte, replacements map[int][]Replacement) ([]byte, error) {
	text, err := decodeText(path, bytes.NewReader(content))
	if err != nil {
		return nil, err
	}
	_, body := parseFrontMatter(text, &parseErrors{})
	lines := lineWithEndingPattern.FindAllString(string(content), -1)
	for _, block := range parseElements(body, &parseErrors{}) {
		if blockReplacements := replacements[block.firstLine]; blockReplacements != nil && block.fence != "" {
			replacePlaceholder(lines, block, blockReplacements)
		}
	}
	return []byte(strings.Join(lines, "")), nil
}

// replacePlaceholder puts the new text into existing elements of lines, so that the indexes of later blocks remain valid.
func replacePlaceholder(lines []string, block element, replacements []Replacement) {
	openingLine, indent := lines[block.firstLine-1], block.getIndent()
	lineEnding := openingLine[len(strings.TrimRight(openingLine, "\r\n")):]
	formatLines := func(lines ...string) (text string) {
		for _, line := range lines {
			text += indent + line + lineEnding
		}
		return text
	}
	for i := block.firstLine; i < block.lastLine-1; i++ {
		if strings.ContainsAny(lines[i], "?？") {
			lines[i] = formatLines(replacements[0].Lines...)
		}
	}
	// The original closing fence, with its own line ending, closes the last new block.
	newBlocks, infoString := "", serverOptionPattern.ReplaceAllString(block.infoString, "")
	for _, replacement := range replacements[1:] {
		newBlocks += formatLines(block.fence) + strings.TrimRight(indent, " \t") + lineEnding
		newBlocks += formatLines(block.fence + infoString + " server=" + strings.Join(replacement.Servers, ","))
		newBlocks += formatLines(replacement.Lines...)
	}
	lines[block.lastLine-1] = newBlocks + lines[block.lastLine-1]
}
