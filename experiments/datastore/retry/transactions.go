package retry

import (
	"context"
	"slices"

	"cloud.google.com/go/datastore"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"idlab/experiments/datastore/fixtures"
	"idlab/harness/engine/datastore/appengine"
	"idlab/harness/lab"
	"idlab/harness/units"
)

// runCloudTransactions counts the attempts that the Cloud client's RunInTransaction makes.
func runCloudTransactions(t *lab.T, db, source fixtures.DB, originals []int64) *CloudTransaction {
	t.Section("Count the attempts that RunInTransaction makes on a collision, and on an error that it does retry")
	db.ResetEmulator()
	db.CopyEntitiesFrom(source, originals)
	result := &CloudTransaction{}
	result.AttemptsOnCollision, result.Failed = putInTransaction(t, db, "putNewItem", fixtures.NewEntityNote)
	_, err := db.CloudClient.RunInTransaction(t.Context(), func(*datastore.Transaction) error {
		result.AttemptsOnAborted++
		return status.Error(codes.Aborted, "the control's own error")
	})
	recordTransaction(t, db, "returnAborted", result.AttemptsOnAborted, err)
	return result
}

// runAppEngineTransactions counts the attempts that the App Engine client's RunInTransaction makes. db uses client.
func runAppEngineTransactions(t *lab.T, db fixtures.DB, client *appengine.Client) *AppEngineTransaction {
	t.Section("The App Engine client's RunInTransaction, when only the first ID is in use, so that one retry would succeed")
	db.ResetEmulator()
	firstID := db.SaveOriginals(1)[0]
	db.ResetEmulator()
	db.PutWithExplicitID(firstID)
	result := &AppEngineTransaction{}
	result.AttemptsOnCollision, result.Failed = putInTransaction(t, db, "putNewItem", fixtures.NewEntityNote)
	result.OverwrittenCount = db.CountOverwritten(firstID)
	_, result.SecondCallFailed = putInTransaction(t, db, "putNewItem", fixtures.NewEntityNote)

	t.Section("Control: contention at commit, from a write outside the transaction to an entity that it has read")
	contendedKeys := fixtures.NewIDKeys(firstID)
	err := client.RunTransaction(t.Context(), func(transactionCtx context.Context) error {
		result.AttemptsOnContention++
		if _, err := client.GetEntities(transactionCtx, contendedKeys); err != nil {
			return err
		}
		if _, err := client.PutEntities(t.Context(), contendedKeys, fixtures.NewEntities("concurrent")); err != nil {
			return err
		}
		_, err := client.PutEntities(transactionCtx, contendedKeys, fixtures.NewEntities(fixtures.NewEntityNote))
		return err
	})
	recordTransaction(t, db, "updateContendedItem", result.AttemptsOnContention, err)
	return result
}

// putInTransaction writes one entity with an automatic ID for each note. bodyName is the function's name in the transcript.
func putInTransaction(t *lab.T, db fixtures.DB, bodyName string, notes ...string) (attemptCount int, failed bool) {
	keys := slices.Repeat([]*datastore.Key{fixtures.NewIncompleteKey()}, len(notes))
	_, attemptCount, err := db.PutInTransaction(t.Context(), keys, fixtures.NewEntities(notes...))
	return attemptCount, recordTransaction(t, db, bodyName, attemptCount, err)
}

func recordTransaction(t *lab.T, db fixtures.DB, bodyName string, attemptCount int, err error) (failed bool) {
	serverError := db.RecordCall("RunInTransaction(ctx, "+bodyName+")", err, "ok")
	t.RecordNote("%s ran %s", bodyName, units.FormatQuantity(attemptCount, "time"))
	return serverError != ""
}
