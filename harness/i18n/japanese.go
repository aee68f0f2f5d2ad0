package i18n

import (
	"regexp"
	"strings"
)

var (
	latinThenJapanese = regexp.MustCompile("([A-Za-z0-9`%×])([\\p{Han}\\p{Hiragana}\\p{Katakana}])")
	japaneseThenLatin = regexp.MustCompile("([\\p{Han}\\p{Hiragana}\\p{Katakana}ー])([A-Za-z0-9`])")
	titleOrOtherText  = regexp.MustCompile(`『[^』]*』|[^『]+|『`)
)

// InsertJapaneseSpacing inserts a space between Japanese and Latin characters, because a template cannot
// know the script of an interpolated value. A title in 『』 is left unchanged.
func InsertJapaneseSpacing(line string) string {
	return titleOrOtherText.ReplaceAllStringFunc(line, func(segment string) string {
		if strings.HasPrefix(segment, "『") {
			return segment
		}
		return japaneseThenLatin.ReplaceAllString(latinThenJapanese.ReplaceAllString(segment, "$1 $2"), "$1 $2")
	})
}
