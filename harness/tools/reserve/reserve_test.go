package reserve_test

import (
	"slices"
	"testing"

	"cloud.google.com/go/datastore"

	"idlab/harness/idspace"
	"idlab/harness/labtest"
	"idlab/harness/labtest/assert"
	datastoreaudit "idlab/harness/tools/audit/datastore"
	"idlab/harness/tools/reserve"
)

type entity struct{ Original bool }

func newScatteredKey(kind string, counter uint64, parent *datastore.Key) *datastore.Key {
	return datastore.IDKey(kind, int64(idspace.EncodeScatteredID(counter)), parent)
}

// createMigratedDatabase returns a client of a new database that contains keys.
func createMigratedDatabase(t *testing.T, server string, keys ...*datastore.Key) *datastore.Client {
	client, err := labtest.AcquireEmulator(t, server).NewClient(t.Context(), "shop")
	assert.NoError(t, err)
	_, err = client.PutMulti(t.Context(), keys, slices.Repeat([]entity{{Original: true}}, len(keys)))
	assert.NoError(t, err)
	return client
}

var defaultNamespaceOptions = reserve.Options{Options: datastoreaudit.Options{IsEmulator: true, Namespaces: []string{""}}}

// In each case counter 900 is the highest that should be reserved, and the next Put shows whether it was.
func TestTheAllocatorEndsJustPastTheAllocatedIDs(t *testing.T) {
	parent := func(id int64) *datastore.Key { return datastore.IDKey("List", id, nil) }
	for name, c := range map[string]struct {
		keys            []*datastore.Key
		skippedKeyCount uint64
	}{
		"not the largest ID":         {[]*datastore.Key{newScatteredKey("Item", 511, nil), newScatteredKey("Item", 900, nil)}, 0},
		"under a name":               {[]*datastore.Key{newScatteredKey("Item", 900, datastore.NameKey("List", "a", nil))}, 0},
		"an ancestor with no entity": {[]*datastore.Key{datastore.NameKey("Item", "a", newScatteredKey("List", 900, nil))}, 0},
		"beside legacy IDs":          {[]*datastore.Key{newScatteredKey("Item", 900, nil), datastore.IDKey("Item", 4000001, nil)}, 0},
		"beside IDs that fail a call": {
			[]*datastore.Key{newScatteredKey("Item", 900, nil), parent(-5), parent(7e15), parent(1541815603606036480)}, 3},
		"beside IDs that exhaust the allocator": {
			[]*datastore.Key{newScatteredKey("Item", 900, nil), parent(6755399441055743), parent(5000000000000001)}, 2},
		"under a negative ID":          {[]*datastore.Key{newScatteredKey("Item", 900, parent(-5))}, 1},
		"under the last counter":       {[]*datastore.Key{newScatteredKey("Item", 900, parent(6755399441055743))}, 1},
		"above a manually assigned ID": {[]*datastore.Key{datastore.IDKey("Item", 7e15, newScatteredKey("List", 900, nil))}, 1},
	} {
		t.Run(name, func(t *testing.T) {
			client := createMigratedDatabase(t, "firestore-scattered", c.keys...)
			result, err := reserve.Run(t.Context(), client, defaultNamespaceOptions)
			assert.NoError(t, err)
			if result.Verdict != datastoreaudit.VerdictClear || result.SkippedKeyCount != c.skippedKeyCount {
				t.Errorf("expected the verdict clear and %d skipped keys:\n%s", c.skippedKeyCount, result)
			}
			next, err := client.Put(t.Context(), datastore.IncompleteKey("Item", nil), &entity{})
			assert.NoError(t, err)
			if _, counter := idspace.ClassifyID(next.ID); counter != 900+result.AllocatedCount+1 {
				t.Errorf("the next counter was %d, after %d were used for the check", counter, result.AllocatedCount)
			}
		})
	}
}

// Each case ends by showing that the server would indeed have overwritten an original.
func TestAServerThatIgnoresReservationsIsNeverReportedClear(t *testing.T) {
	var scattered, legacy []*datastore.Key
	for n := range uint64(30) {
		scattered = append(scattered, newScatteredKey("Item", n+1, nil))
		legacy = append(legacy, datastore.IDKey("Item", int64(n+1), nil))
	}
	for _, c := range []struct {
		server          string
		keys            []*datastore.Key
		expectedVerdict datastoreaudit.Verdict
		expectedText    string
	}{
		{"datastore-scattered", scattered, datastoreaudit.VerdictCollision, "Still at risk"},
		{"datastore-legacy", legacy, datastoreaudit.VerdictUnknown, "Not confirmed"},
	} {
		t.Run(c.server, func(t *testing.T) {
			client := createMigratedDatabase(t, c.server, c.keys...)
			result, err := reserve.Run(t.Context(), client, reserve.Options{})
			assert.NoError(t, err)
			assert.Contains(t, result.String(), c.expectedText)
			next, err := client.Put(t.Context(), datastore.IncompleteKey("Item", nil), &entity{})
			assert.NoError(t, err)
			if result.Verdict != c.expectedVerdict || !slices.ContainsFunc(c.keys, next.Equal) {
				t.Errorf("the next key was %v, after:\n%s", next, result)
			}
		})
	}
}
