package embulk

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"idlab/harness/dbresult"
	"idlab/harness/sqlclient/mysql/dialect"
	"idlab/harness/sqlclient/mysql/query"
)

// StatementObserver is called after each statement of a load, before the next is sent.
type StatementObserver func(statement string, result dbresult.Result)

type loader struct {
	ctx     context.Context
	conn    query.Sender
	observe StatementObserver
	job     Job

	stagingTable string // empty in a direct mode
	// newTargetDefinition is set if the target table does not exist and must be created.
	newTargetDefinition string
	bindings            bindingList
	result              Result
	// originalSQLMode is the sql_mode to restore, or nil if the session was already strict.
	originalSQLMode *string
}

// LoadRows is like Run, but returns only the number of rows read.
func LoadRows(ctx context.Context, conn query.Sender, job Job, observe StatementObserver) (int64, error) {
	result, err := Run(ctx, conn, job, observe)
	return result.RowCount, err
}

// Run runs job. An error response from the server is returned as a *dbresult.ServerError. The result is valid even with
// an error, which a lost value may have caused.
func Run(ctx context.Context, conn query.Sender, job Job, observe StatementObserver) (Result, error) {
	staged, err := StageRows(ctx, conn, job, observe)
	if err == nil {
		err = staged.CommitRows()
	}
	return staged.result, cmp.Or(err, staged.DropStagingTable())
}

// StagedJob is a job whose rows have been sent to the server.
type StagedJob struct{ loader }

// StageRows sends the rows to a staging table or, in a direct mode, to the target. It returns a non-nil job even with
// an error, so that the caller can call DropStagingTable.
func StageRows(ctx context.Context, conn query.Sender, job Job, observe StatementObserver) (*StagedJob, error) {
	s := &StagedJob{loader{ctx: ctx, conn: conn, observe: observe, job: job}}
	if err := job.validateJob(); err != nil {
		return s, err
	}
	s.result.Warnings = slices.Clone(job.warnings)
	if err := s.enableStrictMode(); err != nil {
		return s, err
	}
	target, err := s.findTarget()
	if err != nil {
		return s, err
	}
	if job.Mode == Replace {
		target = nil
	}
	if job.Mode.isDirect() {
		return s, s.fillTarget(target)
	}
	return s, s.fillStaging(target)
}

func (l *loader) fillTarget(target []tableColumn) (err error) {
	if err := l.runTransaction(l.job.BeforeLoad); err != nil {
		return err
	}
	if target == nil {
		if err := l.execStatement(l.formatCreateTarget(l.job.formatDefinition(nil))); err != nil {
			return err
		}
		if target, err = l.readTableColumns(l.job.Table); err != nil {
			return err
		}
	}
	if err := l.bindColumns(target, target); err != nil {
		return err
	}
	return l.insertRows(l.job.Table, l.formatMergeClause(MergeDirect))
}

func (l *loader) fillStaging(target []tableColumn) error {
	// Embulk's name contains a timestamp, which would make records differ between runs.
	name, definition := fmt.Sprintf("%.50s_embulk", l.job.Table), l.job.formatDefinition(target)
	l.warnAboutStagingTypes(target)
	if err := l.execStatement("CREATE TABLE " + dialect.QuoteIdentifier(name) + " " + definition); err != nil {
		return err
	}
	l.stagingTable = name
	staging, err := l.readTableColumns(name)
	if err != nil {
		return err
	}
	if target == nil {
		target, l.newTargetDefinition = staging, definition
	}
	if err := l.bindColumns(target, staging); err != nil {
		return err
	}
	isLoaded, err := l.tryLoadData(staging)
	if isLoaded || err != nil {
		return err
	}
	return l.insertRows(name, "")
}

