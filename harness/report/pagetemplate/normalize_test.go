package pagetemplate_test

import (
	"testing"

	"idlab/harness/i18n"
	"idlab/harness/report/pagetemplate"
)

func TestNormalizeMarkdownJoinsProseButNotNestedCodeBlocks(t *testing.T) {
	const code = "````markdown\n```sql\nSELECT 1;\nSELECT 2;\n```\n\n\none\ntwo\n````\n"
	if expected, actual := code+"three four", pagetemplate.NormalizeMarkdown(code+"three\nfour", i18n.English); actual != expected {
		t.Errorf("expected %q, got %q", expected, actual)
	}
}
