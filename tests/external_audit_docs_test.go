package tests

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"idlab/harness/labtest"
	"idlab/harness/labtest/assert"
)

// The commands of docs/your-system.md run in order, with the real client and with only the privileges that the page lists.
func TestDocumentedAuditCommandsFixAKey(t *testing.T) {
	t.Parallel()
	labtest.RequireLocalMariaDB(t)
	db := labtest.OpenDB(t, labtest.GetSharedMySQL(t, "mariadb-10.11"))
	db.MustExec("CREATE TABLE users (id INT AUTO_INCREMENT PRIMARY KEY) AUTO_INCREMENT = 2000000000", "INSERT INTO users VALUES (7)",
		"CREATE TABLE posts (writer INT, FOREIGN KEY (writer) REFERENCES users (id))", "INSERT INTO posts VALUES (7)")
	account := db.CreateAccount("w"+db.Schema.Name, "secret", "SELECT, INSERT, CREATE, DROP, ALTER, REFERENCES, LOCK TABLES ON "+db.Schema.Name+".*")
	directory := t.TempDir()
	optionFile := fmt.Sprintf("[client]\nuser=%s\npassword=%s\nsocket=%s\n", account.User, account.Passwd, account.Addr)
	assert.NoError(t, os.WriteFile(filepath.Join(directory, ".my.cnf"), []byte(optionFile), 0o600))

	output := runShell(t, directory, "set +e; export HOME=$PWD\n"+strings.Join(extractFencedBlocks(t, "docs/your-system.md", "```sh"), ""))
	if regexp.MustCompile(`(?m)^(ERROR|idlab:|sh:)`).MatchString(output) {
		t.Errorf("a command failed:\n%s", output)
	}
	assert.Contains(t, output, "DANGER: 1 column")
	assert.Contains(t, readFile(t, directory, "idlab.prom"), "\nidlab_audit_status 0\n")
	db.MustExec("INSERT INTO users VALUES (3000000000)", "INSERT INTO posts VALUES (3000000000)")
	_, err := db.ExecContext(t.Context(), "DELETE FROM users WHERE id = 7")
	assert.Contains(t, fmt.Sprint(err), "1451")
}
