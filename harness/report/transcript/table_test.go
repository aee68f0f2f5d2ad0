package transcript

import (
	"strings"
	"testing"
)

func TestFormatTableStyles(t *testing.T) {
	table := [][]string{{"id", "名前"}, {"7", "a"}, {"NULL", "1"}}
	for style, expected := range map[tableStyle]string{
		compactStyle: "| id   | 名前 |\n|------|------|\n| 7    | a    |\n| NULL | 1    |",
		clientStyle:  "+------+------+\n| id   | 名前 |\n+------+------+\n|    7 | a    |\n| NULL | 1    |\n+------+------+",
	} {
		if actual := strings.Join(formatTable(table, style), "\n"); actual != expected {
			t.Errorf("expected\n%s\ngot\n%s", expected, actual)
		}
	}
}
