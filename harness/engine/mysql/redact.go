package mysql

import (
	"context"
	"net"
	"regexp"
	"strings"

	"idlab/harness/lab"
)

var (
	// quotedAccountPattern matches an account as the server formats it in a DEFINER, a grant or an access error.
	quotedAccountPattern = regexp.MustCompile("`[^`]*`@`[^`]*`|'[^']*'@'[^']*'|\"[^\"]*\"@\"[^\"]*\"")
	// userOrHostPattern matches the other forms of a user or host name in an error message.
	userOrHostPattern = regexp.MustCompile(`\b(?:[Uu]ser|[Hh]ost) (?:'[^']*'|\S+)`)
	// identityQueryPattern matches a statement that returns accounts or addresses, as opposed to table data.
	identityQueryPattern = regexp.MustCompile(`(?is)` + strings.Join([]string{
		`\b(?:session_|system_)?user\s*\(\s*\)`,
		`\bcurrent_(?:user|role)\b`,
		`@@[\w.]*(?:host|socket|address|file|log_error|basename|_user)`,
		`\bshow\s+(?:full\s+|global\s+|session\s+)?(?:grants|processlist|variables|status|triggers|events|engine|replica|slave)\b`,
		`\bshow\s+(?:create\s+)?(?:view|procedure|function|trigger|event|user)\b`,
		"\\binformation_schema`?\\.`?(?:processlist|views|routines|triggers|events|innodb_trx|\\w+_(?:privileges|roles|attributes|variables))\\b",
		"\\b(?:from|join)\\s+`?(?:mysql|performance_schema|sys)`?\\.",
	}, "|"))
	// diagnosticsQueryPattern matches a statement whose rows are error messages.
	diagnosticsQueryPattern = regexp.MustCompile(`(?i)\bshow\s+(?:warnings|errors)\b`)
)

// redactors remove the identity of an external server from a record. They exclude the password: the server never
// returns it, and redacting a value that happens to equal it would reveal it.
type redactors struct {
	// names redacts the account and all host names; address redacts only the DSN's host:port or socket path.
	names, address lab.Redactor
}

func (e *Endpoint) newRedactors(ctx context.Context) (redactors, error) {
	var user, account, hostname string
	err := e.AdminDB.QueryRowContext(ctx, "SELECT USER(), CURRENT_USER(), @@hostname").Scan(&user, &account, &hostname)
	if err != nil {
		return redactors{}, err
	}
	clientHost := user[strings.LastIndex(user, "@")+1:]
	serverHost, _, _ := net.SplitHostPort(e.adminConfig.Addr) // a socket has none
	return redactors{
		names:   lab.NewRedactor(user, account, hostname, clientHost, serverHost, e.adminConfig.Addr, e.adminConfig.User),
		address: lab.NewRedactor(e.adminConfig.Addr),
	}, nil
}

// RedactText implements lab.Lease. It keeps quoted values, as in "Duplicate entry 'admin'".
func (l *Lease) RedactText(message string) string {
	if !l.isExternal {
		return message
	}
	message = quotedAccountPattern.ReplaceAllLiteralString(message, lab.Redacted)
	return l.redactors.address.RedactText(userOrHostPattern.ReplaceAllStringFunc(message, l.redactors.names.RedactText))
}

// GetCellRedactor implements lab.CellRedactor.
func (l *Lease) GetCellRedactor(statement string) func(string) string {
	switch {
	case !l.isExternal:
		return nil
	case identityQueryPattern.MatchString(statement):
		return func(cell string) string {
			return l.redactors.names.RedactText(quotedAccountPattern.ReplaceAllLiteralString(cell, lab.Redacted))
		}
	case diagnosticsQueryPattern.MatchString(statement):
		return l.RedactText
	}
	return nil
}
