package blocks

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"cloud.google.com/go/datastore"
	"pgregory.net/rapid"

	"idlab/harness/labtest/assert"
	"idlab/harness/scenario/driver"
)

func TestKeysAndValuesRoundTrip(t *testing.T) {
	assert.CheckProperty(t, func(t *rapid.T) {
		var key *datastore.Key
		var path []string
		for range rapid.IntRange(1, 3).Draw(t, "depth") {
			key = &datastore.Key{Kind: rapid.SampledFrom([]string{"Item", "注文", "a.b"}).Draw(t, "kind"), Parent: key, Namespace: "ns"}
			if rapid.Bool().Draw(t, "hasName") {
				key.Name = rapid.StringN(1, 8, -1).Draw(t, "name")
				path = append(path, key.Kind+":"+strconv.Quote(key.Name))
			} else {
				key.ID = rapid.Int64().Filter(func(id int64) bool { return id != 0 }).Draw(t, "id")
				path = append(path, fmt.Sprint(key.Kind, ":", key.ID))
			}
		}
		value := rapid.String().Draw(t, "value")
		cmd, err := parseCommand(stripComment(fmt.Sprintf("PUT　%s v=%q # \"comment", strings.Join(path, "/"), value)), "ns")
		if err != nil || !cmd.key.Equal(key) || cmd.properties[0].Value != value {
			t.Fatalf("expected key %v and value %q, got %v and %v with error %v", key, value, cmd.key, cmd.properties, err)
		}
	})
}

func TestParseBlockReportsInvalidCommandWithLineNumber(t *testing.T) {
	for line, expected := range map[string]string{
		"putt Item":                     "is not a call",
		"put":                           "`put Item name=Ann`",
		"get Item":                      "`get Item:5`",
		"keys Item:5":                   "`keys Item`",
		"get Item:abc":                  "a name in double quotes",
		"get Item:0":                    "non-zero",
		"get Item:99999999999999999999": "64-bit",
		"put List/Item":                 "is not a key",
		"put Item：5":                    "is not a key",
		`put Item name="Ann`:            "never closed",
		`put Item name=a"b"`:            "a Go string literal",
		"put Item name=Ann Lee":         "is not a property",
		"put Item n=1 n=2":              "twice",
		"allocate Item 0":               "from 1 to 100,000",
		"copy nowhere":                  "an earlier block",
		"import new":                    "another database",
	} {
		actual := ""
		parseBlock(driver.Block{
			Line: 4, Content: "# first\n" + line, Session: "new", PreviousSessions: []string{"old", "new"},
			AddError: func(line int, format string, args ...any) {
				actual += fmt.Sprint(line, ": ") + fmt.Sprintf(format, args...)
			},
		})
		assert.Contains(t, actual, "6: ", expected)
	}
}
