package mysql_test

import (
	"fmt"
	"strings"
	"testing"

	"idlab/harness/labtest"
	"idlab/harness/labtest/assert"
)

func TestMaxIDIsTheLastIDThatHasAPartition(t *testing.T) {
	partitionings := []struct{ clause, expectedMaxID string }{
		{"RANGE (id) (PARTITION a VALUES LESS THAN (10), PARTITION b VALUES LESS THAN (2000))", "1999"},
		{"RANGE COLUMNS (id) (PARTITION a VALUES LESS THAN (300))", "299"},
		{"RANGE (id DIV 1000) (PARTITION a VALUES LESS THAN (7))", "6999"},
		{"RANGE (id * 100000000000) (PARTITION a VALUES LESS THAN (500000000000))", "4"},
		{"RANGE (id) SUBPARTITION BY HASH (n) SUBPARTITIONS 2 (PARTITION a VALUES LESS THAN (50))", "49"},
		{"LIST (id DIV 10) (PARTITION a VALUES IN (0, 2), PARTITION b VALUES IN (1, NULL))", "29"},
		{"RANGE (id) (PARTITION a VALUES LESS THAN (10), PARTITION b VALUES LESS THAN MAXVALUE)", "2147483647"},
		{"RANGE COLUMNS (id) (PARTITION a VALUES LESS THAN (MAXVALUE))", "2147483647"},
		{"RANGE (id) (PARTITION a VALUES LESS THAN (9000000000))", "2147483647"},
		{"RANGE (n) (PARTITION a VALUES LESS THAN (10))", "2147483647"},
		{"LIST (id % 2) (PARTITION a VALUES IN (0), PARTITION b VALUES IN (1))", "2147483647"},
	}
	labtest.RunOnEachServer(t, "mysql", func(t *testing.T, server string) {
		const columns = "(id INT AUTO_INCREMENT, n INT, PRIMARY KEY (id, n)) PARTITION BY "
		db := openSchema(t, server, "CREATE TABLE mixed "+columns+"RANGE (id + n) (PARTITION a VALUES LESS THAN (10))")
		for i, p := range partitionings {
			db.MustExec(fmt.Sprint("CREATE TABLE t", i, columns, p.clause))
		}
		report := runAudit(t, createReader(db), nil)
		assertFindings(t, report, "incomplete", "unread mixed.id")
		maxIDs := map[string]string{}
		for _, c := range report.Columns {
			maxIDs[c.Table] = c.MaxID
		}
		for i, p := range partitionings {
			table := fmt.Sprint("t", i)
			assertEqual(t, p.expectedMaxID, maxIDs[table])
			insert := strings.NewReplacer("TABLE", table, "ID", maxIDs[table]).Replace
			db.MustExec(insert("INSERT INTO TABLE VALUES (ID, 0)"))
			assert.Contains(t, "1526 1264 167", findErrorCode(t, db, insert("INSERT INTO TABLE VALUES (ID + 1, 0)")))
		}
	})
}
