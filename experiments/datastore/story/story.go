// Package story cites the source of the Datastore claims, and embeds the article that summarizes the results.
package story

import (
	"embed"

	"idlab/harness/lab"
)

// Article credits the source of the claims.
const Article = "hogedigo, 「GAEのDatastore(Cloud Datastore)の自動採番はプロジェクト移行したら初期化される？」, " +
	"Qiita, 2016-11-02, https://qiita.com/hogedigo/items/e40a7280ff9f689c0755"

//go:embed story.*.md
var pages embed.FS

// Story is the article that covers all the Datastore experiments.
var Story = &lab.Story{Name: "datastore", Source: Article, Pages: pages}
