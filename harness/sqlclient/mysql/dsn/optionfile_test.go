package dsn_test

import (
	"os/exec"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"idlab/harness/labtest"
	"idlab/harness/labtest/assert"
	"idlab/harness/sqlclient/mysql/dsn"
)

func TestOptionFilePasswordMatchesTheMariaDBClient(t *testing.T) {
	labtest.RequireLocalMariaDB(t)
	assert.CheckProperty(t, func(r *rapid.T) {
		quote := rapid.SampledFrom([]string{"", `"`, "'"}).Draw(r, "quote")
		rawPassword := rapid.StringOf(rapid.RuneFrom([]rune("as#;= \\\"'`寿"))).Draw(r, "password")
		file := writeOptionFile(t, "[client]\nhost=db.invalid\npassword = "+quote+rawPassword+quote+"\n")
		output, err := exec.CommandContext(t.Context(), "my_print_defaults", "--defaults-file="+file, "client").Output()
		assert.NoError(t, err)
		actual, err := dsn.Resolve("", file, nil)
		assert.NoError(t, err)
		if !strings.HasSuffix(string(output), "--password="+actual.Passwd+"\n") {
			r.Fatalf("expected the password in %q, got %q", output, actual.Passwd)
		}
	})
}
