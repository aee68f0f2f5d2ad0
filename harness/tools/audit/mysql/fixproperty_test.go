package mysql_test

import (
	"flag"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"idlab/harness/labtest"
	"idlab/harness/sqlclient/mysql/dialect"
	"idlab/harness/tools/audit"
)

var schemaCount = flag.Int("schemas", 9, "the number of generated schemas for each server")

// schemaGenerator builds schemas with the features that make ALTER TABLE fail or change data.
type schemaGenerator struct {
	*rand.Rand
	server string
}

func (g schemaGenerator) pickOne(options ...string) string { return options[g.IntN(len(options))] }

var misleadingComments = []string{
	"", " WITH SYSTEM VERSIONING", "it's; -- \\", "`, AUTO_INCREMENT=7 ", "a\n  `id` tinyint,\n", "寿司 /* ", " FOREIGN KEY (",
	"PARTITION BY RANGE (id) (PARTITION p VALUES LESS THAN (1))",
}

// extraColumns are column definitions, each with a value that a strict session would reject or alter.
var extraColumns = [][2]string{
	{"TIMESTAMP NOT NULL DEFAULT '0000-00-00 00:00:00'", "'2020-01-02 03:04:05'"},
	{"TIMESTAMP NOT NULL", "'0000-00-00 00:00:00'"},
	{"DATETIME NOT NULL DEFAULT '0000-00-00 00:00:00'", "DEFAULT"},
	{"DATE", "'0000-00-00'"},
	{"DATE", "'2020-00-00'"},
	{"DATE DEFAULT '2021-02-31'", "'2020-02-31'"},
	{"ENUM('a', 'b') NOT NULL", "'neither'"},
	{"INT AS (CAST(label AS SIGNED)) STORED", "DEFAULT"},
	{"INT AS (100 DIV LENGTH(label)) VIRTUAL", "DEFAULT"},
	{"INT AS (HOUR(stamped)) STORED", "DEFAULT"},
	{"INT CHECK (LENGTH(label) < 9)", "1"},
}

// generateSchema returns the statements that create and fill a schema whose first table has a nearly full key.
func (g schemaGenerator) generateSchema() (statements []string) {
	keyType := g.pickOne("TINYINT", "TINYINT UNSIGNED", "TINYINT(4) UNSIGNED ZEROFILL")
	var tables, constraints []string
	for i := range 2 + g.IntN(3) {
		tables = append(tables, dialect.QuoteIdentifier(fmt.Sprint("t", i, g.pickOne("", "", " a`b", "'; --", "表", "\\g", ".x"))))
	}
	for i, table := range tables {
		comment := func() string { return " COMMENT " + dialect.QuoteLiteral(g.pickOne(misleadingComments...)) }
		hasCounter := i == 0 || g.IntN(2) == 0
		idAttributes, tableOptions := "", ""
		if hasCounter {
			idAttributes, tableOptions = " AUTO_INCREMENT", " AUTO_INCREMENT = "+map[bool]string{true: "240", false: "120"}[keyType != "TINYINT"]
		}
		columns := []string{
			"id " + keyType + " NOT NULL" + idAttributes + comment(), "label VARCHAR(8)", "stamped TIMESTAMP NULL", "shard INT NOT NULL",
		}
		values := []string{"'1x'", "'2020-05-06 23:00:00'", "1"}
		for n := range g.IntN(4) {
			extraColumn := extraColumns[g.IntN(len(extraColumns))]
			if strings.Contains(extraColumn[0], "CHECK") && g.server != "mariadb-10.11" {
				extraColumn[0] = "INT, CHECK (LENGTH(label) < 9)"
			}
			columns, values = append(columns, fmt.Sprintf("extra%d %s", n, extraColumn[0])), append(values, extraColumn[1])
		}
		// A link's parent can be any table, so there are self-references and cycles. The value 77 is an orphan.
		for n := range g.IntN(3) {
			link := dialect.QuoteIdentifier(fmt.Sprint("link", n, g.pickOne("", "\n2", " it's")))
			columns = append(columns, link+" "+keyType+g.pickOne("", " DEFAULT 5")+comment())
			values = append(values, g.pickOne("NULL", "0", "5", "77"))
			childColumns, parentColumns := link, "id"
			actions := g.pickOne("", " ON DELETE CASCADE", " ON DELETE SET NULL ON UPDATE CASCADE", " ON DELETE RESTRICT", " ON UPDATE NO ACTION")
			if g.IntN(4) == 0 {
				childColumns, parentColumns, actions = "shard, "+link, "shard, id", ""
			}
			constraints = append(constraints, fmt.Sprintf("ALTER TABLE %s ADD CONSTRAINT %s FOREIGN KEY (%s) REFERENCES %s (%s)%s", table,
				dialect.QuoteIdentifier(fmt.Sprint("fk", i, "_", n, g.pickOne("", " 'x`"))), childColumns, tables[g.IntN(len(tables))], parentColumns, actions))
		}
		if !hasCounter && g.IntN(2) == 0 {
			constraints = append(constraints, fmt.Sprintf("ALTER TABLE %s ADD FOREIGN KEY (id) REFERENCES %s (id)", table, tables[0]))
		}
		statements = append(statements, fmt.Sprintf("CREATE TABLE %s (%s, PRIMARY KEY (id), %s KEY (shard, id))%s%s",
			table, strings.Join(columns, ", "), g.pickOne("", "UNIQUE"), tableOptions, comment()))
		for _, id := range []string{"0", "5", g.pickOne("6", "100")} {
			statements = append(statements, fmt.Sprintf("INSERT INTO %s VALUES (%s, %s)", table, id, strings.Join(values, ", ")))
		}
	}
	return append(statements, constraints...)
}

