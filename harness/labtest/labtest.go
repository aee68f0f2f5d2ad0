// Package labtest provides real servers to tests. A test fails if its server cannot start.
package labtest

import (
	"context"
	"database/sql"
	"fmt"
	"strings"
	"testing"
	"time"

	driver "github.com/go-sql-driver/mysql"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"idlab/harness/engine"
	"idlab/harness/engine/datastore"
	"idlab/harness/engine/mysql"
	"idlab/harness/lab"
	"idlab/harness/labtest/assert"
	"idlab/harness/record"
	"idlab/harness/sqlclient/mysql/query"
)

// Pools has the servers that the tests of one package share.
var Pools = engine.NewPools(lab.PoolConfig{Backend: Backend})

// DefaultServer is the server for tests that need only one.
const DefaultServer = "mysql-8.4"

// GetServer returns the named server.
func GetServer(t testing.TB, name string) lab.Server {
	t.Helper()
	server, err := engine.FindServer(name)
	assert.NoError(t, err)
	return server
}

// RunOnEachServer runs a parallel subtest for each managed server of an engine, and skips those that are not enabled.
func RunOnEachServer(t *testing.T, engineName string, test func(t *testing.T, name string)) {
	for _, server := range engine.ListManagedServers() {
		if server.Engine == engineName {
			t.Run(server.Name, func(t *testing.T) {
				RequireServers(t, server.Name)
				t.Parallel()
				test(t, server.Name)
			})
		}
	}
}

// TryExperiment runs an experiment. Each of params is name=value.
func TryExperiment(t testing.TB, experiment *lab.Experiment, serverName string, params ...string) (*record.Record, error) {
	values := map[string]string{}
	for _, param := range params {
		key, value, _ := strings.Cut(param, "=")
		values[key] = value
	}
	server := lab.NoServer
	if !experiment.Requirements.NoServer {
		RequireServers(t, serverName)
		server = GetServer(t, serverName)
	}
	job, err := experiment.NewJob(server, values)
	if err != nil {
		return nil, err
	}
	return job.Run(t.Context(), Pools[server.Name], func(string) {})
}

// RunExperiment is TryExperiment, but fails the test on an error.
func RunExperiment(t testing.TB, experiment *lab.Experiment, serverName string, params ...string) *record.Record {
	t.Helper()
	result, err := TryExperiment(t, experiment, serverName, params...)
	assert.NoError(t, err)
	return result
}

// Expected maps fact names to values, and claim IDs to verdicts.
type Expected map[string]string

// ConfirmedWithControl is the Expected value for a confirmed claim whose control passed.
const ConfirmedWithControl = "confirmed, control passed"

// AssertRecord fails the test unless the record has the expected facts and verdicts.
func AssertRecord(t testing.TB, result *record.Record, expected Expected) {
	t.Helper()
	if len(expected) == 0 {
		t.Fatal("expected is empty")
	}
	actual := Expected{}
	for name := range expected {
		if fact, isRecorded := result.Facts[name]; isRecorded {
			actual[name] = fact
		}
		if claim, ok := result.FindClaim(name); ok {
			actual[name] = string(claim.Verdict)
			if strings.Contains(expected[name], "control") && claim.Control != nil {
				actual[name] += ", control " + string(claim.Control.Result)
			}
		}
	}
	if diff := cmp.Diff(expected, actual, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s on %s (-expected +actual):\n%s", result.Experiment, result.Label, diff)
	}
}

// GetSharedMySQL returns the server that the package's tests share.
func GetSharedMySQL(t testing.TB, name string) *mysql.Server {
	t.Helper()
	RequireServers(t, name)
	server, err := Pools[name].(*mysql.Pool).GetSharedServer(context.Background(), name)
	assert.NoError(t, err)
	return server
}

// StartDedicatedMySQL starts a server that is closed when the test ends.
func StartDedicatedMySQL(t testing.TB, name string, params lab.Settings) *mysql.Server {
	t.Helper()
	RequireServers(t, name)
	server, err := mysql.StartServer(t.Context(), Backend, name, params)
	assert.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, server.Close()) })
	return server
}

// AcquireEmulator returns an empty emulator for the exclusive use of the test.
func AcquireEmulator(t testing.TB, name string) *datastore.Emulator {
	t.Helper()
	RequireServers(t, name)
	pool := Pools[name].(*datastore.Pool)
	emulator, err := pool.AcquireEmulator(t.Context(), name)
	assert.NoError(t, err)
	t.Cleanup(func() { pool.ReleaseEmulator(emulator) })
	return emulator
}

// DB is a connection, with every privilege, to an empty schema that is dropped after the test.
type DB struct {
	*sql.Conn
	Schema *mysql.Schema
	t      testing.TB
}

// OpenDB creates a schema on server and connects to it.
func OpenDB(t testing.TB, server *mysql.Server) DB {
	t.Helper()
	schema, err := server.NewSchema(t.Context())
	assert.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, schema.Drop(context.Background())) })
	return DB{Schema: schema, t: t}.OpenConnection()
}

// OpenConnection opens another connection to the same schema.
func (db DB) OpenConnection() DB {
	session, err := db.Schema.ConnectAsAdmin(db.t.Context())
	assert.NoError(db.t, err)
	db.Conn = session.Conn
	return db
}

// MustExec runs statements that must succeed, and returns the formatted outcome of the last.
func (db DB) MustExec(statements ...string) (outcome string) {
	db.t.Helper()
	for _, statement := range statements {
		result, err := query.RunWithoutWarnings(db.t.Context(), db.Conn, statement)
		if assert.NoError(db.t, err); result.Err != nil {
			db.t.Fatalf("%.200s: %v", statement, result.Err)
		}
		outcome = result.FormatOutcome()
	}
	return outcome
}

// CreateAccount creates a user with the given grants, such as "SELECT ON *.*".
func (db DB) CreateAccount(user, password string, grants ...string) *driver.Config {
	db.t.Helper()
	db.MustExec(fmt.Sprintf("CREATE USER %s IDENTIFIED BY '%s'", user, password))
	for _, grant := range grants {
		db.MustExec("GRANT " + grant + " TO " + user)
	}
	account := db.Schema.Config.Clone()
	account.User, account.Passwd, account.DBName = user, password, ""
	account.Timeout = time.Minute
	return account
}
