package mysql

import (
	"errors"
	"strconv"

	"github.com/go-sql-driver/mysql"

	"idlab/harness/dbresult"
)

// errorClass is a bit set of the causes that a server error can have, other than the behaviour under test.
type errorClass uint8

const (
	// classPrivilege is a missing privilege or a disabled feature.
	classPrivilege errorClass = 1 << iota
	// classPolicy is a server setting that forbids the statement.
	classPolicy
	// classConfinement is an access outside the scenario's schema, which idlab's accounts are denied on every server.
	classConfinement
)

var errorClasses = map[string]errorClass{
	"1044": classPrivilege | classConfinement, // access denied to a database
	"1045": classPrivilege | classConfinement, // access denied for a user
	"1142": classPrivilege | classConfinement, // access denied to a table
	"1143": classPrivilege | classConfinement, // access denied to a column
	"1227": classPrivilege | classConfinement, // a global privilege is required
	"1370": classPrivilege | classConfinement, // access denied to a routine
	"1419": classPrivilege | classConfinement, // a routine or trigger requires SUPER when binary logging is on
	"1148": classPrivilege,                    // LOAD DATA LOCAL is disabled (MySQL 5.7)
	"3948": classPrivilege,                    // LOAD DATA LOCAL is disabled (MySQL 8)
	"4166": classPrivilege,                    // LOAD DATA LOCAL is disabled (MariaDB)
	"1095": classConfinement,                  // KILL of another account's thread
	"1410": classConfinement,                  // GRANT may not create a user
	"1290": classPolicy | classConfinement,    // read_only or secure_file_priv
	"1173": classPolicy,                       // a primary key is required (MariaDB)
	"3750": classPolicy,                       // a primary key is required (MySQL)
	"3161": classPolicy,                       // the storage engine is disabled
	"1665": classPolicy,                       // the binary log format forbids the statement
	"1786": classPolicy,                       // GTID consistency forbids the statement
	"3098": classPolicy,                       // group replication forbids the table
}

// hasErrorClass reports whether err wraps a server error of that class.
func hasErrorClass(err error, class errorClass) bool {
	if driverError, ok := errors.AsType[*mysql.MySQLError](err); ok {
		return errorClasses[strconv.Itoa(int(driverError.Number))]&class != 0
	}
	serverError, ok := errors.AsType[*dbresult.ServerError](err)
	return ok && errorClasses[serverError.Code]&class != 0
}

// IsConfinementError reports whether err is the server error for an access outside the scenario's schema.
func IsConfinementError(err error) bool { return hasErrorClass(err, classConfinement) }

// GetSkipReason implements lab.Lease.
func (l *Lease) GetSkipReason(err error) string {
	switch {
	case l.isExternal && hasErrorClass(err, classPrivilege):
		return "the account lacks a privilege: " + err.Error()
	case l.isExternal && hasErrorClass(err, classPolicy):
		return "a setting of the server forbids a statement: " + err.Error()
	}
	return ""
}
