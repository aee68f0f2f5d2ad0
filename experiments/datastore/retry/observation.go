package retry

import (
	"fmt"
	"slices"

	"idlab/harness/lab"
	"idlab/harness/record"
	"idlab/harness/units"
)

// maxAttempts is the first attempt plus three retries.
const maxAttempts = 4

const noErrorReason = "The server gave no error, so there was nothing to retry."

// Observation is the data of one run.
type Observation struct {
	EntityCount int `param:"entities"`

	// AttemptCounts[i] is the number of attempts that one write required after a migration of MigrationSizes[i]
	// entities.
	MigrationSizes []int `fact:"migrated"`
	AttemptCounts  []int `fact:"attempts"`
	// OverwrittenCount is the number of originals overwritten after the largest migration.
	OverwrittenCount int `fact:"overwritten"`

	// Each of these is nil if the server does not implement that client's API.
	CloudTransaction     *CloudTransaction     `fact:"transaction"`
	AppEngineTransaction *AppEngineTransaction `fact:"appengine_transaction"`

	Batch struct {
		Failed                  bool `fact:"refused"`
		DuplicateCount          int  `fact:"duplicates"`
		DuplicatesInTransaction int  `fact:"duplicates_in_transaction"`
		DuplicatesWithNameKeys  int  `fact:"duplicates_with_name_keys"`
	} `fact:"batch"`
}

// CloudTransaction is the behaviour of the Cloud client's RunInTransaction.
type CloudTransaction struct {
	Failed              bool `fact:"refused"`
	AttemptsOnCollision int  `fact:"attempts_on_collision"`
	AttemptsOnAborted   int  `fact:"attempts_on_aborted"`
}

// AppEngineTransaction is the behaviour of the App Engine client's RunInTransaction, when only the first ID is in use.
type AppEngineTransaction struct {
	Failed              bool `fact:"refused"`
	AttemptsOnCollision int  `fact:"attempts_on_collision"`
	OverwrittenCount    int  `fact:"overwritten"`
	// SecondCallFailed is false if one retry would have succeeded.
	SecondCallFailed     bool `fact:"second_call_refused"`
	AttemptsOnContention int  `fact:"attempts_on_contention"`
}

// Validate implements lab.Validator.
func (o Observation) Validate() error {
	switch sizes := o.MigrationSizes; {
	case len(sizes) < 2 || sizes[len(sizes)-1] != o.EntityCount:
		return fmt.Errorf("migrated is %v, expected at least 2 sizes ending with %d", sizes, o.EntityCount)
	case len(o.AttemptCounts) != len(sizes):
		return fmt.Errorf("attempts has %d values, expected %d", len(o.AttemptCounts), len(sizes))
	}
	return nil
}

// GetRequiredAttempts returns the number of attempts after the largest migration.
func (o Observation) GetRequiredAttempts() int { return o.AttemptCounts[len(o.AttemptCounts)-1] }

// SucceedsWithinRetryLimit reports whether one write succeeded within three retries and overwrote nothing.
func (o Observation) SucceedsWithinRetryLimit() bool {
	return o.GetRequiredAttempts() <= maxAttempts && o.OverwrittenCount == 0
}

// EvaluateClaims implements lab.Observation.
func (o Observation) EvaluateClaims() lab.ClaimResults {
	return lab.ClaimResults{
		"D7": lab.Holds(o.SucceedsWithinRetryLimit(), "After a migration of %s, one write took %s and overwrote %s.",
			units.FormatQuantity(o.EntityCount, "entity"), units.FormatQuantity(o.GetRequiredAttempts(), "attempt"),
			units.FormatQuantity(o.OverwrittenCount, "original")).
			WithControl("with nothing migrated, the first attempt succeeds", lab.PassIf(o.AttemptCounts[0] == 1)),
		"D8": o.evaluateAppEngineRetries(),
		"D10": lab.Holds(o.Batch.DuplicateCount > 0, "The batch left %s.", units.FormatQuantity(o.Batch.DuplicateCount, "duplicate")).
			MarkInconclusiveIf(!o.Batch.Failed, noErrorReason).
			WithControl("with name keys, a batch that is sent twice leaves no duplicate", lab.PassIf(o.Batch.DuplicatesWithNameKeys == 0)),
		"cloud-client-retries": o.evaluateCloudRetries(),
	}
}

func (o Observation) evaluateAppEngineRetries() lab.ClaimResult {
	transaction := o.AppEngineTransaction
	if transaction == nil {
		return lab.NewClaimResult(record.Inconclusive, "The App Engine client was not run on this server.")
	}
	// A client that retried would succeed, so the collision shows as an error only if there was one attempt.
	return lab.Holds(transaction.AttemptsOnCollision > 1, "It made %s.", units.FormatQuantity(transaction.AttemptsOnCollision, "attempt")).
		MarkInconclusiveIf(transaction.AttemptsOnCollision <= 1 && !transaction.Failed, noErrorReason).
		WithControl("contention at commit is retried", lab.PassIf(transaction.AttemptsOnContention > 1))
}

func (o Observation) evaluateCloudRetries() lab.ClaimResult {
	transaction := o.CloudTransaction
	if transaction == nil {
		return lab.NewClaimResult(record.Inconclusive, "This server does not implement the Cloud client's API.")
	}
	return lab.Holds(transaction.AttemptsOnCollision > 1, "It made %s.", units.FormatQuantity(transaction.AttemptsOnCollision, "attempt")).
		MarkInconclusiveIf(!transaction.Failed, noErrorReason).
		WithControl("an Aborted error is retried", lab.PassIf(transaction.AttemptsOnAborted > 1))
}

// GetOutcome implements lab.Observation.
func (o Observation) GetOutcome() lab.Outcome {
	if o.Batch.DuplicatesWithNameKeys > 0 || o.Batch.DuplicatesInTransaction > 0 || !o.hasExpectedTransactions() {
		return lab.OutcomeUnexpected
	}
	isLinear := slices.EqualFunc(o.AttemptCounts, o.MigrationSizes, func(attempts, migrationSize int) bool { return attempts == migrationSize+1 })
	switch {
	case isLinear && o.OverwrittenCount == 0 && o.Batch.Failed && o.Batch.DuplicateCount > 0:
		return "refused"
	case slices.Max(o.AttemptCounts) == 1 && o.OverwrittenCount == 1 && !o.Batch.Failed:
		return "overwrote"
	}
	return lab.OutcomeUnexpected
}

// hasExpectedTransactions reports whether each client made one attempt on a collision, failed if and only if
// the batch did, and retried in its control.
func (o Observation) hasExpectedTransactions() bool {
	cloud, appEngine := o.CloudTransaction, o.AppEngineTransaction
	return (cloud == nil || (cloud.AttemptsOnCollision == 1 && cloud.Failed == o.Batch.Failed && cloud.AttemptsOnAborted > 1)) &&
		(appEngine == nil || (appEngine.AttemptsOnCollision == 1 && appEngine.Failed == o.Batch.Failed && appEngine.AttemptsOnContention > 1 &&
			!appEngine.SecondCallFailed))
}
