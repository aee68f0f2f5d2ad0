package dsn

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// clientGroups are the groups of an option file that are read.
var clientGroups = []string{"client", "mysql", "client-server", "client-mariadb", "mariadb-client", "idlab"}

// maxIncludeDepth is the mysql client's limit. It also stops a file that includes itself.
const maxIncludeDepth = 10

// These follow the mysql client, which differs from INI libraries in ways that affect passwords: quotes protect a #,
// a ; does not start a comment within a line, and a backslash escapes.
var (
	beforeCommentPattern = regexp.MustCompile(`^(?:[^#"']|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|["'].*)*`)
	escapeReplacer       = strings.NewReplacer(`\b`, "\b", `\t`, "\t", `\n`, "\n", `\r`, "\r", `\s`, " ",
		`\"`, `"`, `\'`, `'`, `\\`, `\`)
	groupPattern        = regexp.MustCompile(`^\[([^\]]*)\]`)
	includePattern      = regexp.MustCompile(`^!\s*include(dir)?\s+(.+)$`)
	optionPrefixPattern = regexp.MustCompile(`(?i)^(loose|skip|disable|enable)[-_]`)
)

// fileOption is one line of an option file.
type fileOption struct {
	// name is normalized as by normalizeName, and has no prefix. A skip- or disable- prefix sets isNegated.
	name, value                  string
	hasValue, isLoose, isNegated bool
	// location is the file and line.
	location string
}

// parseOptionFile returns the options of the client groups in file and in the files that it includes.
func parseOptionFile(file string, depth int, warn func(string)) ([]fileOption, error) {
	content, err := os.ReadFile(file)
	if err == nil {
		content, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	}
	if err != nil {
		return nil, fmt.Errorf("read the defaults file: %w", err)
	}
	var options []fileOption
	group := ""
	for i, rawLine := range strings.Split(string(content), "\n") {
		location := fmt.Sprintf("%s:%d", file, i+1)
		line := strings.TrimSpace(beforeCommentPattern.FindString(rawLine))
		switch {
		case line == "" || line[0] == ';':
		case line[0] == '!':
			included, err := parseIncludedFiles(line, location, depth, warn)
			if err != nil {
				return nil, err
			}
			options = append(options, included...)
		case groupPattern.MatchString(line):
			group = strings.ToLower(strings.TrimSpace(groupPattern.FindStringSubmatch(line)[1]))
		case line[0] == '[' || group == "":
			return nil, fmt.Errorf("%s: expected the name of a group, such as [client]", location)
		case slices.Contains(clientGroups, group):
			option, err := parseOptionLine(line, location)
			if err != nil {
				return nil, err
			}
			options = append(options, option)
		}
	}
	return options, nil
}

func parseOptionLine(line, location string) (fileOption, error) {
	name, value, hasValue := strings.Cut(line, "=")
	if name = strings.TrimSpace(name); !optionNamePattern.MatchString(name) {
		return fileOption{}, fmt.Errorf("%s: expected name=value", location)
	}
	option := fileOption{value: unquoteValue(strings.TrimSpace(value)), hasValue: hasValue, location: location}
	for optionPrefixPattern.MatchString(name) {
		prefix := optionPrefixPattern.FindString(name)
		name = name[len(prefix):]
		switch normalizeName(prefix) {
		case "loose":
			option.isLoose = true
		case "skip", "disable":
			option.isNegated = true
		}
	}
	option.name = normalizeName(name)
	return option, nil
}

func parseIncludedFiles(line, location string, depth int, warn func(string)) (options []fileOption, err error) {
	groups := includePattern.FindStringSubmatch(line)
	if groups == nil {
		return nil, fmt.Errorf("%s: expected !include FILE or !includedir DIRECTORY", location)
	}
	if depth == maxIncludeDepth {
		return nil, fmt.Errorf("%s: includes are nested more than %d deep", location, maxIncludeDepth)
	}
	isDirectory, path := groups[1] != "", groups[2]
	// A file that exists but cannot be read is an error, since it may hold a stricter option.
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		warn(fmt.Sprintf("%s: skipped the include of %s, which does not exist", location, path))
		return nil, nil
	}
	files := []string{path}
	if isDirectory {
		entries, err := os.ReadDir(path)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", location, err)
		}
		files = nil
		for _, entry := range entries {
			if filepath.Ext(entry.Name()) == ".cnf" {
				files = append(files, filepath.Join(path, entry.Name()))
			}
		}
	}
	for _, file := range files {
		included, err := parseOptionFile(file, depth+1, warn)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", location, err)
		}
		options = append(options, included...)
	}
	return options, nil
}

func unquoteValue(value string) string {
	if len(value) >= 2 && strings.ContainsAny(value[:1], `"'`) && value[0] == value[len(value)-1] {
		value = value[1 : len(value)-1]
	}
	return escapeReplacer.Replace(value)
}
