// Package story cites the source of the MySQL claims, and embeds the article that summarizes the results.
package story

import (
	"embed"

	"idlab/harness/lab"
)

// Article credits the source of the claims.
const Article = "「俺的embulkでMySQLにデータを入れるときの注意点」, 今川館 (blog)"

//go:embed story.*.md
var pages embed.FS

// Story is the article that covers all the MySQL experiments.
var Story = &lab.Story{Name: "mysql", Source: Article, Pages: pages}