var (
	// A widened column keeps its display width only if it is ZEROFILL, and then the rows show the width.
	widenedTypePattern   = regexp.MustCompile(`(tiny|big)int(\(\d+\))?`)
	trailingCommaPattern = regexp.MustCompile(`(?m),$`)
)

// readNormalizedDefinitions returns the lines of all table definitions, without the types that a fix changes. They
// include each counter, default, comment, index and constraint.
func readNormalizedDefinitions(t *testing.T, db labtest.DB) []string {
	definitions := widenedTypePattern.ReplaceAllString(readDefinitions(t, db), "INTEGER")
	return slices.Sorted(strings.Lines(trailingCommaPattern.ReplaceAllString(definitions, "")))
}

func TestFixesKeepEveryConstraintAndRow(t *testing.T) {
	labtest.RunOnEachServer(t, "mysql", func(t *testing.T, server string) {
		for seed := range uint64(*schemaCount) {
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				generator := schemaGenerator{rand.New(rand.NewPCG(seed, uint64(crc32.ChecksumIEEE([]byte(server))))), server}
				checkGeneratedSchema(t, generator, seed%3)
			})
		}
	})
}

func checkGeneratedSchema(t *testing.T, generator schemaGenerator, variant uint64) {
	db := openSchema(t, generator.server, "SET sql_mode = 'ALLOW_INVALID_DATES,NO_AUTO_VALUE_ON_ZERO', foreign_key_checks = 0, "+
		"explicit_defaults_for_timestamp = 1 /*!80400 , restrict_fk_on_non_standard_key = 0 */")
	db.MustExec(generator.generateSchema()...)
	definitions, rows := readNormalizedDefinitions(t, db), readRows(t, db)
	reader := createReader(db)
	report := runAudit(t, reader, nil)
	if report.Status != audit.StatusDanger {
		t.Fatalf("expected a finding:\n%s", report)
	}
	assertUnchanged := func(step string) {
		t.Helper()
		assertEqual(t, definitions, readNormalizedDefinitions(t, db))
		if assertEqual(t, rows, readRows(t, db)); t.Failed() {
			t.Fatalf("%s changed the schema:\n%s", step, report)
		}
	}
	// MySQL 5.7 requires SUPER to set explicit_defaults_for_timestamp.
	account := db.CreateAccount("w"+db.Schema.Name, "secret", "ALL ON "+db.Schema.Name+".*")
	if generator.server == "mysql-5.7" {
		db.MustExec("GRANT SUPER ON *.* TO " + account.User)
	}
	account.Params = map[string]string{"sql_mode": generator.pickOne("DEFAULT", "'TRADITIONAL'", "'ANSI,NO_BACKSLASH_ESCAPES'")}
	runWithoutErrors := func(statements []string) {
		t.Helper()
		if messages := runScript(t, account, statements, false); messages != nil {
			t.Fatalf("%s\n%s", messages[0], report)
		}
	}

	statements := report.Findings[0].FixStatements
	switch variant {
	case 0: // One of the table copies fails, as on a full disk, and the client continues.
		var copyIndexes []int
		for i, statement := range statements {
			if strings.HasPrefix(statement, "ALTER TABLE") && strings.Contains(statement, "` MODIFY `") && !strings.Contains(statement, "_dry_run_") {
				copyIndexes = append(copyIndexes, i)
			}
		}
		failingStatements := slices.Clone(statements)
		i := copyIndexes[generator.IntN(len(copyIndexes))]
		failingStatements[i] = strings.TrimSuffix(failingStatements[i], ";") + ", ADD UNIQUE KEY (label);"
		if messages := runScript(t, account, failingStatements, true); len(messages) != 1 {
			t.Errorf("expected only the injected error, got %q", messages)
		}
		assertUnchanged("a failed copy")
	case 1: // The client disconnects at any statement. The script is run again below.
		runWithoutErrors(statements[:generator.IntN(len(statements))])
	}
	if variant == 2 {
		labtest.RequireLocalMariaDB(t)
		client := exec.CommandContext(t.Context(), "mariadb", "--no-defaults", "--socket="+account.Addr, "--user="+account.User,
			"--password="+account.Passwd, "--default-character-set=latin1", "--init-command=SET sql_mode = "+account.Params["sql_mode"])
		client.Stdin = strings.NewReader(report.FormatFixScript())
		if output, err := client.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s\n%s", err, output, report.FormatFixScript())
		}
	} else {
		for _, f := range report.Findings {
			runWithoutErrors(f.FixStatements)
		}
	}
	assertUnchanged("the fix")
	assertFindings(t, runAudit(t, reader, nil), "ok")
	assertEqual(t, len(listTables(t, db)), len(queryRows(t, db, "SHOW TABLES")))
}
