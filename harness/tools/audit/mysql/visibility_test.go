package mysql_test

import (
	"net"
	"strings"
	"testing"
	"time"

	"idlab/harness/lab"
	"idlab/harness/labtest"
	"idlab/harness/labtest/assert"
	"idlab/harness/tools/audit"
)

func TestPrivilegesThatHidePartOfANamedSchemaMakeTheAuditIncomplete(t *testing.T) {
	labtest.RunOnEachServer(t, "mysql", func(t *testing.T, server string) {
		db := openSchema(t, server, `CREATE TABLE shown (id INT AUTO_INCREMENT PRIMARY KEY, n INT);
			CREATE TABLE hidden (id TINYINT AUTO_INCREMENT PRIMARY KEY) AUTO_INCREMENT = 120`)
		schema := db.Schema.Name
		options := audit.Options{Schemas: []string{schema}}
		tableReader := db.CreateAccount("t"+schema, "secret", "SELECT ON shown")
		report := runAuditWithOptions(t, tableReader, options)
		assertFindings(t, report, "incomplete")
		assert.Contains(t, report.Summary, "lacks SELECT on the whole schema")
		assertEqual(t, audit.StatusIncomplete, runAuditWithOptions(t, db.CreateAccount("c"+schema, "secret", "SELECT (id) ON shown"), options).Status)

		unnamed := runAudit(t, tableReader, nil)
		assertFindings(t, unnamed, "ok")
		assert.Contains(t, unnamed.String(), "lacks SELECT on the whole schema")

		wildcardReader := db.CreateAccount("w"+schema, "secret", "SELECT ON `"+schema[:len(schema)-1]+"%`.*")
		assertEqual(t, []string{}, runAuditWithOptions(t, wildcardReader, options).IncompleteReasons)
	})
}

func reservePort(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	assert.NoError(t, err)
	defer listener.Close()
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	return port
}

func TestAReplicaIsNeverOK(t *testing.T) {
	labtest.RequireLocalMariaDB(t) // the servers must share a loopback interface
	for _, server := range labtest.FilterEnabledServers("mysql-5.7", "mysql-8.4", "mariadb-10.11") {
		t.Run(server, func(t *testing.T) {
			t.Parallel()
			port := reservePort(t)
			source := labtest.OpenDB(t, labtest.StartDedicatedMySQL(t, server, lab.Settings{
				"skip_networking": "OFF", "bind_address": "127.0.0.1", "port": port, "server_id": "1", "log_bin": "binlog", "binlog_format": "ROW",
			}))
			// Both servers are copies of one data directory. The second setting permits their equal UUIDs.
			replica := labtest.OpenDB(t, labtest.StartDedicatedMySQL(t, server, lab.Settings{"server_id": "2", "replicate_same_server_id": "1"}))
			replica.MustExec("CREATE TABLE t (id TINYINT AUTO_INCREMENT PRIMARY KEY)")
			reader := createReader(replica)
			assertFindings(t, runAudit(t, reader, nil), "ok")
			replica.MustExec("SET GLOBAL read_only = ON")
			assertFindings(t, runAudit(t, reader, nil), "incomplete")
			replica.MustExec("SET GLOBAL read_only = OFF")

			source.CreateAccount("replicator", "secret", "REPLICATION SLAVE ON *.*")
			logs := queryRows(t, source, "SHOW BINARY LOGS")
			lastLog := logs[len(logs)-1]
			adapt, monitorPrivilege := strings.NewReplacer().Replace, "REPLICATION CLIENT ON *.*"
			start := "CHANGE MASTER TO MASTER_HOST = '127.0.0.1', MASTER_PORT = " + port + ", MASTER_USER = 'replicator', " +
				"MASTER_PASSWORD = 'secret', MASTER_LOG_FILE = '" + lastLog[0] + "', MASTER_LOG_POS = " + lastLog[1]
			switch server {
			case "mysql-8.4":
				adapt = strings.NewReplacer("MASTER_", "SOURCE_", "MASTER", "REPLICATION SOURCE", "SLAVE", "REPLICA").Replace
				start += ", GET_SOURCE_PUBLIC_KEY = 1"
			case "mariadb-10.11":
				monitorPrivilege = "SLAVE MONITOR ON *.*"
			}
			replica.MustExec(adapt(start), adapt("START SLAVE"))

			// The duplicates use up IDs on the source, and the binary log has no record of them.
			source.MustExec("CREATE DATABASE shop", "CREATE TABLE shop.words (id TINYINT AUTO_INCREMENT PRIMARY KEY, word INT UNIQUE)",
				"INSERT INTO shop.words (word) VALUES (1)", "INSERT IGNORE INTO shop.words (word) VALUES (1)"+strings.Repeat(", (1)", 110),
				"CREATE TABLE shop.done (n INT)")
			for deadline := time.Now().Add(time.Minute); findErrorCode(t, replica, "SELECT * FROM shop.done") != "none"; {
				if time.Sleep(10 * time.Millisecond); time.Now().After(deadline) {
					t.Fatal("the replica did not catch up within a minute")
				}
			}
			assertFindings(t, runAudit(t, source.CreateAccount("source_reader", "secret", "SELECT ON shop.*"), nil), "danger", "nearly_full words.id")

			monitor := replica.CreateAccount("monitor", "secret", "SELECT ON *.*", monitorPrivilege)
			for privilege, expectedReason := range map[string]string{"SELECT ON shop.*": "still a replica", monitorPrivilege: "This server is a replica"} {
				user := "u" + strings.Fields(privilege)[0]
				report := runAudit(t, replica.CreateAccount(user, "secret", "SELECT ON shop.*", privilege), nil)
				assertFindings(t, report, "incomplete")
				assert.Contains(t, report.Summary, expectedReason, "far behind the source's")
			}
			assertFindings(t, runAuditWithOptions(t, monitor, audit.Options{AllowReplica: true}), "ok")

			replica.MustExec(adapt("STOP SLAVE"), adapt("RESET SLAVE ALL"))
			assertFindings(t, runAudit(t, monitor, nil), "ok")
		})
	}
}
