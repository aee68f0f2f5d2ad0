// Package datastore lists the experiments on Cloud Datastore's automatic IDs after a data migration.
package datastore

import (
	"embed"

	"idlab/experiments/datastore/policies"

	"idlab/experiments/datastore/explicitid"
	"idlab/experiments/datastore/exportimport"
	"idlab/experiments/datastore/ids"
	"idlab/experiments/datastore/migration"
	"idlab/experiments/datastore/publicids"
	"idlab/experiments/datastore/remedies"
	"idlab/experiments/datastore/retry"
	"idlab/experiments/datastore/story"
	"idlab/harness/lab"
)

// All lists the experiments that are written in Go, in reading order.
var All = []*lab.Experiment{
	migration.Experiment,
	policies.Experiment,
	ids.Experiment,
	publicids.Experiment,
	explicitid.Experiment,
	exportimport.Experiment,
	retry.Experiment,
	remedies.Experiment,
}

// ScenarioFiles has the built-in scenarios: every .md file in this directory.
//
//go:embed *.md
var ScenarioFiles embed.FS

// Story is the article that covers this group.
var Story = story.Story
