package blocks

import (
	"regexp"
	"strings"
)

// sqlStatement is one statement, without its delimiter or the surrounding comments.
type sqlStatement struct {
	line int
	text string
	// isTerminated is false for a last statement that has no delimiter.
	isTerminated bool
}

var (
	quotedTokenPattern      = regexp.MustCompile(`(?s)\A(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|` + "`[^`]*`)")
	lineCommentPattern      = regexp.MustCompile(`\A(?:#|--(?:[ \t]|(?m:$))).*`)
	delimiterCommandPattern = regexp.MustCompile(`\A(?i:delimiter)[ \t]+(\S+)`)
	promptPattern           = regexp.MustCompile(`\A(?:mysql|MariaDB \[.*\])>`)
	// The server executes the content of /*! */ and /*M! */, and reads optimizer hints from /*+ */.
	executableCommentPattern = regexp.MustCompile(`\A/\*(?:M?!|\+)`)
)

// splitStatements splits script as the mysql client does. line is the line number of the script's first line.
func splitStatements(script string, line int, addError func(line int, format string, args ...any)) (statements []sqlStatement) {
	delimiter := ";"
	start, end, startLine := -1, 0, 0 // of the current statement; start is -1 between statements
	endStatement := func(isTerminated bool) {
		if start >= 0 {
			statements = append(statements, sqlStatement{startLine, script[start:end], isTerminated})
		}
		start = -1
	}
	for offset := 0; offset < len(script); {
		rest := script[offset:]
		tokenLength, isSignificant := 1, true
		switch char := rest[0]; {
		case strings.HasPrefix(rest, delimiter):
			tokenLength, isSignificant = len(delimiter), false
			endStatement(true)
		case strings.HasPrefix(rest, `\G`), strings.HasPrefix(rest, `\g`):
			tokenLength, isSignificant = 2, false
			endStatement(true)
		case char == '\'' || char == '"' || char == '`':
			tokenLength = len(quotedTokenPattern.FindString(rest))
			if tokenLength == 0 {
				addError(line, "the %c opened here is never closed", char)
				return statements
			}
		case strings.HasPrefix(rest, "/*"):
			tokenLength = strings.Index(rest[2:], "*/") + 4
			if tokenLength < 4 {
				addError(line, "the comment opened here is never closed")
				return statements
			}
			isSignificant = executableCommentPattern.MatchString(rest)
		case (char == '#' || char == '-') && lineCommentPattern.MatchString(rest):
			tokenLength, isSignificant = len(lineCommentPattern.FindString(rest)), false
		case start < 0 && delimiterCommandPattern.MatchString(rest):
			match := delimiterCommandPattern.FindStringSubmatch(rest)
			delimiter, tokenLength, isSignificant = match[1], len(match[0]), false
		case start < 0 && promptPattern.MatchString(rest):
			addError(line, "unexpected mysql client prompt; in a file with expect blocks, keep only the statement, and put its result in one")
			return statements
		case start < 0 && measureUnicodeIndent(rest) > 0:
			tokenLength, isSignificant = measureUnicodeIndent(rest), false
		case char == ' ' || char == '\t' || char == '\n':
			isSignificant = false
		}
		if isSignificant {
			end = offset + tokenLength
			if start < 0 {
				start, startLine = offset, line
			}
		}
		line += strings.Count(rest[:tokenLength], "\n")
		offset += tokenLength
	}
	endStatement(false)
	return statements
}

// measureUnicodeIndent returns the byte length of leading no-break and full-width spaces, which text from a web page may have.
func measureUnicodeIndent(text string) int {
	return len(text) - len(strings.TrimLeft(text, "\u00a0\u3000"))
}
