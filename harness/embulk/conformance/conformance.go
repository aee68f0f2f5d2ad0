// Package conformance defines small Embulk jobs for the edge cases of every type, parser and option. The experiment
// embulk-check records their results with real Embulk, and a test compares package embulk with that record.
package conformance

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing/fstest"

	"idlab/harness/dbresult"
	"idlab/harness/embulk"
	"idlab/harness/sqlclient/mysql/dialect"
	"idlab/harness/sqlclient/mysql/query"
)

// FileName is the input file of every case.
const FileName = "rows"

// JobStatus is the outcome of a job.
type JobStatus string

// StatusAborted means that Embulk itself failed the job. NewServerErrorStatus returns the other statuses.
const (
	StatusSucceeded JobStatus = "ok"
	StatusAborted   JobStatus = "stopped"
)

// NewServerErrorStatus returns the status of a job that failed with a server error.
func NewServerErrorStatus(code string) JobStatus { return JobStatus("error " + code) }

// Loader runs a configuration, whose last section is `out`, on a file. It returns an error only if the job could not be
// run.
type Loader func(config, content string) (JobStatus, error)

// NewBuiltinLoader returns a Loader that runs package embulk on conn.
func NewBuiltinLoader(ctx context.Context, conn query.Sender) Loader {
	return func(text, content string) (JobStatus, error) {
		config, configErrors := embulk.ParseConfig(text)
		if configErrors != nil {
			return StatusAborted, nil
		}
		directory := fstest.MapFS{FileName: {Data: []byte(content)}}
		if err := config.FindFiles(embulk.Sources{Directory: directory}); err != nil {
			return "", err
		}
		_, err := embulk.LoadRows(ctx, conn, config.Job, func(string, dbresult.Result) {})
		if serverError, isServerError := errors.AsType[*dbresult.ServerError](err); isServerError {
			return NewServerErrorStatus(serverError.Code), nil
		}
		if errors.Is(err, embulk.ErrEmbulkWouldFail) {
			return StatusAborted, nil
		}
		return StatusSucceeded, err
	}
}

// Case is one conformance test.
type Case struct {
	// Name is the case's group and inputs, as in "direct.long.int_unsigned".
	Name string
	run  func(*caseRunner) string
}

// ListCases returns every case.
func ListCases() []Case {
	return slices.Concat(
		listValueCases(), listStagingCases(), listTimeCases(), listCSVCases(), listJSONCases(), listOptionCases(),
		listWorkaroundCases(), listLargeIDCases())
}

// RunWithLoader drops the tables of conn's schema, runs the case in it, and returns the result as text.
func (c Case) RunWithLoader(ctx context.Context, conn query.Sender, load Loader) (string, error) {
	r := &caseRunner{ctx: ctx, conn: conn, loader: load}
	// Real Embulk leaves its staging table behind when it cannot write a column's type.
	for _, table := range r.runQuery("SHOW TABLES") {
		r.runQuery("DROP TABLE " + dialect.QuoteIdentifier(table))
	}
	result := c.run(r)
	if r.err != nil {
		return "", fmt.Errorf("conformance case %s: %w", c.Name, r.err)
	}
	return result, nil
}

// caseRunner runs the statements and jobs of a case. After the first error, its methods do nothing.
type caseRunner struct {
	ctx    context.Context
	conn   query.Sender
	loader Loader
	err    error
}

// runQuery runs a statement that must succeed, and returns each row as text.
func (r *caseRunner) runQuery(statement string) (rows []string) {
	if r.err != nil {
		return nil
	}
	var result dbresult.Result
	result, r.err = query.PromoteServerError(r.conn.Send(r.ctx, statement))
	for _, row := range result.Rows {
		rows = append(rows, strings.Join(dbresult.FormatRow(row), " | "))
	}
	return rows
}

// job is a load into the table t. Its sections are YAML without their braces.
type job struct {
	// table has the column definitions of t, or is empty if t does not exist before the load.
	table       string
	in, parser  string
	mode, out   string
	content     string
	resultQuery string
}

func (j job) formatConfig() string {
	return fmt.Sprintf(`exec: {max_threads: 1, min_output_tasks: 1}
in: {type: file, path_prefix: %s, parser: {%s}, %s}
out:
  type: mysql
  table: t
  mode: %s
  %s
`, FileName, j.parser, j.in, j.mode, strings.ReplaceAll(j.out, "\n", "\n  "))
}

func (r *caseRunner) runJob(j job) (status JobStatus) {
	if r.err == nil {
		status, r.err = r.loader(j.formatConfig(), j.content)
	}
	return status
}

// newCase returns a case whose result is the job's status and the stored rows.
func (j job) newCase(name string) Case {
	return Case{name, func(r *caseRunner) string {
		if j.table != "" {
			r.runQuery("CREATE TABLE t (" + j.table + ")")
		}
		status := r.runJob(j)
		if status != StatusSucceeded && j.table == "" {
			return string(status)
		}
		return formatResult(status, r.runQuery(cmp.Or(j.resultQuery, "SELECT * FROM t")))
	}}
}

func formatResult(status JobStatus, rows []string) string {
	return strings.TrimSuffix(string(status)+": "+strings.Join(rows, "; "), ": ")
}
