package timedloads

import (
	"cmp"
	"context"
	"strings"
	"unique"

	"idlab/experiments/mysql/fixtures"
	"idlab/harness/dbresult"
	"idlab/harness/embulk"
	"idlab/harness/engine/mysql"
	"idlab/harness/lab"
	"idlab/harness/sqlclient/mysql/query"
	"idlab/harness/timing"
	"idlab/harness/units"
)

// Measurement is the timing samples and the table size of one load variant.
type Measurement struct {
	timing.Samples
	// The sizes are InnoDB's estimates after the last round. IndexBytes excludes the primary key.
	TableBytes float64 `sample:"table_bytes"`
	IndexBytes float64 `sample:"index_bytes"`
}

// CompareTo divides these times by those of another variant.
func (m Measurement) CompareTo(other Measurement) timing.Comparison {
	return m.Samples.CompareTo(other.Samples)
}

// ValidateMeasurements returns an error unless each measurement has a sample for every round.
func ValidateMeasurements(roundCount int, measurements ...Measurement) (err error) {
	for _, measurement := range measurements {
		err = cmp.Or(err, measurement.ValidateSamples(roundCount))
	}
	return err
}

// Variant is a load, and the destination of its measurement.
type Variant struct {
	Result *Measurement
	Load   LoadSpec
}

const warmUpRowCount = 1000

// MeasureInterleaved times the variants in interleaved rounds. The times cover a load's statements, from CREATE TABLE
// to the end of after_load. They exclude parsing the input, generating the statements, dropping the previous table and
// verifying the rows.
func MeasureInterleaved(t *lab.T, roundCount int, variants ...Variant) {
	db := fixtures.Connect(t, "a")
	var timedVariants []timing.Variant
	for _, variant := range variants {
		runWarmUp(db, variant.Load)
		statements := generateStatements(t, db, variant.Load)
		rowCount := variant.Load.Rows.Count
		timedVariants = append(timedVariants, timing.Variant{
			Setup: func(round int) {
				t.ReportProgress("timing loads of %s, round %d of %d", units.FormatQuantity(rowCount, "row"), round, roundCount)
				db.DropTableIfExists("items")
			},
			Run: func() { executeLoad(t, db, statements, rowCount) },
			Teardown: func(round int) {
				if round == roundCount {
					verifyAndMeasureTable(t, db, variant)
				}
			},
		})
	}
	t.RecordNote("those were warm-ups; each load is now timed %d times, with %s", roundCount, units.FormatQuantity(variants[0].Load.Rows.Count, "row"))
	t.RunWithoutRecording(func() {
		for i, samples := range timing.MeasureInterleaved(roundCount, mysql.GetLease(t).NewCPUClock(), timedVariants...) {
			variants[i].Result.Samples = samples
		}
	})
	db.DropTableIfExists("items")
}

// runWarmUp runs a shortened load, which also records its statements in the transcript.
func runWarmUp(db fixtures.DB, load LoadSpec) {
	load.Rows.Count = min(load.Rows.Count, warmUpRowCount)
	db.DropTableIfExists("items")
	db.RunLoad(load.newJob())
}

// statement is interned, so that variants with the same rows share its memory.
type statement = unique.Handle[string]

// generateStatements returns the statements of a load, so that the rounds do not time their generation.
func generateStatements(t *lab.T, db fixtures.DB, load LoadSpec) (statements []statement) {
	ctx, conn := db.GetRawConn()
	_, err := embulk.LoadRows(ctx, insertSkippingSender{query.ConnSender{Conn: conn}}, load.newJob(), func(text string, _ dbresult.Result) {
		statements = append(statements, unique.Make(text))
	})
	t.Must(err)
	return statements
}

// insertSkippingSender sends every statement except INSERTs.
type insertSkippingSender struct{ query.Sender }

func (s insertSkippingSender) Send(ctx context.Context, text string) (dbresult.Result, error) {
	if isInsert(text) {
		return dbresult.Result{}, nil
	}
	return s.Sender.Send(ctx, text)
}

func isInsert(text string) bool { return strings.HasPrefix(text, "INSERT ") }

func executeLoad(t *lab.T, db fixtures.DB, statements []statement, rowCount int) {
	ctx, conn := db.GetRawConn()
	var insertedCount int64
	for _, s := range statements {
		result, err := conn.ExecContext(ctx, s.Value())
		t.Must(err)
		if isInsert(s.Value()) {
			affected, err := result.RowsAffected()
			t.Must(err)
			insertedCount += affected
		}
	}
	t.Require(insertedCount == int64(rowCount), "a timed load inserted %d rows, expected %d", insertedCount, rowCount)
}

func verifyAndMeasureTable(t *lab.T, db fixtures.DB, variant Variant) {
	storedCount, rowCount := db.QueryNumber("SELECT COUNT(*) FROM items"), variant.Load.Rows.Count
	t.Require(storedCount == uint64(rowCount), "a timed load left %d rows, expected %d", storedCount, rowCount)
	tableBytes, indexBytes := db.GetTableSize("items")
	variant.Result.TableBytes, variant.Result.IndexBytes = float64(tableBytes), float64(indexBytes)
}