// CommitRows copies the staged rows into the target. Except in replace mode it can be repeated, as if the same file
// were loaded again.
func (s *StagedJob) CommitRows() error {
	job, target, staging := s.job, dialect.QuoteIdentifier(s.job.Table), dialect.QuoteIdentifier(s.stagingTable)
	switch {
	case job.Mode.isDirect():
		return s.runTransaction(job.AfterLoad)
	case job.Mode == Replace && job.AtomicRename:
		const swapFormat = "RENAME TABLE %[1]s TO `embulk_swap_tmp`, %[2]s TO %[1]s, `embulk_swap_tmp` TO %[2]s"
		swap := fmt.Sprintf(swapFormat, staging, target)
		return s.runTransaction(swap, "DROP TABLE IF EXISTS "+staging, job.AfterLoad)
	case job.Mode == Replace:
		return s.runTransaction("DROP TABLE IF EXISTS "+target, "ALTER TABLE "+staging+" RENAME TO "+target, job.AfterLoad)
	}
	var create, deleteRows string
	if s.newTargetDefinition != "" {
		create = s.formatCreateTarget(s.newTargetDefinition)
	}
	if job.Mode == TruncateInsert {
		deleteRows = "DELETE FROM " + target
	}
	copyRows := fmt.Sprintf("INSERT INTO %s (%s) SELECT %[2]s FROM %s", target, s.bindings.formatNames(), staging)
	copyRows += s.formatMergeClause(Merge)
	return s.runTransaction(create, deleteRows, job.BeforeLoad, copyRows, job.AfterLoad)
}

// DropStagingTable drops the staging table, and restores the session's sql_mode.
func (s *StagedJob) DropStagingTable() (err error) {
	if s.stagingTable != "" {
		err = s.execStatement("DROP TABLE IF EXISTS " + dialect.QuoteIdentifier(s.stagingTable))
	}
	if s.originalSQLMode != nil {
		err = cmp.Or(err, s.execStatement("SET sql_mode = "+dialect.QuoteLiteral(*s.originalSQLMode)))
	}
	return err
}

// enableStrictMode adds STRICT_TRANS_TABLES to the session's sql_mode, as Connector/J does.
func (l *loader) enableStrictMode() error {
	session, err := l.runUnobserved("SELECT @@sql_mode")
	if err != nil {
		return err
	}
	mode := session.Rows[0][0].Text
	if strings.Contains(mode, "STRICT_TRANS_TABLES") {
		return nil
	}
	l.originalSQLMode = &mode
	return l.execStatement("SET sql_mode = " + dialect.QuoteLiteral(strings.TrimPrefix(mode+",STRICT_TRANS_TABLES", ",")))
}

func (l *loader) addWarning(format string, values ...any) {
	l.result.Warnings = append(l.result.Warnings, fmt.Sprintf(format, values...))
}

func (l *loader) formatCreateTarget(definition string) string {
	return "CREATE TABLE IF NOT EXISTS " + dialect.QuoteIdentifier(l.job.Table) + " " + definition
}

func (l *loader) formatMergeClause(mode Mode) string {
	if l.job.Mode != mode {
		return ""
	}
	return " ON DUPLICATE KEY UPDATE " + cmp.Or(strings.Join(l.job.MergeRule, ", "),
		l.bindings.formatList(func(name string) string { return name + " = VALUES(" + name + ")" }))
}

// runTransaction runs the non-empty statements. Like Embulk, it disables autocommit instead of using BEGIN, after which
// a TRUNCATE in before_load would make each later statement commit by itself.
func (l *loader) runTransaction(statements ...string) error {
	if strings.Join(statements, "") == "" {
		return nil
	}
	err := l.execStatement("SET autocommit=0")
	for _, statement := range append(statements, "COMMIT") {
		if statement != "" && err == nil {
			err = l.execStatement(strings.TrimSpace(statement))
		}
	}
	if err != nil {
		_ = l.execStatement("ROLLBACK") // the first error is returned
	}
	return cmp.Or(err, l.execStatement("SET autocommit=1"))
}

func (l *loader) execStatement(statement string) error {
	_, err := query.PromoteServerError(l.runObserved(statement))
	return err
}

func (l *loader) runObserved(statement string) (dbresult.Result, error) {
	result, err := l.conn.Send(l.ctx, statement)
	if err == nil {
		l.observe(statement, result)
	}
	return result, err
}

// runUnobserved runs statement without passing it to the observer.
func (l *loader) runUnobserved(statement string) (dbresult.Result, error) {
	return query.PromoteServerError(l.conn.Send(l.ctx, statement))
}
