package embulk

import (
	"bytes"
	"encoding/json/jsontext"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"

	"idlab/harness/embulk/java"
)

func isInteger(number []byte) bool { return !bytes.ContainsAny(number, ".eE") }

// appendNormalizedJSON reformats valid JSON as Embulk does: without whitespace, and with numbers in Java's format.
// escapeNonBMP escapes the characters outside the Basic Multilingual Plane, as in a column of type json.
func appendNormalizedJSON(buffer, rest []byte, escapeNonBMP bool) ([]byte, error) {
	for len(rest) > 0 {
		length := 1
		switch c := rest[0]; {
		case c == '"':
			length = getStringLength(rest)
			text, err := jsontext.AppendUnquote(nil, rest[:length])
			if err != nil {
				return buffer, err
			}
			buffer = appendJSONString(buffer, text, escapeNonBMP)
		case c == '-' || ('0' <= c && c <= '9'):
			length = len(rest) - len(bytes.TrimLeft(rest, "0123456789+-.eE"))
			var err error
			if buffer, err = appendJSONNumber(buffer, rest[:length]); err != nil {
				return buffer, err
			}
		case c > ' ':
			buffer = append(buffer, c)
		}
		rest = rest[length:]
	}
	return buffer, nil
}

// getStringLength returns the length, with quotes, of the valid JSON string at the start of text.
func getStringLength(text []byte) int {
	end := 1
	for text[end] != '"' {
		if text[end] == '\\' {
			end++
		}
		end++
	}
	return end + 1
}

func appendJSONNumber(buffer, number []byte) ([]byte, error) {
	if !isInteger(number) {
		f, _ := java.ParseFloat(number, 64) // every JSON number is valid in Java
		return java.AppendFloat(buffer, f, 64), nil
	}
	n, isInRange := java.ParseLong(number)
	if !isInRange {
		return buffer, fmt.Errorf("%s does not fit a Java long", quoteExcerpt(number))
	}
	return strconv.AppendInt(buffer, n, 10), nil
}

func appendJSONString(buffer, text []byte, escapeNonBMP bool) []byte {
	const special, escaped = "\"\\\b\f\n\r\t", `"\bfnrt`
	buffer = append(buffer, '"')
	for _, r := range string(text) {
		switch index := strings.IndexRune(special, r); {
		case index >= 0:
			buffer = append(buffer, '\\', escaped[index])
		case r < ' ':
			buffer = fmt.Appendf(buffer, `\u%04X`, r)
		case r > 0xFFFF && escapeNonBMP:
			high, low := utf16.EncodeRune(r)
			buffer = fmt.Appendf(buffer, `\u%04X\u%04X`, high, low)
		default:
			buffer = append(buffer, string(r)...)
		}
	}
	return append(buffer, '"')
}
