package store_test

import (
	"fmt"
	"strings"
	"testing"

	"idlab/harness/labtest/assert"
	"idlab/harness/record/store"
)

// minimalRecord has only the keys that format 1 requires.
const minimalRecord = `{"format": 1, "experiment": "e", "server": {"name": "mysql-8.4", "version": "8.4.2", "backend": "process"},
"params": {"rows": "10"}, "claims": [{"id": "A", "verdict": "confirmed", "basis": "fact"}], "facts": {"n": "18446744073709551615"}}`

func TestDecodeMigratesMinimalFormat1Record(t *testing.T) {
	decoded, err := store.Decode([]byte(minimalRecord))
	assert.NoError(t, err)
	if !decoded.IsOlderThan("0.2.0") || decoded.Facts["n"] != "18446744073709551615" {
		t.Errorf("got version %q and facts %v", decoded.IdlabVersion, decoded.Facts)
	}
}

func TestDecodeRejectsInvalidAndNewerRecords(t *testing.T) {
	for content, expected := range map[string]string{
		minimalRecord[:100]: "damaged",
		"":                  "damaged",
		"{}":                "are required",
		strings.Replace(minimalRecord, "confirmed", "maybe", 1): `has verdict "maybe"`,
		`{"format": 3, "claims": "of another type"}`:            "newer",
	} {
		_, err := store.Decode([]byte(content))
		assert.Contains(t, fmt.Sprint(err), expected)
	}
}
