package dialect_test

import (
	"testing"

	"idlab/harness/sqlclient/mysql/dialect"
)

func TestParseDistinguishesProductsAndVersions(t *testing.T) {
	for version, expected := range map[string]bool{
		"/opt/9.1.0/mariadb/mysqld  Ver 8.4.2 for Linux on x86_64 (conda-forge)": true,
		"8.4.10 MySQL Community Server - GPL":                                    true,
		"mysqld  Ver 8.4.3-3 for Linux (Percona Server)":                         false,
		"mysqld  Ver 10.11.19-MariaDB-0+deb12u1":                                 false,
		"8.40.1":                                                                 false,
		"8.0.33":                                                                 false,
	} {
		if d, _, err := dialect.Parse(version); err != nil || d.MatchesServerName("mysql-8.4") != expected {
			t.Errorf("%q: expected a match: %t, got %v with error %v", version, expected, d, err)
		}
	}
}

func TestParseNextIDIgnoresNamesAndComments(t *testing.T) {
	const misleadingDefinition = "CREATE TABLE `AUTO_INCREMENT=7` (`id` int AUTO_INCREMENT COMMENT 'it''s \\' AUTO_INCREMENT=8') ENGINE=InnoDB"
	for definition, expected := range map[string]uint64{misleadingDefinition: 1, misleadingDefinition + " AUTO_INCREMENT=18446744073709551615": 1<<64 - 1} {
		if actual := dialect.ParseNextID(definition); actual != expected {
			t.Errorf("%s: expected %d, got %d", definition, expected, actual)
		}
	}
}
