package mysql

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"idlab/harness/sqlclient/mysql/dialect"
)

const maxUserDatabases = 100

var (
	// userDatabasePattern matches the names that a scenario may give to a database.
	userDatabasePattern = regexp.MustCompile(`^[\pL\pN\pM_$-]+$`)
	// reservedDatabasePattern matches the server's own databases and those of idlab. A privilege on mysql would let an
	// account grant itself any other.
	reservedDatabasePattern = regexp.MustCompile(`(?i)^(?:mysql.*|sys|information_schema|performance_schema|ndbinfo|idlab_.*)$`)
)

// AllowDatabase grants the schema's account every privilege on the database name, which need not exist, and drops that
// database after the experiment. It does nothing on an external server, or for a reserved name.
// The experiment must have exclusive use of its server.
func (l *Lease) AllowDatabase(ctx context.Context, name string) (isAllowed bool, err error) {
	if l.isExternal || len(name) > 64 || !userDatabasePattern.MatchString(name) || reservedDatabasePattern.MatchString(name) {
		return false, nil
	}
	schema := l.Schema
	schema.mu.Lock()
	defer schema.mu.Unlock()
	if slices.Contains(schema.userDatabases, name) {
		return true, nil
	}
	if len(schema.userDatabases) == maxUserDatabases {
		return false, fmt.Errorf("a scenario may use at most %d databases", maxUserDatabases)
	}
	schema.userDatabases = append(schema.userDatabases, name)
	// An unescaped underscore is a wildcard here.
	_, err = l.AdminDB.ExecContext(ctx, fmt.Sprintf("GRANT ALL ON `%s`.* TO %s", strings.ReplaceAll(name, "_", `\_`), schema.Name))
	return err == nil, err
}

// CreateDatabase creates the database name, which AllowDatabase must have allowed, and reports whether it was missing.
func (l *Lease) CreateDatabase(ctx context.Context, name string) (wasMissing bool, err error) {
	var count int
	err = l.AdminDB.QueryRowContext(ctx, "SELECT COUNT(*) FROM information_schema.schemata WHERE BINARY schema_name = "+dialect.QuoteLiteral(name)).Scan(&count)
	if err != nil || count > 0 {
		return false, err
	}
	_, err = l.AdminDB.ExecContext(ctx, "CREATE DATABASE "+dialect.QuoteIdentifier(name)+" CHARACTER SET utf8mb4")
	return true, err
}

// dropUserDatabases drops the databases that AllowDatabase allowed. The schema's sessions must be closed.
func (s *Schema) dropUserDatabases(ctx context.Context, conn *sql.Conn) error {
	if s.userDatabases == nil {
		return nil
	}
	// A table may have a foreign key to another database.
	_, err := conn.ExecContext(ctx, "SET SESSION foreign_key_checks = 0")
	for _, name := range s.userDatabases {
		err = errors.Join(err, forceDropDatabase(ctx, conn, name))
	}
	_, resetErr := conn.ExecContext(ctx, "SET SESSION foreign_key_checks = 1")
	return errors.Join(err, resetErr)
}
