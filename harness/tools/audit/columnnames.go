package audit

import (
	"regexp"
	"slices"
	"strings"
)

var wordBoundaryPattern = regexp.MustCompile(`([a-z\d])([A-Z])`)

// splitWords returns the lower-case words of a name such as comment_post_ID or commentPostId.
func splitWords(name string) []string {
	if name != strings.ToLower(name) {
		name = strings.ToLower(wordBoundaryPattern.ReplaceAllString(name, "${1}_$2"))
	}
	return strings.FieldsFunc(name, func(r rune) bool { return r == '_' || r == ' ' || r == '-' })
}

type wordSet map[string]bool

func newWordSet(words string) wordSet {
	set := wordSet{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

func (set wordSet) hasWord(word string) bool { return set[word] }

var (
	// markerWords indicate that the words next to them name the referenced table.
	markerWords = newWordSet("id fk ref ptr pk")
	// wordsContainingID start or end with "id" by coincidence.
	wordsContainingID = newWordSet(`identity identifier idle idea ideal idx valid invalid paid unpaid prepaid grid void
		uuid guid android hybrid rapid solid liquid fluid acid avoid`)
	// predicateWords make a boolean of the words after them, as in is_parent or page_has_user_id.
	predicateWords = newWordSet("is has can should was")
	// flagVerbs make a boolean of a name without a marker, as in show_parent, and flagStates do so as its last word.
	flagVerbs = newWordSet(`show shows hide hides use uses allow allows enable disable include includes exclude inherit inherits
		notify require requires need needs follow follows ignore skip keep send check sync copy with without no not auto`)
	flagStates = newWordSet("flag enabled disabled active deleted del hidden visible locked valid")
	// aggregateWords start, and quantityWords end, the name of an amount, a time or a checksum.
	aggregateWords = newWordSet("count cnt n nb num number total sum max min avg")
	quantityWords  = newWordSet(`count cnt counter num total sum max min avg size len length bytes width height amount price
		qty quantity percent score weight age duration timeout interval time timestamp ts date at on sec usec seconds
		created updated modified changed expires mtime ctime clock year month day hash crc checksum random ip port`)
	// numberWords follow a table's name in a weaker form of marker, as in invoice_no.
	numberWords = newWordSet("no nr number key")
	// userRoleWords name a user by role.
	userRoleWords = newWordSet("by author owner creator editor modifier updater assignee reporter sender recipient")
)

// columnName is a column's name, parsed for references.
type columnName struct {
	words []string
	// markedPhrases are the word sequences next to a marker, longest first: "parent user" and "user" for
	// parent_user_id. It is empty if the name has no marker.
	markedPhrases [][]string
}

func parseColumnName(name string) columnName {
	parsed := columnName{words: splitWords(name)}
	words := splitAttachedMarkers(parsed.words)
	for i, word := range words {
		if !markerWords[word] {
			continue
		}
		wordsBefore, wordsAfter := trimMarkers(words[:i]), trimMarkers(words[i+1:])
		parsed.markedPhrases = append(parsed.markedPhrases, listSuffixes(wordsBefore)...)
		// In id_main_item and id_item_main, the table can be anywhere after the marker.
		for end := len(wordsAfter); end > 0; end-- {
			parsed.markedPhrases = append(parsed.markedPhrases, listSuffixes(wordsAfter[:end])...)
		}
	}
	slices.SortStableFunc(parsed.markedPhrases, func(a, b []string) int { return len(b) - len(a) })
	return parsed
}

// splitAttachedMarkers separates the marker in userid, iduser and userid2.
func splitAttachedMarkers(words []string) (result []string) {
	for _, word := range words {
		wordWithoutDigits := trimDigits(word)
		if markerWords[wordWithoutDigits] {
			result = append(result, wordWithoutDigits)
		} else if wordsContainingID[wordWithoutDigits] {
			result = append(result, word)
		} else if stem, found := strings.CutSuffix(wordWithoutDigits, "id"); found {
			result = append(result, stem, "id")
		} else if len(word) > 3 && (word[:2] == "id" || word[:2] == "fk") {
			result = append(result, word[:2], word[2:])
		} else {
			result = append(result, word)
		}
	}
	return result
}

func trimDigits(word string) string { return strings.TrimRight(word, "0123456789") }

// trimMarkers removes markers and ordinals from both ends, as in fk_user_id, page_ptr_id and user_2_id.
func trimMarkers(words []string) []string {
	for len(words) > 1 && markerWords[words[0]] {
		words = words[1:]
	}
	for len(words) > 1 && (words[len(words)-1] == "id" || words[len(words)-1] == "ptr" || trimDigits(words[len(words)-1]) == "") {
		words = words[:len(words)-1]
	}
	return words
}

// listSuffixes returns every non-empty suffix of words, longest first.
func listSuffixes(words []string) (suffixes [][]string) {
	for start := range words {
		suffixes = append(suffixes, words[start:])
	}
	return suffixes
}

func (n columnName) hasMarker() bool { return len(n.markedPhrases) > 0 }

func (n columnName) getLastWord() string {
	if len(n.words) == 0 {
		return ""
	}
	return n.words[len(n.words)-1]
}

// isFlagOrQuantity reports whether the name and type show that the column holds no ID.
func (n columnName) isFlagOrQuantity(column ColumnInfo) bool {
	leadingWords, lastWord := n.words[:max(len(n.words)-1, 0)], n.getLastWord()
	if slices.ContainsFunc(leadingWords, predicateWords.hasWord) {
		return true
	}
	if n.hasMarker() {
		return lastWord == "count" || lastWord == "flag"
	}
	return column.IsBoolean || slices.ContainsFunc(leadingWords, flagVerbs.hasWord) ||
		flagStates[lastWord] || quantityWords[lastWord] || (len(leadingWords) > 0 && aggregateWords[leadingWords[0]])
}

// isPlural reports whether the name ends in a plural, which makes it a count, as in cat_pages.
func (n columnName) isPlural() bool {
	word := n.getLastWord()
	return strings.HasSuffix(word, "s") && !strings.HasSuffix(word, "ss") && !strings.HasSuffix(word, "us")
}
