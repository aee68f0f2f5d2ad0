package audit_test

import (
	"fmt"
	"math/big"
	"slices"
	"strings"
	"testing"
	"time"

	"idlab/harness/labtest/assert"
	"idlab/harness/tools/audit"
)

type findingCase struct {
	// previous, if it has keys, is the server one day before current.
	previous, current fakeCollector
	options           audit.Options
	// expected is the status, followed by "kind table.column" for each finding that is not ignored.
	expected     []string
	expectedText string
	// expectedRequest is "NeedsMoreRange MinNextID" of the first fix request.
	expectedRequest string
}

func withKeys(keys ...audit.Column) fakeCollector { return fakeCollector{keys: keys} }

func withColumn(collector fakeCollector, table string, column audit.ColumnInfo) fakeCollector {
	collector.integerColumns = map[string][]audit.ColumnInfo{table: {column}}
	return collector
}

var (
	largeKey       = newKey("users", "bigint", 3_000_000_000)
	indexedInt     = audit.ColumnInfo{Name: "source", TypeName: "int", MaxValue: 1<<31 - 1, IsIndexed: true}
	storedIDs      = []uint64{2_000_000_011, 2_100_000_507}
	markDescending = func(key *audit.Column) { key.Sequence, key.MaxID, key.Counter.IsDescending = "public.s", "1", true }
)

