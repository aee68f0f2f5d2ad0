// Package i18n selects and formats text in the languages of the pages. It imports no other part of
// idlab except units, so every package can use it.
package i18n

import (
	"fmt"
	"strings"

	"idlab/harness/units"
)

// Language is a BCP 47 language tag.
type Language string

const (
	English  Language = "en"
	Japanese Language = "ja"
)

// Languages lists the languages of the pages.
var Languages = []Language{English, Japanese}

// Message is one text in each language, for use before the language is known.
type Message struct{ English, Japanese string }

// Translate returns the text for l. Any language other than Japanese selects English.
func (l Language) Translate(english, japanese string) string {
	if l == Japanese {
		return japanese
	}
	return english
}

// Translatef formats args with the format string for l. Explicit indexes such as %[2]s can reorder them.
func (l Language) Translatef(english, japanese string, args ...any) string {
	return fmt.Sprintf(l.Translate(english, japanese), args...)
}

// TranslateMessage returns the text of message for l.
func (l Language) TranslateMessage(message Message) string {
	return l.Translate(message.English, message.Japanese)
}

// FormatFileName returns the name of a page or chart file in l, such as README.md or README.ja.md.
func (l Language) FormatFileName(name, extension string) string {
	return name + l.Translate("", ".ja") + "." + extension
}

// GetOtherLanguage returns Japanese for English, and English for Japanese.
func (l Language) GetOtherLanguage() Language { return Language(l.Translate("ja", "en")) }

// GetNativeName returns the name of l in l.
func (l Language) GetNativeName() string { return l.Translate("English", "日本語") }

// FormatList joins items as in "a, b and c".
func (l Language) FormatList(items []string) string {
	return l.Translate(units.FormatList(items), strings.Join(items, "、"))
}

var japaneseTimeUnits = map[units.TimeUnit]string{
	units.Seconds: "秒", units.Minutes: "分", units.Hours: "時間", units.Days: "日", units.Years: "年",
}

// FormatDays formats a number of days in the most readable unit.
func (l Language) FormatDays(days float64) string {
	amount, unit := units.ScaleDays(days)
	return l.Translate(units.FormatDays(days), amount+" "+japaneseTimeUnits[unit])
}
