package planner

import (
	"errors"
	"fmt"
	"regexp"
	"slices"

	"idlab/harness/lab"
)

// The default results directories.
const (
	ResultsDirectory = "results"
	// LocalResultsDirectory receives the runs that differ from the defaults, so that they never overwrite committed records.
	LocalResultsDirectory = "results/local"
)

// JobOptions are the options of a run that apply to every job.
type JobOptions struct {
	Params map[string]string
	Tag    string
	// RequiresServer makes it an error if no selected server can run one of the experiments.
	RequiresServer bool
}

var tagPattern = regexp.MustCompile(`^[\w-]*$`)

// PlanJobs returns a job for each experiment on each selected server that can run it, and validates the parameters.
func PlanJobs(experiments Catalog, serverOptions *ServerOptions, options JobOptions) (jobs []lab.Job, err error) {
	if !tagPattern.MatchString(options.Tag) {
		return nil, fmt.Errorf("--tag may contain only letters, digits, _ and -, got %q", options.Tag)
	}
	var runnable Catalog
	for _, experiment := range experiments {
		selected, err := serverOptions.SelectServersFor(experiment)
		if err != nil {
			return nil, err
		}
		servers, err := serverOptions.FilterServers(experiment, selected)
		if err != nil && options.RequiresServer {
			return nil, err
		}
		for _, server := range servers {
			job, err := experiment.NewJob(server, options.Params)
			if err != nil {
				return nil, err
			}
			jobs, runnable = append(jobs, job.WithTag(options.Tag)), append(runnable, experiment)
		}
	}
	if jobs == nil {
		return nil, errors.New("no experiment runs on the chosen servers")
	}
	return jobs, runnable.CheckParamNames(options.Params)
}

// SelectResultsDirectory returns the default directory for the records of jobs.
func SelectResultsDirectory(jobs []lab.Job, serverOptions *ServerOptions) string {
	isLocal := func(job lab.Job) bool {
		return !job.HasDefaultParams() || job.Experiment.IsUserScenario() || job.Server.IsExternal
	}
	if len(serverOptions.Images) > 0 || slices.ContainsFunc(jobs, isLocal) {
		return LocalResultsDirectory
	}
	return ResultsDirectory
}
