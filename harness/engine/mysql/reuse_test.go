package mysql_test

import (
	"errors"
	"testing"

	"idlab/harness/engine/mysql"
	"idlab/harness/lab"
	"idlab/harness/labtest"
	"idlab/harness/labtest/assert"
)

func TestDedicatedServerIsReusedOnlyInItsInitialState(t *testing.T) {
	labtest.RunOnEachServer(t, mysql.EngineName, func(t *testing.T, name string) {
		pool := mysql.Engine.NewPool(lab.PoolConfig{Backend: labtest.Backend})
		t.Cleanup(func() { assert.NoError(t, pool.StopServers()) })
		// runJob calls work with a dedicated server, and returns that server.
		runJob := func(requirements lab.Requirements, work func(*lab.T)) (endpoint *mysql.Endpoint) {
			requirements.DedicatedServer = true
			experiment := &lab.Experiment{Requirements: requirements, Run: func(run *lab.T) {
				endpoint = mysql.GetLease(run).Endpoint
				work(run)
			}}
			job, err := experiment.NewJob(labtest.GetServer(t, name), nil)
			assert.NoError(t, err)
			if _, err := job.Run(t.Context(), pool, func(string) {}); !errors.Is(err, errCleanup) {
				assert.NoError(t, err)
			}
			return endpoint
		}
		doNothing := func(*lab.T) {}
		execAsAdmin := func(statements ...string) func(*lab.T) {
			return func(run *lab.T) {
				admin := mysql.GetLease(run).ConnectAsAdmin()
				for _, statement := range statements {
					admin.Exec("%s", statement)
				}
			}
		}
		for _, test := range []struct {
			name         string
			requirements lab.Requirements
			work         func(*lab.T)
			isReused     bool
		}{
			{name: "table, event, lock and open transaction", isReused: true, work: func(run *lab.T) {
				conn := run.Connect("a")
				conn.Exec("CREATE TABLE t (id INT)")
				conn.Exec("CREATE EVENT e ON SCHEDULE EVERY 1 HOUR DO DO 1")
				conn.Exec("DO GET_LOCK('name', 0)")
				conn.Exec("BEGIN")
				conn.Exec("INSERT INTO t VALUES (1)")
			}},
			{name: "remaining database", work: execAsAdmin("CREATE DATABASE remaining")},
			{name: "global variable", work: execAsAdmin("SET GLOBAL auto_increment_increment = 2")},
			{name: "failed cleanup", work: func(run *lab.T) { run.Cleanup(func() error { return errCleanup }) }},
			{name: "unused server", requirements: lab.Requirements{UnusedServer: true}, work: doNothing},
		} {
			first := runJob(test.requirements, test.work)
			second := runJob(lab.Requirements{}, func(run *lab.T) {
				if isFree := run.Connect("a").QueryNumber("SELECT IS_FREE_LOCK('name')"); isFree != 1 {
					t.Errorf("%s: expected IS_FREE_LOCK to return 1, got %d", test.name, isFree)
				}
			})
			if isReused := first == second; isReused != test.isReused {
				t.Errorf("%s: expected isReused=%t, got %t", test.name, test.isReused, isReused)
			}
		}
		var inner *mysql.Endpoint
		if outer := runJob(lab.Requirements{}, func(*lab.T) { inner = runJob(lab.Requirements{}, doNothing) }); outer == inner {
			t.Error("expected concurrent jobs to have different servers")
		}
	})
}

var errCleanup = errors.New("cleanup failed")

func TestReadsServerHistory(t *testing.T) {
	for statement, expected := range map[string]bool{
		"show global status like 'Com_insert'": true, "SHOW\nSTATUS": true, "SHOW ENGINE INNODB STATUS": true,
		"SELECT * FROM performance_schema.global_status": true, "SHOW TABLE STATUS": false, "SELECT status FROM t": false,
	} {
		if actual := mysql.Engine.ReadsServerHistory(statement); actual != expected {
			t.Errorf("%q: expected %t, got %t", statement, expected, actual)
		}
	}
}
