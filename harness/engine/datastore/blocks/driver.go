package blocks

import (
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"idlab/harness/dbresult"
	"idlab/harness/engine/datastore"
	"idlab/harness/lab"
	"idlab/harness/scenario/driver"
)

// datastoreDriver implements driver.Driver.
type datastoreDriver struct {
	t *lab.T
	// lastID is the value of ${id}. It is 0 until a call has returned an ID.
	lastID atomic.Int64
	// unsupportedStatus is set by markUnsupported.
	unsupportedStatus atomic.Pointer[status.Status]

	// mu guards databases and their namespaces, which background blocks access concurrently.
	mu        sync.Mutex
	databases map[string]*database
}

func newDriver(t *lab.T) driver.Driver {
	return &datastoreDriver{t: t, databases: map[string]*database{}}
}

func (d *datastoreDriver) OpenSession(name string) driver.Session {
	// A session name is not necessarily a valid project ID.
	client := datastore.OpenDatabase(d.t, fmt.Sprintf("project-%d", len(d.databases)+1))
	db := &database{name: name, client: client, driver: d}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.databases[name] = db
	return db
}

func (d *datastoreDriver) getDatabase(name string) (*database, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if db := d.databases[name]; db != nil {
		return db, nil
	}
	return nil, fmt.Errorf("no block has used database %q on this server", name)
}

func (d *datastoreDriver) GetServerAlias() string { return "" }

func (d *datastoreDriver) LookupVariable(name string) (string, bool) {
	id := d.lastID.Load()
	return strconv.FormatInt(id, 10), name == "id" && id != 0
}

// markUnsupported returns the error for a feature that the server lacks. Every later call fails with the same
// error, because the databases are not in the state that the scenario assumes.
func (d *datastoreDriver) markUnsupported(reason string) error {
	d.unsupportedStatus.CompareAndSwap(nil, status.New(codes.Unimplemented, reason))
	return d.unsupportedStatus.Load().Err()
}

func (d *datastoreDriver) GetSkipReason(serverError *dbresult.ServerError) string {
	if unsupported := d.unsupportedStatus.Load(); unsupported != nil && serverError.Code == unsupported.Code().String() {
		return unsupported.Message()
	}
	return ""
}

func (d *datastoreDriver) CloseSessions() {}
