// Package check runs a set of scenario files, and reduces their verdicts to a status for each file and an exit status.
// An error in one file does not affect the others.
package check

import (
	"cmp"
	"errors"
	"maps"
	"path/filepath"
	"slices"

	"idlab/harness/engine"
	"idlab/harness/lab"
	"idlab/harness/planner"
	"idlab/harness/record"
	"idlab/harness/scenario"
)

// Options select the files to check, and how they run.
type Options struct {
	// Paths name files and directories.
	Paths   []string
	Servers *planner.ServerOptions
	// Params apply to each file that declares them.
	Params map[string]string
	// TemplatePath, if set, names the file that every other one must match.
	TemplatePath string
}

// Plan is a list of files, and the jobs of those that can run.
type Plan struct {
	// Jobs are sorted by server, so that consecutive jobs reuse running servers.
	// The caller must give them distinct record paths, with planner.Catalog.AssignOutputNames.
	Jobs []lab.Job
	// Failures are the files that could not be loaded, and the jobs passed to AddFailure.
	Failures []planner.Failure

	files []plannedFile
	// jobErrors is keyed by record path.
	jobErrors map[string]error
}

// plannedFile is a file, and the reason that it has no jobs if err is not nil.
type plannedFile struct {
	path string
	err  error
}

// NewPlan loads the files and creates their jobs. It returns an error only if options are invalid.
func NewPlan(options Options) (*Plan, error) {
	if _, err := options.Servers.SelectServers(); err != nil {
		return nil, err
	}
	var homework *template
	if options.TemplatePath != "" {
		var err error
		if homework, err = loadTemplate(options.TemplatePath, options.Params); err != nil {
			return nil, err
		}
	}
	plan := &Plan{jobErrors: map[string]error{}}
	var experiments planner.Catalog
	for _, file := range listInputs(options.Paths, options.TemplatePath) {
		var experiment *lab.Experiment
		err := file.err
		if err == nil {
			experiment, err = loadExperiment(file.path, homework)
		}
		if err == nil {
			experiments, err = append(experiments, experiment), plan.addJobs(experiment, options)
		} else {
			plan.Failures = append(plan.Failures, planner.Failure{Path: file.path})
		}
		plan.files = append(plan.files, plannedFile{file.path, err})
	}
	// A file that could not be loaded may be the one that declares a parameter.
	if plan.Failures == nil {
		if err := experiments.CheckParamNames(options.Params); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(plan.Jobs, func(a, b lab.Job) int { return cmp.Compare(a.Server.Name, b.Server.Name) })
	return plan, nil
}

// loadExperiment loads the scenario at path. homework may be nil.
func loadExperiment(path string, homework *template) (*lab.Experiment, error) {
	if homework == nil {
		return scenario.Open(path, engine.All)
	}
	// A submission reads the template's data files, so that it cannot replace them.
	submission, err := scenario.ParseFile(path, filepath.Dir(homework.plan.Path), engine.All)
	if err != nil {
		return nil, err
	}
	if err := homework.validateSubmission(submission); err != nil {
		return nil, err
	}
	return scenario.NewUserExperiment(submission)
}

func (p *Plan) addJobs(experiment *lab.Experiment, options Options) error {
	params := maps.Clone(options.Params)
	maps.DeleteFunc(params, func(name, _ string) bool {
		return !slices.ContainsFunc(experiment.Params, func(param lab.Param) bool { return param.Name == name })
	})
	jobs, err := planner.PlanJobs(planner.Catalog{experiment}, options.Servers, planner.JobOptions{Params: params, RequiresServer: true})
	if err == nil {
		p.Jobs = append(p.Jobs, jobs...)
	}
	return err
}

// AddFailure stores the error of a job for BuildReport. It is a lab.Runner.OnFailure.
func (p *Plan) AddFailure(job lab.Job, err error) (isHandled bool) {
	p.jobErrors[job.GetRecordPath()] = err
	p.Failures = append(p.Failures, planner.NewJobFailure(job, err))
	return true
}

var errNotRun = errors.New("the run ended before this file was checked")

// BuildReport returns the results of the plan's files, given the records of its jobs.
// It applies redact to the error of each job.
func (p *Plan) BuildReport(records record.Set, redact func(error) error) *Report {
	recordsByPath := map[string]*record.Record{}
	for _, r := range records {
		recordsByPath[r.GetPath()] = r
	}
	runsByFile := map[string][]Run{}
	for _, job := range p.Jobs {
		definition, _ := job.Experiment.AsScenario()
		run := Run{Server: job.Server.Name}
		if r := recordsByPath[job.GetRecordPath()]; r != nil {
			run = newRun(definition.UserPath, r)
		} else {
			run.Error = redact(cmp.Or(p.jobErrors[job.GetRecordPath()], errNotRun)).Error()
		}
		runsByFile[definition.UserPath] = append(runsByFile[definition.UserPath], run)
	}
	var files []File
	for _, file := range p.files {
		files = append(files, newFile(file.path, runsByFile[file.path], file.err))
	}
	return newReport(files)
}
