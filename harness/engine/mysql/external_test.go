package mysql_test

import (
	"strings"
	"testing"

	"idlab/harness/engine/mysql"
	"idlab/harness/lab"
	"idlab/harness/labtest"
	"idlab/harness/labtest/assert"
	"idlab/harness/record"
)

// runOnExternalServer runs work as an experiment with one claim, which is confirmed if work returns.
func runOnExternalServer(t *testing.T, pool *mysql.ExternalPool, experiment lab.Experiment, work func(*lab.T)) (*record.Record, error) {
	experiment.Claims = []lab.Claim{{ID: "ran"}}
	experiment.Run = func(t *lab.T) {
		work(t)
		t.Claim("ran").Holds(true, "")
	}
	job, err := experiment.NewJob(mysql.ExternalServer, nil)
	assert.NoError(t, err)
	pool.Notify = func(string) {}
	defer func() { assert.NoError(t, pool.StopServers()) }()
	return job.Run(t.Context(), pool, func(string) {})
}

func TestUserScenarioRequiresAConfinedAccount(t *testing.T) {
	const schemaGrant = "ALL ON `idlab\\_%`.*"
	labtest.RunOnEachServer(t, mysql.EngineName, func(t *testing.T, name string) {
		db := labtest.OpenDB(t, labtest.GetSharedMySQL(t, name))
		db.MustExec("CREATE TABLE t (n INT)")
		accounts := map[string][]string{
			"confined_bare":    {schemaGrant},
			"confined_process": {schemaGrant, "PROCESS ON *.*"},
			"wildcard":         {"ALL ON `idlab_%`.*"},
			"reader":           {schemaGrant, "SELECT ON *.*"},
			"files":            {schemaGrant, "PROCESS, FILE ON *.*"},
			"other":            {schemaGrant, "DELETE ON mysql.*"},
			"one_column":       {schemaGrant, "UPDATE (n) ON t"},
		}
		if name != "mysql-5.7" {
			db.MustExec("CREATE ROLE deleter", "GRANT DELETE ON mysql.* TO deleter")
			accounts["by_role"] = []string{schemaGrant, "deleter"}
		}
		for user, grants := range accounts {
			pool, hasRun := &mysql.ExternalPool{Config: db.CreateAccount(user, "hunter2", grants...)}, false
			_, err := runOnExternalServer(t, pool, lab.Experiment{Definition: &lab.Scenario{UserPath: "post.md", Document: &record.Document{}}}, func(*lab.T) { hasRun = true })
			if isConfined := strings.HasPrefix(user, "confined"); hasRun != isConfined || (err == nil) != isConfined {
				t.Errorf("%s: expected the scenario to run: %t, got %t with error %v", user, isConfined, hasRun, err)
			}
		}
	})
}

func TestSchemaIsDroppedDespiteAPreparedTransaction(t *testing.T) {
	labtest.RunOnEachServer(t, mysql.EngineName, func(t *testing.T, name string) {
		db := labtest.OpenDB(t, labtest.GetSharedMySQL(t, name))
		pool, schema := &mysql.ExternalPool{Config: db.CreateAccount("xa", "hunter2", "ALL ON `idlab\\_%`.*")}, ""
		_, err := runOnExternalServer(t, pool, lab.Experiment{}, func(t *lab.T) {
			schema = mysql.GetLease(t).Schema.Name
			conn := t.Connect("a")
			for statement := range strings.SplitSeq("CREATE TABLE t (n INT);XA START 'p';INSERT INTO t VALUES (1);XA END 'p';xa prepare 'p'", ";") {
				conn.Exec("%s", statement)
			}
		})
		assert.NoError(t, err)
		if remaining := db.MustExec("SHOW DATABASES LIKE '" + schema + "'"); remaining != "no rows" {
			t.Errorf("expected the schema to be dropped, got %s", remaining)
		}
	})
}

func TestRequirementsAreCheckedOnAnExternalServer(t *testing.T) {
	db := labtest.OpenDB(t, labtest.StartDedicatedMySQL(t, labtest.DefaultServer, lab.Settings{"innodb_autoinc_lock_mode": "1"}))
	pool := &mysql.ExternalPool{Config: db.CreateAccount("guest", "hunter2", "ALL ON `idlab\\_%`.*")}
	requireLockMode := func(mode string) lab.Experiment {
		return lab.Experiment{Requirements: lab.Requirements{Settings: lab.Settings{"innodb_autoinc_lock_mode": mode}, Restart: true}}
	}
	getVerdict := func(experiment lab.Experiment, work func(*lab.T)) string {
		result, err := runOnExternalServer(t, pool, experiment, work)
		assert.NoError(t, err)
		return string(result.Claims[0].Verdict) + ": " + result.Claims[0].Reason
	}
	createTable := func(t *lab.T) { t.Connect("a").Exec("CREATE TABLE t (n INT)") }

	assert.Contains(t, getVerdict(requireLockMode("1"), createTable), "confirmed")
	assert.Contains(t, getVerdict(requireLockMode("2"), createTable), "inconclusive", "needs innodb_autoinc_lock_mode = 2, and the server has 1")
	assert.Contains(t, getVerdict(requireLockMode("1"), func(t *lab.T) { mysql.GetLease(t).RestartServer(nil) }), "inconclusive", "needs a restart")
	db.MustExec("SET GLOBAL sql_require_primary_key = ON")
	assert.Contains(t, getVerdict(lab.Experiment{}, createTable), "inconclusive", "a setting of the server forbids")
	db.MustExec("SET GLOBAL sql_require_primary_key = OFF, GLOBAL auto_increment_increment = 2")
	assert.Contains(t, getVerdict(lab.Experiment{}, createTable), "inconclusive", "needs auto_increment_increment = 1")
	assert.Contains(t, getVerdict(lab.Experiment{Definition: &lab.Scenario{UserPath: "post.md", Document: &record.Document{}}}, createTable), "confirmed")
}
