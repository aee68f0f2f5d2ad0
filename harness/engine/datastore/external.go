package datastore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"cloud.google.com/go/datastore"
	"google.golang.org/api/iterator"

	"idlab/harness/engine/datastore/remote"
	"idlab/harness/lab"
	"idlab/harness/sandbox"
	"idlab/harness/units"
)

// EntityKind is the kind that built-in experiments write. No application is likely to use it.
const EntityKind = "IdlabItem"

// ExternalPool leases the user's databases, which must be empty and are left empty.
type ExternalPool struct {
	Targets []remote.Target
	Notify  sandbox.NotifyFunc
}

// externalLease opens the databases in the order of the --datastore flags.
type externalLease struct {
	emulatorLease
	notify            sandbox.NotifyFunc
	unopenedDatabases []*Database
	redactor          lab.Redactor
}

// AcquireLease implements lab.Pool.
func (p *ExternalPool) AcquireLease(t *lab.T) lab.Lease {
	lease := &externalLease{notify: p.Notify}
	var names []string
	endpointKind := "Google's service"
	for _, target := range p.Targets {
		names = append(names, target.Project, target.Database, target.Endpoint)
		if target.Endpoint != "" {
			endpointKind = "an emulator"
		}
		client, err := target.NewClient(t.Context())
		t.RequireServer(err)
		t.Cleanup(client.Close)
		if err := checkDatabaseIsEmpty(t.Context(), client); err != nil {
			t.RequireServer(fmt.Errorf("%s: %w", target.GetName(), err))
		}
		lease.unopenedDatabases = append(lease.unopenedDatabases, &Database{Client: cloudClient{client}, CloudClient: client, t: t, target: target})
	}
	lease.redactor = lab.NewRedactor(names...)
	t.RecordServer("unknown", "external", map[string]string{"reached": endpointKind})
	return lease
}

// DescribeInstallation implements lab.Pool.
func (*ExternalPool) DescribeInstallation(context.Context, lab.Server) (string, error) {
	return "", errors.New("doctor does not check an external Datastore: use `idlab audit --datastore`")
}

// StopServers implements lab.Pool.
func (*ExternalPool) StopServers() error { return nil }

func (l *externalLease) RedactText(text string) string { return l.redactor.RedactText(text) }

func (l *externalLease) openNextDatabase(t *lab.T, name string) *Database {
	t.Require(len(l.unopenedDatabases) > 0, "cannot open database %q: every --datastore database is already in use", name)
	db := l.unopenedDatabases[0]
	db.Name, l.unopenedDatabases = name, l.unopenedDatabases[1:]
	t.Cleanup(db.deleteWrittenEntities)
	return db
}

// AnnounceMaxWrites prints the maximum number of writes that an experiment will make to external databases.
func AnnounceMaxWrites(t *lab.T, maxWrites uint64) {
	if lease, isExternal := t.GetLease().(*externalLease); isExternal {
		lease.notify(fmt.Sprintf("this makes at most %s of kind %s in your databases, and deletes what it wrote",
			units.FormatQuantity(maxWrites, "write"), EntityKind))
	}
}

// checkDatabaseIsEmpty returns an error if any namespace that the server lists has an entity.
func checkDatabaseIsEmpty(ctx context.Context, client *datastore.Client) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	namespaces := []string{""}
	// The Firestore emulator cannot list namespaces before version 1.20. Any other error recurs in the next query.
	namespaceKeys, _ := client.GetAll(ctx, datastore.NewQuery("__namespace__").KeysOnly(), nil)
	for _, key := range namespaceKeys {
		namespaces = append(namespaces, key.Name)
	}
	for _, namespace := range slices.Compact(namespaces) {
		keys := client.Run(ctx, datastore.NewQuery("").Namespace(namespace).KeysOnly())
		for {
			key, err := keys.Next(nil)
			if errors.Is(err, iterator.Done) {
				break
			}
			if err != nil {
				return fmt.Errorf("checking that the database is empty: %w", err)
			}
			// Production stores its statistics in reserved kinds.
			if !strings.HasPrefix(key.Kind, "__") {
				return fmt.Errorf("it is not empty (it has an entity of kind %q), so nothing was written", key.Kind)
			}
		}
	}
	return nil
}

// TrackWrittenKeys registers keys for deletion from an external database, where a query may not return them yet.
func (d *Database) TrackWrittenKeys(keys ...*datastore.Key) {
	if !d.IsEmulated() {
		d.writtenKeys = append(d.writtenKeys, keys...)
	}
}

// deleteWrittenEntities deletes the experiment's entities, even after Ctrl-C. The query finds those whose write had no
// response.
func (d *Database) deleteWrittenEntities() error {
	const batchSize = 500
	ctx, cancel := context.WithTimeout(context.WithoutCancel(d.t.Context()), 10*time.Minute)
	defer cancel()
	keysQuery := datastore.NewQuery(EntityKind).KeysOnly()
	queriedKeys, err := d.CloudClient.GetAll(ctx, keysQuery, nil)
	// One DeleteMulti call may not contain a key twice.
	slices.SortFunc(d.writtenKeys, func(a, b *datastore.Key) int { return cmp.Compare(a.ID, b.ID) })
	for _, keys := range [][]*datastore.Key{slices.CompactFunc(d.writtenKeys, (*datastore.Key).Equal), queriedKeys} {
		for batch := range slices.Chunk(keys, batchSize) {
			if err == nil {
				err = d.DeleteEntities(ctx, batch)
			}
		}
	}
	if err != nil {
		return fmt.Errorf("cleanup failed: delete the entities of kind %s from %s manually: %w",
			EntityKind, d.target.GetName(), err)
	}
	return nil
}
