package conformance

import (
	"fmt"
)

// LargeIDJob is a job of the experiment embulk-large-ids, and also a conformance case. It loads two rows into the table
// t: Ann with the ID 7, and Bob with LargeID.
type LargeIDJob struct {
	Name string
	// KeyDefinition is the definition of the column id.
	KeyDefinition       string
	Mode, OutputOptions string
	LargeID             uint64
	LoadCount           int
	// OmitsIDs loads only Bob, without an ID, into a table whose counter is at LargeID.
	OmitsIDs bool
}

// DefaultLargeID needs all 32 bits.
const DefaultLargeID = 3_000_000_000

// ListLargeIDJobs returns the jobs in the order in which they run.
func ListLargeIDJobs() (jobs []LargeIDJob) {
	const (
		key      = " AUTO_INCREMENT PRIMARY KEY"
		unsigned = "INT UNSIGNED" + key
		asLong   = "column_options: {id: {value_type: long}}"
	)
	addJob := func(name, key, mode, out string) *LargeIDJob {
		jobs = append(jobs, LargeIDJob{
			Name: name, KeyDefinition: key, Mode: mode, OutputOptions: out, LargeID: DefaultLargeID, LoadCount: 1,
		})
		return &jobs[len(jobs)-1]
	}
	for _, mode := range []string{"insert", "insert_direct", "truncate_insert", "merge", "merge_direct"} {
		addJob(mode, unsigned, mode, "")
	}
	addJob("replace", unsigned, "replace", "column_options: {id: {type: "+unsigned+"}}")
	addJob("largest_int", unsigned, "insert", "").LargeID = 1<<31 - 1
	addJob("one_more", unsigned, "insert", "").LargeID = 1 << 31
	addJob("signed", "INT"+key, "insert", "")
	addJob("reference", "INT UNSIGNED", "insert", "")
	addJob("not_null", "INT UNSIGNED NOT NULL", "insert", "")
	addJob("merged_thrice", unsigned, "merge", "").LoadCount = 3
	addJob("staged_as_bigint", unsigned, "insert", "column_options: {id: {type: BIGINT}}")
	addJob("as_long", unsigned, "insert", asLong)
	addJob("merged_thrice_as_long", unsigned, "merge", asLong).LoadCount = 3
	addJob("signed_as_long", "INT"+key, "insert", asLong)
	addJob("bigint", "BIGINT"+key, "insert", "")
	addJob("without_ids", unsigned, "insert", "").OmitsIDs = true
	return jobs
}

// FormatCreateTable returns the statement that creates the job's table.
func (l LargeIDJob) FormatCreateTable() string {
	statement := "CREATE TABLE t (id " + l.KeyDefinition + ", name TEXT)"
	if l.OmitsIDs {
		statement += fmt.Sprint(" AUTO_INCREMENT = ", l.LargeID)
	}
	return statement
}

// FormatInput returns the job's configuration and the content of its file.
func (l LargeIDJob) FormatInput() (config, content string) {
	j := l.newJob()
	return j.formatConfig(), j.content
}

func (l LargeIDJob) newJob() job {
	columns, content := "{name: id, type: long}, ", fmt.Sprintf("7,Ann\n%d,Bob\n", l.LargeID)
	if l.OmitsIDs {
		columns, content = "", "Bob\n"
	}
	parser := "type: csv, columns: [" + columns + "{name: name, type: string}]"
	return job{parser: parser, mode: l.Mode, out: l.OutputOptions, content: content}
}

// listLargeIDCases returns cases whose result is the status of the last load, and the IDs of Bob's rows.
func listLargeIDCases() (cases []Case) {
	for _, l := range ListLargeIDJobs() {
		cases = append(cases, Case{"large_id." + l.Name, func(r *caseRunner) string {
			r.runQuery(l.FormatCreateTable())
			var status JobStatus
			for range l.LoadCount {
				status = r.runJob(l.newJob())
			}
			return formatResult(status, r.runQuery("SELECT id FROM t WHERE name = 'Bob' ORDER BY id"))
		}})
	}
	return cases
}
