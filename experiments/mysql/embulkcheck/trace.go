package embulkcheck

import (
	"fmt"
	"regexp"
	"strings"

	"idlab/experiments/mysql/fixtures"
	"idlab/harness/embulk"
	engine "idlab/harness/engine/mysql"
	"idlab/harness/lab"
)

const (
	inputFileName = "rows.jsonl"
	inputRows     = `{"n":1,"s":"tab\t back\\slash 'quote' 日本語 🍣","d":0.1,"b":true,"at":"2020-01-02 03:04:05.000 +0900"}
{"n":9223372036854775807,"s":null,"d":-1e300,"b":false}
{"n":-9223372036854775808,"s":"\\N","other":1}
`
	configTemplate = `exec: {min_output_tasks: 1}
in:
  type: file
  path_prefix: rows.jsonl
  parser:
    type: json
    columns:
      - {name: n, type: long}
      - {name: s, type: string}
      - {name: d, type: double}
      - {name: b, type: boolean}
      - {name: at, type: timestamp}
out:
  type: mysql
  table: items
  mode: %s
%s`
	tableColumns = "id INT AUTO_INCREMENT PRIMARY KEY, n BIGINT UNIQUE, s TEXT, d DOUBLE, b BOOLEAN, at DATETIME"
)

// jobSetup is an initial table state and extra output options, and is tested in every mode. firstRow is the n of the
// table's only row, or "" if the table does not exist.
type jobSetup struct{ name, label, firstRow, options string }

var jobSetups = []jobSetup{
	{"new_table", "no table yet", "", `  column_options: {n: {type: BIGINT NOT NULL}}
  create_table_constraint: 'id INT AUTO_INCREMENT PRIMARY KEY, UNIQUE (n)'
  create_table_option: COMMENT 'made'
`},
	{"after_load", "a table, and `after_load`", "5", "  after_load: UPDATE `items` SET d = 2 WHERE n = 1\n"},
	{"before_load", "a duplicate, and `before_load`", "1", "  before_load: UPDATE `items` SET s = 'before'\n"},
}

type modeJob struct {
	mode embulk.Mode
	jobSetup
}

func listModeJobs() (jobs []modeJob) {
	for _, mode := range embulk.Modes {
		for _, setup := range jobSetups {
			jobs = append(jobs, modeJob{mode, setup})
		}
	}
	return jobs
}

func (j modeJob) getKey() string       { return string(j.mode) + "." + j.name }
func (j modeJob) formatConfig() string { return fmt.Sprintf(configTemplate, j.mode, j.options) }

// tracer reads the statements of a load from the server's general log.
type tracer struct {
	t     *lab.T
	db    fixtures.DB
	admin *engine.Conn
}

func startTracer(t *lab.T) tracer {
	engine.GetLease(t).RestartServer(lab.Settings{"general_log": "ON", "log_output": "TABLE"})
	return tracer{t, fixtures.Connect(t, "a"), engine.GetLease(t).ConnectAsAdmin()}
}

func (tr tracer) stopLogging() {
	tr.t.RunWithoutRecording(func() { tr.admin.Exec("SET GLOBAL general_log = OFF") })
}

const traceSeparator = " ⏎ "

var (
	stagingTablePattern = regexp.MustCompile("`items_\\w*embulk\\d*`")
	swapTablePattern    = regexp.MustCompile("`\\w*embulk_swap_tmp`")
	// The two drivers format literals differently, so the stored rows are compared instead.
	valuesPattern = regexp.MustCompile(`(?s)\) VALUES \(.*?\)( ON DUPLICATE|$)`)
)

// traceLoad calls load, and returns its statements on the table, its status, and the resulting rows and counter.
func (tr tracer) traceLoad(job modeJob, load func() (succeeded bool)) string {
	var lines []string
	tr.t.RunWithoutRecording(func() {
		tr.db.DropTableIfExists("items")
		if job.firstRow != "" {
			tr.db.Exec("CREATE TABLE items (%s)", tableColumns)
			tr.db.Exec("INSERT INTO items (n) VALUES (%s)", job.firstRow)
		}
		tr.admin.Exec("TRUNCATE mysql.general_log")
		succeeded := load()
		lines = append(tr.listTableStatements(), fmt.Sprintf("succeeded: %t", succeeded))

		stored := tr.db.Try("SELECT * FROM items ORDER BY n")
		lines = append(lines, "rows: "+stored.FormatOutcome())
		if stored.Err == nil {
			lines = append(lines, fmt.Sprintf("counter: %d", tr.db.NextID("items")))
		}
	})
	return strings.Join(lines, traceSeparator)
}

func (tr tracer) listTableStatements() (statements []string) {
	logged := tr.admin.Exec("SELECT CONVERT(argument USING utf8mb4) FROM mysql.general_log WHERE command_type = 'Query'")
	for _, row := range logged.Rows {
		statement := row[0].Text
		if !strings.Contains(statement, "`items`") || strings.HasPrefix(statement, "SHOW") {
			continue
		}
		statement = stagingTablePattern.ReplaceAllString(statement, "STAGING")
		statement = swapTablePattern.ReplaceAllString(statement, "SWAP")
		statements = append(statements, valuesPattern.ReplaceAllString(statement, ") VALUES …$1"))
	}
	return statements
}

// traceBuiltinLoader traces idlab's loader. It uses the same variant of `replace` as embulkTrace.
func (tr tracer) traceBuiltinLoader(job modeJob, embulkTrace string) string {
	return tr.traceLoad(job, func() bool {
		parsed, configErrors := embulk.ParseConfig(job.formatConfig())
		parsed.Job.Files = embulk.NewInlineFiles(inputFileName, inputRows)
		parsed.Job.AtomicRename = strings.Contains(embulkTrace, "RENAME TABLE")
		return configErrors == nil && tr.db.TryLoad(parsed.Job).Err == nil
	})
}