var findingCases = map[string]findingCase{
	"usage below the threshold": {current: withKeys(newKey("t", "tinyint", 89)), expected: []string{"ok"}},
	"usage above the threshold": {
		current:  withKeys(newKey("t", "tinyint", 90)),
		expected: []string{"danger", "nearly_full t.id"}, expectedRequest: "true <nil>",
		expectedText: "shop.public.t.id has used 70.07% of its range.\n  Its counter is at 90, and TINYINT ends at 127.\n",
	},
	"exhausted key with burned IDs": {
		current: withKeys(newKey("t", "tinyint", 128, func(key *audit.Column) {
			key.Counter.IsExhausted, key.RowEstimate, key.BurnedIDEstimate = true, "2", "125"
		})),
		expected: []string{"danger", "dead t.id"}, expectedText: "The table has only about 2 rows.",
	},
	"counter behind its rows": {
		current:  withKeys(newKey("t", "int", 4, func(key *audit.Column) { key.Counter.CollidingID = big.NewInt(6) })),
		expected: []string{"danger", "counter_behind t.id"}, expectedText: "fails with 23505.", expectedRequest: "false 7",
	},
	"counter that went back": {
		previous: withKeys(newKey("t", "int", 901)), current: withKeys(newKey("t", "int", 41)),
		expected: []string{"danger", "counter_went_back t.id"}, expectedText: "the IDs from 41 to 900", expectedRequest: "false 901",
	},
	"counter that went back into a narrower type": {
		previous: withKeys(newKey("t", "int", 901)), current: withKeys(newKey("t", "tinyint", 1)),
		expected: []string{"danger", "counter_went_back t.id"}, expectedRequest: "true 901",
	},
	"descending sequence that advanced": {
		previous: withKeys(newKey("t", "int", 901, markDescending)), current: withKeys(newKey("t", "int", 900, markDescending)),
		expected: []string{"ok"},
	},
	"descending sequence that went back": {
		previous: withKeys(newKey("t", "int", 41, markDescending)), current: withKeys(newKey("t", "int", 901, markDescending)),
		expected: []string{"danger", "counter_went_back t.id"}, expectedText: "the IDs from 901 to 42", expectedRequest: "false 41",
	},
	"growth that exhausts the key in 29 days": {
		previous: withKeys(newKey("t", "smallint", 1)), current: withKeys(newKey("t", "smallint", 1093)),
		expected: []string{"danger", "full_soon t.id"},
	},
	"growth that exhausts the key in 31 days": {
		previous: withKeys(newKey("t", "smallint", 1)), current: withKeys(newKey("t", "smallint", 1025)),
		expected: []string{"ok"},
	},
	"key that lost its counter": {
		previous: withKeys(newKey("t", "int", 500)), current: withColumn(fakeCollector{}, "t", newColumnInfo("id", "int")),
		expected: []string{"danger", "lost_auto_increment t.id"}, expectedText: "has lost IDENTITY", expectedRequest: "false 500",
	},
	"key that was dropped": {
		previous: withKeys(newKey("t", "int", 500)), current: withColumn(fakeCollector{}, "t", newColumnInfo("n", "int")),
		expected: []string{"ok"},
	},
	"finding whose table became hidden": {
		previous: withKeys(newKey("t", "tinyint", 120)),
		current:  fakeCollector{keys: []audit.Column{newKey("other", "int", 1)}, isSchemaRestricted: true},
		expected: []string{"incomplete", "unread t.id"},
	},
	"unreadable key whose reason has two sentences": {
		current:  withKeys(audit.NewUnreadableColumn(newColumnRef("t", "id"), "locked. Try again")),
		expected: []string{"incomplete", "unread t.id"}, expectedText: "could not be checked: locked. Try again.\n",
	},
	"order by urgency, then usage": {
		current: withKeys(audit.NewUnreadableColumn(newColumnRef("a", "id"), "locked"), newKey("b", "tinyint", 100), newKey("c", "tinyint", 120),
			newKey("d", "int", 4, func(key *audit.Column) { key.Counter.CollidingID = big.NewInt(6) })),
		expected: []string{"danger", "counter_behind d.id", "nearly_full c.id", "nearly_full b.id", "unread a.id"},
	},
	"reference found by its name": {
		current:  withColumn(withKeys(largeKey), "posts", newColumnInfo("user_id", "int")),
		expected: []string{"danger", "reference_overflowed posts.user_id"}, expectedText: "fails with 22003.\n  By its name it refers to users.id",
	},
	"reference past its last partition": {
		current:  withColumn(withKeys(largeKey), "posts", audit.ColumnInfo{Name: "user_id", MaxValue: 1<<63 - 1, PartitionMaxID: new(uint64(99))}),
		expected: []string{"danger", "reference_overflowed posts.user_id"}, expectedText: "fails with 23514.",
	},
	"reference found by its values": {
		current: withColumn(fakeCollector{
			keys: []audit.Column{largeKey}, storedValues: map[string][]uint64{"links.source": storedIDs, "users.id": storedIDs},
		}, "links", indexedInt),
		expected: []string{"danger", "reference_overflowed links.source"}, expectedText: "By its values",
	},
	"values that are not in the key": {
		current:  withColumn(fakeCollector{keys: []audit.Column{largeKey}, storedValues: map[string][]uint64{"links.source": storedIDs}}, "links", indexedInt),
		expected: []string{"ok"},
	},
	"name that a foreign key contradicts": {
		current:  withColumn(fakeCollector{keys: []audit.Column{largeKey}, foreignKeys: []string{"posts.user_id"}}, "posts", newColumnInfo("user_id", "int")),
		expected: []string{"ok"},
	},
	"ignored table": {
		current: withKeys(newKey("t", "tinyint", 120)), options: audit.Options{Ignore: []string{"shop.public.t", "absent"}},
		expected: []string{"ok"}, expectedText: "Ignored 1 finding.\n--ignore absent matches no finding.",
	},
	"ignored kind with a second problem": {
		previous: withKeys(newKey("t", "tinyint", 120)), current: withKeys(newKey("t", "tinyint", 100)),
		options:  audit.Options{Ignore: []string{"*.t:counter_went_back"}},
		expected: []string{"danger", "nearly_full t.id"}, expectedRequest: "true <nil>",
	},
	"no tables": {expected: []string{"incomplete"}, expectedText: "No tables are visible"},
	"missing schema": {
		current:  fakeCollector{keys: []audit.Column{largeKey}, missingSchemas: []string{"typo"}},
		expected: []string{"incomplete"}, expectedText: `The schema "typo" does not exist`,
	},
	"restricted schema that was requested": {
		current: fakeCollector{keys: []audit.Column{largeKey}, isSchemaRestricted: true}, options: audit.Options{Schemas: []string{"public"}},
		expected: []string{"incomplete"}, expectedText: `lacks SELECT on the whole schema "shop.public"`,
	},
	"replica": {current: fakeCollector{keys: []audit.Column{largeKey}, replicaEvidence: "Replica."}, expected: []string{"incomplete"}},
	"allowed replica": {
		current: fakeCollector{keys: []audit.Column{largeKey}, replicaEvidence: "Replica."}, options: audit.Options{AllowReplica: true},
		expected: []string{"ok"}, expectedText: "far behind the source's",
	},
	"finding on a replica": {
		current:  fakeCollector{keys: []audit.Column{newKey("t", "tinyint", 120)}, replicaEvidence: "Replica."},
		expected: []string{"danger", "nearly_full t.id"}, expectedText: "FIX shop.public.t.id;\n  Run it on the source",
	},
}

