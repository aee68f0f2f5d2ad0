package document

import (
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"idlab/harness/i18n"
	"idlab/harness/labtest/assert"
	"idlab/harness/record"
	"idlab/harness/report/chart"
)

func TestRebaseLinksChangesOnlyRelativeLinksOutsideCode(t *testing.T) {
	// ^ marks the positions at which the base directory is expected.
	for _, markedBody := range []string{
		`![a](^a.png "title") [b](<^b c.md>) [![c](^c.svg)](^../d.md#top)`,
		"[name]: ^e.md\n\n[^note]: not a link",
		`<img width=3 src="^f.png"> <a href='^g.md'>g</a>`,
		"[h](https://example.com) [i](/root.png) [j](#here) [k](mailto:a@b) [l]({{< ref \"l\" >}}) ![generated](chart-1.svg)",
		"`[m](n)`\n\n```sql\nSELECT '[o](p)'\n```\n\n    [q](r)",
	} {
		body := strings.NewReplacer("[^", "[^", "^", "").Replace(markedBody)
		expected := strings.NewReplacer("[^", "[^", "^", "../my%20%28notes%29/").Replace(markedBody)
		if actual := RebaseLinks(body, "../my (notes)", []string{"chart-1.svg"}); actual != expected {
			t.Errorf("expected\n%s\ngot\n%s", expected, actual)
		}
	}
}

func TestEquivalentRepliesShareOneBlockInsideBlockQuote(t *testing.T) {
	newRecord := func(name, outcome, cell string) *record.Record {
		reply := record.Reply{Tables: [][][]string{{{"名前"}, {cell}}}, RowCount: 21}
		return &record.Record{
			Label: name, Server: record.Server{Name: name},
			Results: []record.SlotResult{{Slot: 1, Outcome: outcome, Replies: []record.Reply{reply}}},
		}
	}
	renderer := Renderer{
		Language: i18n.English,
		Records:  record.Set{newRecord("a", "int", "```"), newRecord("b", "int(11)", "other text"), {Label: "no reply"}},
	}
	actual := renderer.RenderSegments([]record.Segment{{Text: "> Result:\n"}, {Slot: 1, FirstLinePrefix: "> ", Indent: "> "}})
	expected := "> Result:\n> ````text\n> a and b:\n> +------+\n> | 名前 |\n> +------+\n> | ```  |\n> +------+\n> (the first 1 of 21 rows)\n> ````"
	if diff := cmp.Diff(expected, actual); diff != "" {
		t.Errorf("(-expected +got):\n%s", diff)
	}
}

func TestBuildChartSkipsValuesThatCannotBePlotted(t *testing.T) {
	tagPattern := regexp.MustCompile(`<[^>]*>`)
	for rows, expectedLabel := range map[string]string{
		"n,id;1,5629499534213121;2,NULL": "id: 5,629,499,534,213,121",
		"id;7;8":                         "id: 8",
		"mode,a,b;old,-1,2":              "old: b",
		"n,id;1,NULL":                    "",
		"n,id;1,1e308":                   "",
		"n,id;1":                         "",
	} {
		var table [][]string
		for row := range strings.SplitSeq(rows, ";") {
			table = append(table, strings.Split(row, ","))
		}
		actual := buildChart(record.ChartLabels{}, "", record.Reply{Tables: [][][]string{table}})
		if (actual == nil) != (expectedLabel == "") {
			t.Fatalf("rows %s: expected the label %q, got the chart %v", rows, expectedLabel, actual)
		}
		if actual != nil {
			svg, err := chart.EncodeSVG(actual)
			assert.NoError(t, err)
			assert.Contains(t, strings.Join(strings.Fields(tagPattern.ReplaceAllString(string(svg), " ")), " "), expectedLabel)
		}
	}
}
