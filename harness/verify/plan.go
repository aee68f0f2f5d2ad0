package verify

import (
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"

	"idlab/harness/engine"
	"idlab/harness/lab"
	"idlab/harness/planner"
	"idlab/harness/record"
	"idlab/harness/record/store"
)

// Options select the stored records to verify.
type Options struct {
	// Directory is the results directory. If it is empty, the default for the experiments is used.
	Directory string
	Servers   *planner.ServerOptions
	// Tag selects the records of runs with that --tag.
	Tag string
	// RepeatsTimings also runs the steps that only measure time.
	RepeatsTimings bool
	// IsExplicit is set if the user named the experiments. Each must then have a record.
	IsExplicit bool
}

// Plan is a list of stored records, and the jobs that repeat them.
type Plan struct {
	Directory string
	// StoredCount is the number of readable records in Directory, selected or not.
	StoredCount int
	// ReadErr reports the selected experiments' unreadable records, which do not prevent comparing the others.
	ReadErr error
	Jobs    []lab.Job
	// storedRecords has the record that each of Jobs repeats.
	storedRecords record.Set
}

// NewPlan reads the stored records of experiments, and creates a job with the same server and parameters for each.
func NewPlan(experiments planner.Catalog, options Options) (*Plan, error) {
	plan := &Plan{Directory: options.Directory}
	switch {
	case plan.Directory != "":
	case slices.ContainsFunc(experiments, (*lab.Experiment).IsUserScenario):
		plan.Directory = planner.LocalResultsDirectory
	default:
		plan.Directory = planner.ResultsDirectory
	}
	stored, unreadable, err := store.ReadDirectory(plan.Directory)
	if err != nil {
		return nil, err
	}
	plan.StoredCount = len(stored)
	for _, file := range unreadable {
		if !options.IsExplicit || slices.Contains(experiments.ListNames(), path.Dir(file.Path)) {
			plan.ReadErr = errors.Join(plan.ReadErr, fmt.Errorf("%s: %w", filepath.Join(plan.Directory, file.Path), file.Err))
		}
	}
	if err := plan.addJobs(experiments, stored, options); err != nil {
		return nil, errors.Join(plan.ReadErr, fmt.Errorf("%s: %w", plan.Directory, err))
	}
	return plan, nil
}

func (p *Plan) addJobs(experiments planner.Catalog, stored record.Set, options Options) error {
	for _, experiment := range experiments {
		records, err := p.selectRecords(experiment, stored, options)
		if err != nil {
			return err
		}
		if len(records) == 0 && options.IsExplicit {
			return fmt.Errorf("nothing to compare: no record of %s on the chosen servers", experiment.Name)
		}
		for _, r := range records {
			job, err := newRepeatJob(experiment, r)
			if err != nil {
				return fmt.Errorf("%s is incompatible with this idlab: %w", r.GetPath(), err)
			}
			job.SkipTimings = !options.RepeatsTimings
			p.Jobs, p.storedRecords = append(p.Jobs, job), append(p.storedRecords, r)
		}
	}
	if p.Jobs == nil {
		return errors.New("nothing to compare: no record of a built-in experiment on the chosen servers " +
			"(use --against DIR, and name a scenario's FILE.md)")
	}
	return nil
}

// selectRecords returns the experiment's records on the selected servers. If the user named no server
// and no record is of a default one, it returns those on any managed server.
func (p *Plan) selectRecords(experiment *lab.Experiment, stored record.Set, options Options) (record.Set, error) {
	selectedServers, err := options.Servers.SelectServersFor(experiment)
	if err != nil {
		return nil, err
	}
	candidates, err := planner.FindRecords(experiment, p.Directory, stored)
	if err != nil {
		return nil, err
	}
	filterByServer := func(servers []lab.Server) record.Set {
		return candidates.Filter(func(r *record.Record) bool {
			return r.Tag == options.Tag && slices.ContainsFunc(servers, func(server lab.Server) bool { return server.Name == r.Server.Name })
		})
	}
	supportedServers, _ := options.Servers.FilterServers(experiment, selectedServers) // with none, no record is selected
	records := filterByServer(supportedServers)
	if len(records) == 0 && !options.Servers.IsExplicit() {
		records = filterByServer(engine.ListManagedServers())
	}
	return records, nil
}

func newRepeatJob(experiment *lab.Experiment, stored *record.Record) (lab.Job, error) {
	server := lab.NoServer
	if !experiment.Requirements.NoServer {
		server, _ = engine.FindServer(stored.Server.Name) // selectRecords returns only known servers
		if !experiment.CanRunOn(server) {
			return lab.Job{}, fmt.Errorf("%s does not run on %s", experiment.Name, server.Name)
		}
	}
	// If a user scenario no longer has a parameter, Compare reports that the file was edited.
	if err := (planner.Catalog{experiment}).CheckParamNames(stored.Params); err != nil && !experiment.IsUserScenario() {
		return lab.Job{}, err
	}
	job, err := experiment.NewJob(server, stored.Params)
	job.Output.Name, job.Label = stored.Experiment, stored.Label
	return job, err
}

// Result is the comparison of one stored record.
type Result struct {
	Stored      *record.Record
	Differences []Difference
}

// CompareRecords compares each stored record with its counterpart in current, the records of the plan's jobs.
// A job that failed has no result. After an error, it returns the results so far.
func (p *Plan) CompareRecords(current record.Set) (results []Result, err error) {
	for i, stored := range p.storedRecords {
		index := slices.IndexFunc(current, func(r *record.Record) bool { return r.GetPath() == stored.GetPath() })
		if index < 0 {
			continue
		}
		differences, err := Compare(stored, current[index], p.Jobs[i])
		if err != nil {
			return results, err
		}
		results = append(results, Result{stored, differences})
	}
	return results, nil
}