func TestRunComputesFindingsAndStatus(t *testing.T) {
	for name, c := range findingCases {
		t.Run(name, func(t *testing.T) {
			if c.previous.keys != nil {
				c.options.Previous = runAudit(t, &c.previous, audit.Options{})
				c.options.Previous.TakenAt = c.options.Previous.TakenAt.Add(-24 * time.Hour)
			}
			report := runAudit(t, &c.current, c.options)
			actual := []string{string(report.Status)}
			for _, f := range report.Findings {
				if !f.Ignored {
					actual = append(actual, fmt.Sprintf("%s %s.%s", f.Kind, f.Table, f.Column))
				}
			}
			if !slices.Equal(c.expected, actual) {
				t.Fatalf("expected %q, got %q:\n%s", c.expected, actual, report.FormatVerbose())
			}
			assert.Contains(t, report.String(), c.expectedText)
			if c.expectedRequest != "" {
				request := c.current.fixRequests[0]
				if actual := fmt.Sprint(request.NeedsMoreRange, request.MinNextID); actual != c.expectedRequest {
					t.Errorf("expected the fix request %q, got %q", c.expectedRequest, actual)
				}
			}
		})
	}
}

func TestRunRejectsReportOfAnotherServer(t *testing.T) {
	for _, previousID := range []string{"other", ""} {
		_, err := audit.Run(&fakeCollector{serverID: "this"}, audit.Options{Previous: &audit.Report{ServerID: previousID}})
		assert.Contains(t, fmt.Sprint(err), "from a different server")
	}
}

// Users' alerting rules depend on these metric names and labels.
func TestPrometheusMetricNamesAndLabelsAreStable(t *testing.T) {
	previous := runAudit(t, new(withKeys(newKey("users", "int", 1))), audit.Options{})
	previous.TakenAt = previous.TakenAt.Add(-24 * time.Hour)
	current := withColumn(withKeys(newKey("users", "int", 200)), "posts", newColumnInfo("user_id", "tinyint"))
	var output strings.Builder
	assert.NoError(t, runAudit(t, &current, audit.Options{Previous: previous}).WritePrometheus(&output))

	var actual []string
	for line := range strings.Lines(output.String()) {
		if series, _, _ := strings.Cut(line, " "); series != "#" {
			actual = append(actual, series)
		}
	}
	const keyLabels = `{schema="public",table="users",column="id",database="shop"}`
	const referenceLabels = `{schema="public",table="posts",column="user_id",database="shop",`
	expected := []string{
		"idlab_audit_status", "idlab_audit_timestamp_seconds", "idlab_audit_tables_seen", "idlab_audit_missing_schemas",
		"idlab_audit_finding" + referenceLabels + `kind="reference_overflowed",ignored="false"}`,
		"idlab_audit_key_used_ratio" + keyLabels, "idlab_audit_key_next_id" + keyLabels,
		"idlab_audit_key_max_id" + keyLabels, "idlab_audit_key_seconds_left" + keyLabels,
		"idlab_audit_reference_used_ratio" + referenceLabels + `refers_to="users.id"}`,
	}
	if !slices.Equal(expected, actual) {
		t.Errorf("expected\n%q\ngot\n%q", expected, actual)
	}
	assert.Contains(t, output.String(), "\nidlab_audit_status 1\n")
}
