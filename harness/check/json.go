package check

import (
	"encoding/json/jsontext"
	"encoding/json/v2"
	"fmt"
	"regexp"
)

// unescapedControlPattern matches the control characters that JSON permits in a string, and a terminal may interpret.
var unescapedControlPattern = regexp.MustCompile(`[\x7f-\x{9f}]`)

// EncodeJSON returns the report as indented JSON. An empty list is [], and never null.
func (r *Report) EncodeJSON() ([]byte, error) {
	content, err := json.Marshal(r, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
	return unescapedControlPattern.ReplaceAllFunc(append(content, '\n'), func(character []byte) []byte {
		return fmt.Appendf(nil, `\u%04x`, []rune(string(character))[0])
	}), err
}
