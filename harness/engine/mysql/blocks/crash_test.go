package blocks_test

import (
	"testing"

	"idlab/harness/labtest"
)

// A clean shutdown closes a MyISAM table, and a crash leaves it marked as open.
func TestOnlyCrashLeavesTableOpen(t *testing.T) {
	const setup = "~~~sql\nCREATE TABLE m (n INT) ENGINE=MyISAM; INSERT INTO m VALUES (1);\n" +
		"CREATE TABLE t (id INT PRIMARY KEY); INSERT INTO t VALUES (1); BEGIN; INSERT INTO t VALUES (2);\n~~~\n"
	claims := formatClaim("durable", "SELECT id FROM t", "1") + formatClaim("clean", "CHECK TABLE m", "idlab.m | check | status | OK")
	labtest.RunOnEachServer(t, "mysql", func(t *testing.T, serverName string) {
		for block, expected := range map[string]string{"restart": "confirmed", "restart crash": "refuted"} {
			r := runScenario(t, writeScenario(t, setup+"~~~"+block+"\n~~~\n"+claims), serverName)
			labtest.AssertRecord(t, r, labtest.Expected{"durable": "confirmed", "clean": expected})
		}
	})
}
