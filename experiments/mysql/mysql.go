// Package mysql lists the experiments on AUTO_INCREMENT exhaustion and on the cost of Embulk loads.
package mysql

import (
	"embed"

	"idlab/experiments/mysql/check"
	"idlab/experiments/mysql/embulkcheck"
	"idlab/experiments/mysql/exhaustion"
	"idlab/experiments/mysql/idburn"
	"idlab/experiments/mysql/largeids"
	"idlab/experiments/mysql/loadmodes"
	"idlab/experiments/mysql/primarykey"
	"idlab/experiments/mysql/remedies"
	"idlab/experiments/mysql/story"
	"idlab/experiments/mysql/uniqueindex"
	"idlab/harness/lab"
)

// All lists the experiments that are written in Go, in reading order.
var All = []*lab.Experiment{
	exhaustion.Experiment,
	loadmodes.Experiment,
	idburn.Experiment,
	remedies.Experiment,
	largeids.Experiment,
	embulkcheck.Experiment,
	uniqueindex.Experiment,
	check.Experiment,
	primarykey.Experiment,
}

// ScenarioFiles has the built-in scenarios: every .md file in this directory.
//
//go:embed *.md
var ScenarioFiles embed.FS

// Story is the article that covers this group.
var Story = story.Story
