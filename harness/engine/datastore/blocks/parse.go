package blocks

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"cloud.google.com/go/datastore"

	"idlab/harness/dbresult"
	"idlab/harness/units"
)

const maxAllocatedIDs = 100_000

// command is one parsed line of a datastore block. Each command uses some of the fields.
type command struct {
	name string
	// key is nil for `reserve all`.
	key        *datastore.Key
	properties datastore.PropertyList
	idCount    int
	// source is the name of the database to copy or import from.
	source string
}

// commandSpec is the syntax and the implementation of a command.
type commandSpec struct {
	// example is shown in a usage error.
	example   string
	parseArgs func(cmd *command, args []string, namespace string) error
	execute   func(*database, context.Context, command, *dbresult.Collector) error
}

var commandSpecs = map[string]commandSpec{
	"put":      {"put Item name=Ann", parseEntityArgs, (*database).putEntity},
	"insert":   {"insert Item:5 name=Ann", parseEntityArgs, (*database).insertEntity},
	"get":      {"get Item:5", parseCompleteKeyArg, (*database).getEntity},
	"delete":   {"delete Item:5", parseCompleteKeyArg, (*database).deleteEntity},
	"keys":     {"keys Item", parseIncompleteKeyArg, (*database).listKeys},
	"allocate": {"allocate Item 3", parseAllocateArgs, (*database).allocateIDs},
	"reserve":  {"reserve Item:5", parseReserveArg, (*database).reserveIDs},
	"copy":     {"copy old", parseSourceArg, (*database).copyEntities},
	"import":   {"import old", parseSourceArg, (*database).importEntities},
}

const quotedStringSyntax = `"(?:[^"\\]|\\.)*"`

var (
	// tokenPattern also matches an unpaired quote, so that parseCommand can reject it.
	tokenPattern       = regexp.MustCompile(`(?:` + quotedStringSyntax + `|[^\s\x{3000}"])+|"`)
	pathElementPattern = regexp.MustCompile(`^([^:/="：／＝]+)(?::(` + quotedStringSyntax + `|[^/]*))?(?:/|$)`)
	propertyPattern    = regexp.MustCompile(`^([^="]+)=(.*)$`)
	decimalPattern     = regexp.MustCompile(`^-?(?:0|[1-9]\d*)\.\d+$`)

	errUsage = errors.New("invalid arguments")
)

// stripComment returns line without its comment, surrounding spaces and trailing semicolon.
func stripComment(line string) string {
	for _, offsets := range tokenPattern.FindAllStringIndex(line, -1) {
		rest := line[offsets[0]:]
		if strings.HasPrefix(rest, "#") || strings.HasPrefix(rest, "//") || strings.HasPrefix(rest, "--") {
			line = line[:offsets[0]]
			break
		}
	}
	return strings.TrimSuffix(strings.TrimSpace(line), ";")
}

func parseCommand(line, namespace string) (command, error) {
	tokens := tokenPattern.FindAllString(line, -1)
	if tokens == nil || slices.Contains(tokens, `"`) {
		return command{}, errors.New(`a " is never closed`)
	}
	cmd := command{name: strings.ToLower(tokens[0])}
	spec, exists := commandSpecs[cmd.name]
	if !exists {
		return cmd, fmt.Errorf("%q is not a call; the calls are %s", tokens[0], units.FormatList(slices.Sorted(maps.Keys(commandSpecs))))
	}
	err := errUsage
	if len(tokens) > 1 {
		err = spec.parseArgs(&cmd, tokens[1:], namespace)
	}
	if errors.Is(err, errUsage) {
		err = fmt.Errorf("%w for %s: expected a call such as `%s`", err, cmd.name, spec.example)
	}
	return cmd, err
}

