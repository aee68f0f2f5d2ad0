package mysql

import (
	"context"
	"fmt"
	"regexp"
	"strings"
)

// checkPrivilegeScope returns an error if the account has privileges outside idlab's schemas. It uses SHOW GRANTS,
// because no static analysis of a scenario's SQL could be complete.
func (e *Endpoint) checkPrivilegeScope(ctx context.Context) error {
	conn, err := e.AdminDB.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	// A scenario could activate any role of the account. If SET ROLE ALL succeeds, SHOW GRANTS includes the roles'
	// privileges.
	_, rolesErr := conn.ExecContext(ctx, "SET ROLE ALL")
	grants, err := queryColumn(ctx, conn, "SHOW GRANTS")
	if err != nil {
		return fmt.Errorf("read the account's privileges: %w", err)
	}
	for _, grant := range grants {
		if excess := describeExcessPrivilege(grant, rolesErr == nil); excess != "" {
			return fmt.Errorf(excessPrivilegeMessage, excess)
		}
	}
	return nil
}

const excessPrivilegeMessage = `cannot run a scenario file with this account, which has privileges outside idlab's schemas (it has %s).
Create an account without them, and use that:

  CREATE USER 'idlab'@'%%' IDENTIFIED BY 'a password of your choice';
  GRANT ALL ON ` + "`idlab\\_%%`" + `.* TO 'idlab'@'%%';
  GRANT PROCESS ON *.* TO 'idlab'@'%%';

Or, if you have read the file and trust it, pass --trust`

var (
	privilegeGrantPattern = regexp.MustCompile("^GRANT ([^`'\"]+?|.*?\\)) ON (.+?) TO ")
	roleGrantPattern      = regexp.MustCompile("^GRANT [`'\"]")
	// The underscore must be escaped, or it is a wildcard. Some servers double the backslash.
	idlabSchemasPattern = regexp.MustCompile("^[`\"]idlab\\\\{1,2}_%[`\"]\\.\\*$")
)

// describeExcessPrivilege describes what one line of SHOW GRANTS allows beyond idlab's schemas and PROCESS, or returns
// "". It never quotes the line, which contains the account name and can contain the password hash.
func describeExcessPrivilege(grant string, areRolesExpanded bool) string {
	parts := privilegeGrantPattern.FindStringSubmatch(grant)
	switch {
	case strings.HasPrefix(grant, "REVOKE "), strings.HasPrefix(grant, "SET DEFAULT ROLE "):
		return ""
	case strings.Contains(grant, " WITH GRANT OPTION"), strings.Contains(grant, " WITH ADMIN OPTION"):
		return "the right to grant privileges"
	case roleGrantPattern.MatchString(grant) && areRolesExpanded:
		return ""
	case roleGrantPattern.MatchString(grant):
		return "a role"
	case parts == nil:
		return "an unrecognized privilege"
	}
	privileges, target := parts[1], parts[2]
	switch {
	case idlabSchemasPattern.MatchString(target), privileges == "USAGE":
		return ""
	case target == "*.*" && privileges == "PROCESS":
		return ""
	case target == "*.*":
		return fmt.Sprintf("%.60s on every schema", privileges)
	}
	return "privileges on another schema or account"
}
