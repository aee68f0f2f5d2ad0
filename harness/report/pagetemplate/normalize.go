package pagetemplate

import (
	"regexp"
	"strings"

	"idlab/harness/i18n"
)

var (
	fencePattern           = regexp.MustCompile("^`{3,}")
	blockStartPattern      = regexp.MustCompile(`^(?:[-*] |\d+\. |[#|>]|!\[|</?details)`)
	singleLineBlockPattern = regexp.MustCompile(`^(?:[#|]|!\[|</?details)`)
)

// NormalizeMarkdown joins the lines of each paragraph and list item, because Qiita and Zenn render every
// line break. It also collapses consecutive blank lines, and inserts the spacing of Japanese text.
func NormalizeMarkdown(text string, language i18n.Language) string {
	var lines []string
	openFence, isInParagraph := "", false
	for line := range strings.SplitSeq(strings.TrimSpace(text), "\n") {
		trimmedLine := strings.TrimSpace(line)
		switch {
		case openFence != "":
			if strings.HasPrefix(trimmedLine, openFence) && strings.Trim(trimmedLine, "`") == "" {
				openFence = ""
			}
			lines = append(lines, line)
			continue
		case fencePattern.MatchString(trimmedLine):
			lines, openFence, isInParagraph = append(lines, line), fencePattern.FindString(trimmedLine), false
			continue
		case trimmedLine == "":
			if lines != nil && lines[len(lines)-1] != "" {
				lines = append(lines, "")
			}
			isInParagraph = false
			continue
		case isInParagraph && !blockStartPattern.MatchString(trimmedLine):
			lines[len(lines)-1] += language.Translate(" ", "") + trimmedLine
		default:
			lines, isInParagraph = append(lines, strings.TrimRight(line, " ")), !singleLineBlockPattern.MatchString(trimmedLine)
		}
		if language == i18n.Japanese {
			lines[len(lines)-1] = i18n.InsertJapaneseSpacing(lines[len(lines)-1])
		}
	}
	return strings.Join(lines, "\n")
}