// parseKey parses a key path such as List:7/Item:"abc". The last element may be a kind with no ID or name.
func parseKey(text, namespace string) (key *datastore.Key, err error) {
	for rest := text; rest != ""; {
		match := pathElementPattern.FindStringSubmatch(rest)
		if match == nil || (key != nil && key.Incomplete()) || strings.HasSuffix(text, "/") {
			return nil, fmt.Errorf("%q is not a key such as Item, Item:5, Item:\"abc\" or List:7/Item:5", text)
		}
		rest = rest[len(match[0]):]
		key = &datastore.Key{Kind: match[1], Parent: key, Namespace: namespace}
		identifier := match[2]
		switch {
		case !strings.Contains(match[0], ":"):
			continue
		case strings.HasPrefix(identifier, `"`):
			key.Name, err = strconv.Unquote(identifier)
		default:
			key.ID, err = strconv.ParseInt(identifier, 10, 64)
		}
		if err != nil || key.Incomplete() {
			return nil, fmt.Errorf("%s: must be followed by a non-zero 64-bit ID or a name in double quotes, got %q", key.Kind, identifier)
		}
	}
	return key, nil
}

func parseEntityArgs(cmd *command, args []string, namespace string) (err error) {
	cmd.key, err = parseKey(args[0], namespace)
	if err != nil {
		return err
	}
	for _, arg := range args[1:] {
		match := propertyPattern.FindStringSubmatch(arg)
		if match == nil {
			return fmt.Errorf("%q is not a property such as name=Ann or name=\"Ann Lee\"", arg)
		}
		name := match[1]
		if slices.ContainsFunc(cmd.properties, func(p datastore.Property) bool { return p.Name == name }) {
			return fmt.Errorf("property %s is set twice", name)
		}
		value, err := parseValue(match[2])
		if err != nil {
			return fmt.Errorf("property %s: expected a Go string literal or a value without quotes, got %s", name, match[2])
		}
		cmd.properties = append(cmd.properties, datastore.Property{Name: name, Value: value})
	}
	return nil
}

// parseValue returns a number only if formatting it reproduces text, so 00501 is a string.
func parseValue(text string) (any, error) {
	integer, integerErr := strconv.ParseInt(text, 10, 64)
	float, _ := strconv.ParseFloat(text, 64)
	switch {
	case strings.Contains(text, `"`):
		return strconv.Unquote(text)
	case integerErr == nil && strconv.FormatInt(integer, 10) == text:
		return integer, nil
	case decimalPattern.MatchString(text) && strconv.FormatFloat(float, 'f', -1, 64) == text:
		return float, nil
	case text == "true" || text == "false":
		return text == "true", nil
	case strings.EqualFold(text, "null"):
		return nil, nil
	}
	return text, nil
}

func parseCompleteKeyArg(cmd *command, args []string, namespace string) (err error) {
	cmd.key, err = parseKey(args[0], namespace)
	if err == nil && (len(args) > 1 || cmd.key.Incomplete()) {
		return errUsage
	}
	return err
}

func parseIncompleteKeyArg(cmd *command, args []string, namespace string) (err error) {
	cmd.key, err = parseKey(args[0], namespace)
	if err == nil && (len(args) > 1 || !cmd.key.Incomplete()) {
		return errUsage
	}
	return err
}

func parseAllocateArgs(cmd *command, args []string, namespace string) error {
	cmd.idCount = 1
	if len(args) == 2 {
		count, err := units.ParseCount(args[1])
		if err != nil || count < 1 || count > maxAllocatedIDs {
			return fmt.Errorf("the count of allocate must be from 1 to %s, got %q", units.FormatCount(maxAllocatedIDs), args[1])
		}
		cmd.idCount, args = int(count), args[:1]
	}
	return parseIncompleteKeyArg(cmd, args, namespace)
}

func parseReserveArg(cmd *command, args []string, namespace string) error {
	if len(args) == 1 && strings.EqualFold(args[0], "all") {
		return nil
	}
	return parseCompleteKeyArg(cmd, args, namespace)
}

func parseSourceArg(cmd *command, args []string, _ string) error {
	if len(args) != 1 {
		return errUsage
	}
	cmd.source = strings.ToLower(args[0])
	return nil
}
