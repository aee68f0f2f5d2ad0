package blocks

import (
	"context"
	"regexp"
	"strings"
)

const defaultDatabase = "test"

var (
	// databaseStatementPattern captures the verb and the name of a statement on a database.
	databaseStatementPattern = regexp.MustCompile(`(?is)\A(?:(use)|(create|drop)(?:\s+or\s+replace)?\s+(?:database|schema))` +
		`(?:\s|/\*!\d*|\*/|\bif\s+(?:not\s+)?exists\b)*(?:\s([^\s;` + "`]+)|`([^`]+)`)")
	defaultDatabasePattern = regexp.MustCompile("\\btest`?\\.|(?i:\\b(?:from|in)\\s+`?)test`?\\s*\\z")
)

// parseDatabaseStatement returns the lower-case verb and the database name of a USE, CREATE DATABASE or DROP DATABASE.
func parseDatabaseStatement(statement string) (verb, name string) {
	match := databaseStatementPattern.FindStringSubmatch(statement)
	if match == nil {
		return "", ""
	}
	return strings.ToLower(match[1] + match[2]), match[3] + match[4]
}

// prepareDatabase lets the account run a statement that names a database. The database test is created on its first use,
// so that CREATE DATABASE test also succeeds.
func (c *connection) prepareDatabase(ctx context.Context, statement string) error {
	verb, name := parseDatabaseStatement(statement)
	if name == "" && strings.Contains(statement, defaultDatabase) && defaultDatabasePattern.MatchString(statement) {
		name = defaultDatabase
	}
	if name == "" {
		return nil
	}
	isAllowed, err := c.lease.AllowDatabase(ctx, name)
	if isAllowed && name == defaultDatabase && !c.driver.hasUsedDefaultDatabase.Swap(true) && verb != "create" {
		_, err = c.lease.CreateDatabase(ctx, name)
	}
	return err
}
