package mysql

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strconv"

	"idlab/harness/dbresult"
	"idlab/harness/lab"
	"idlab/harness/lockwait"
	"idlab/harness/record"
	"idlab/harness/sqlclient/mysql/dialect"
	"idlab/harness/sqlclient/mysql/query"
)

// Conn is a MySQL connection whose statements and results are recorded in the transcript.
type Conn struct {
	Name string

	t       *lab.T
	lease   *Lease
	session Session
}

// Try implements lab.Conn.
func (c *Conn) Try(format string, args ...any) dbresult.Result {
	statement := fmt.Sprintf(format, args...)
	result, err := query.Run(c.t.Context(), c.session.Conn, statement)
	c.t.Must(err)
	c.lease.SkipIfDenied(result.Err)
	if result.Err == nil {
		c.lease.Schema.TrackXATransaction(statement)
	}
	c.RecordStep(statement, result)
	return result
}

// Exec implements lab.Conn.
func (c *Conn) Exec(format string, args ...any) dbresult.Result {
	result := c.Try(format, args...)
	if result.Err != nil {
		c.t.Must(fmt.Errorf("%s: %w", lab.TruncateMiddle(fmt.Sprintf(format, args...), 200), result.Err))
	}
	return result
}

// ExecBlocked starts a statement that is expected to wait for a lock, and returns once the server reports the wait.
// Call waitForResult after releasing the lock.
func (c *Conn) ExecBlocked(statement string) (waitForResult func()) {
	ctx := c.t.Context()
	var execErr error
	finished, finish := context.WithCancel(context.Background())
	go func() {
		defer finish()
		_, execErr = c.session.ExecContext(ctx, statement)
	}()
	isBlocked, err := lockwait.Waiter{
		CallFinished: finished.Done(),
		IsDone:       func() bool { return finished.Err() != nil },
		Poll: func() lockwait.Status {
			waits, err := c.lease.GetLockWaits(ctx, c.session.ID)
			if errors.Is(err, ErrStaleTransactionList) {
				return lockwait.Status{State: lockwait.StateStale}
			}
			c.t.Must(err)
			if len(waits) == 0 {
				return lockwait.Status{State: lockwait.StateRunning}
			}
			return lockwait.Status{State: lockwait.StateBlocked}
		},
	}.Wait(ctx)
	c.t.Must(err)
	if !isBlocked {
		c.t.Must(cmp.Or(execErr, fmt.Errorf("expected %q to wait for a lock, but it finished", statement)))
	}
	c.t.RecordStep(record.Step{Conn: c.Name, Statement: statement, ResultLines: []string{"blocks"}})
	return func() {
		<-finished.Done()
		c.t.Must(execErr)
	}
}

// QueryNumber implements lab.Conn.
func (c *Conn) QueryNumber(format string, args ...any) uint64 {
	result := c.Exec(format, args...)
	c.t.Require(len(result.Rows) > 0, "query %q returned no rows", fmt.Sprintf(format, args...))
	if result.Rows[0][0].IsNull {
		return 0
	}
	n, err := strconv.ParseUint(result.Rows[0][0].Text, 10, 64)
	c.t.Must(err)
	return n
}

// NextID implements lab.Conn. It returns the table's AUTO_INCREMENT counter.
func (c *Conn) NextID(table string) uint64 {
	statement := "SHOW CREATE TABLE " + table
	var definition string
	c.t.Must(c.session.QueryRowContext(c.t.Context(), statement).Scan(new(string), &definition))
	next := dialect.ParseNextID(definition)
	c.t.RecordStep(record.Step{Conn: c.Name, Statement: statement, ResultLines: []string{fmt.Sprintf("the counter is at %d", next)}})
	return next
}

// DropTableIfExists drops table without recording the statement.
func (c *Conn) DropTableIfExists(table string) {
	c.t.RunWithoutRecording(func() { c.Exec("DROP TABLE IF EXISTS %s", table) })
}

// GetTableSize returns the size of a table's clustered index and of its secondary indexes.
func (c *Conn) GetTableSize(table string) (dataBytes, indexBytes uint64) {
	c.t.RunWithoutRecording(func() {
		c.Exec("%s", c.lease.Dialect.GetBypassStatisticsCacheSQL())
		c.Exec("ANALYZE TABLE %s", table)
		const sizeQuery = "SELECT %s FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name = %s"
		dataBytes = c.QueryNumber(sizeQuery, "data_length", dialect.QuoteLiteral(table))
		indexBytes = c.QueryNumber(sizeQuery, "index_length", dialect.QuoteLiteral(table))
	})
	return dataBytes, indexBytes
}

// ConvertErrorToResult returns a result with the server error in err, if any. Any other error aborts the experiment.
func (c *Conn) ConvertErrorToResult(err error) dbresult.Result {
	serverError, isServerError := errors.AsType[*dbresult.ServerError](err)
	if !isServerError {
		c.t.Must(err)
	}
	c.lease.SkipIfDenied(serverError)
	return dbresult.Result{Err: serverError}
}

// GetRawConn returns the underlying connection, which records nothing and may be used from another goroutine.
func (c *Conn) GetRawConn() (context.Context, *sql.Conn) { return c.t.Context(), c.session.Conn }

// RecordStep adds a statement and its result to the transcript.
func (c *Conn) RecordStep(statement string, result dbresult.Result) {
	if !c.t.IsRecordingDisabled() {
		c.t.RecordStep(c.BuildStep(statement, result))
	}
}

// BuildStep returns the transcript step for a statement and its result.
func (c *Conn) BuildStep(statement string, result dbresult.Result) record.Step {
	step := result.BuildStep(query.IsDML(statement))
	step.Conn, step.Statement = c.Name, statement
	if len(statement) > 400 {
		step.Statement = lab.TruncateMiddle(statement, 300)
	}
	return step
}
