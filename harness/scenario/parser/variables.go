package parser

import (
	"regexp"
	"slices"
	"strings"
)

// RoundVariable is the name of the variable that has the 1-based round number in a repeated block.
const RoundVariable = "i"

var (
	variablePattern        = regexp.MustCompile(`\$\{([\pL_][\pL\pN\pM_]*)\}`)
	stringOrCommentPattern = regexp.MustCompile(`'.*'|".*"|(?:-- |#).*`)
)

// ExpandVariables replaces each ${name} in text for which lookup returns a value.
func ExpandVariables(text string, lookup func(name string) (value string, ok bool)) string {
	if !strings.Contains(text, "${") {
		return text
	}
	return variablePattern.ReplaceAllStringFunc(text, func(reference string) string {
		if value, ok := lookup(reference[2 : len(reference)-1]); ok {
			return value
		}
		return reference
	})
}

func substituteParams(text string, paramValues map[string]string) string {
	return ExpandVariables(text, func(name string) (string, bool) {
		value, isDeclared := paramValues[name]
		return value, isDeclared
	})
}

// measureExpansion returns the length of substituteParams(text, paramValues), without allocating that string.
func measureExpansion(text string, paramValues map[string]string) int {
	size := len(text)
	ExpandVariables(text, func(name string) (string, bool) {
		if value, isDeclared := paramValues[name]; isDeclared {
			size += len(value) - len("${"+name+"}")
		}
		return "", false
	})
	return size
}

// reportUndefinedVariables reports each ${name} in a block's content that will have no value at run time.
// In a file without parameters, it ignores strings and comments.
func (p *parser) reportUndefinedVariables(fenceLine int, content string, isRepeated bool) {
	if !strings.Contains(content, "${") {
		return
	}
	for i, line := range strings.Split(content, "\n") {
		if p.Params == nil {
			line = stringOrCommentPattern.ReplaceAllString(line, "")
		}
		for _, match := range variablePattern.FindAllStringSubmatch(line, -1) {
			switch name := match[1]; {
			case slices.Contains(p.Engine.RuntimeVariables, name), name == RoundVariable && isRepeated:
			case name == RoundVariable:
				p.addError(fenceLine+1+i, "${i} is defined only in a block with the option repeat=…")
			default:
				p.addError(fenceLine+1+i, "%s is not declared under params in the front matter", match[0])
			}
		}
	}
}
