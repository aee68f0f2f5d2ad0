package bench

import (
	"slices"
	"testing"

	"idlab/experiments"
	"idlab/harness/engine"
	"idlab/harness/lab"
	"idlab/harness/labtest/assert"
)

// listDefaultJobs returns the jobs of a plain `idlab run`, for the experiments that isIncluded accepts.
func listDefaultJobs(b *testing.B, isIncluded func(*lab.Experiment) bool) (jobs []lab.Job, names []string) {
	allExperiments, err := experiments.ListAll()
	assert.NoError(b, err)
	for _, experiment := range allExperiments {
		if experiment.IsOptIn || !isIncluded(experiment) {
			continue
		}
		names = append(names, experiment.Name)
		servers := slices.DeleteFunc(engine.ListManagedServers(), func(s lab.Server) bool { return !s.IsDefault || !slices.Contains(experiment.Engines, s.Engine) })
		if experiment.Requirements.NoServer {
			servers = []lab.Server{lab.NoServer}
		}
		for _, server := range servers {
			job, err := experiment.NewJob(server, nil)
			assert.NoError(b, err)
			jobs = append(jobs, job)
		}
	}
	return jobs, names
}

func newRunVariant(b *testing.B, name string, experiments []string) variant {
	command := append([]string{idlabPath, "run", "--backend", "process", "--out", b.TempDir()}, experiments...)
	return variant{name, func(measure func(func())) { measure(func() { runCommand(b, command...) }) }}
}

// BenchmarkRun compares `idlab run` with running the same experiments sequentially, each on a new server with no cache.
func BenchmarkRun(b *testing.B) {
	jobs, names := listDefaultJobs(b, func(*lab.Experiment) bool { return true })
	runSequentially := func() {
		for _, job := range jobs {
			pool := engine.NewPools(lab.PoolConfig{Backend: uncachedBackend{newCachedBackend()}})[job.Server.Name]
			_, err := job.Run(b.Context(), pool, func(string) {})
			assert.NoError(b, err)
			assert.NoError(b, pool.StopServers())
		}
	}
	compareVariants(b, 1, newRunVariant(b, "idlab", names), variant{"one-by-one", func(measure func(func())) { measure(runSequentially) }})
}

// BenchmarkVerify compares `idlab verify` of everything with running only the untimed experiments.
func BenchmarkVerify(b *testing.B) {
	_, untimed := listDefaultJobs(b, func(experiment *lab.Experiment) bool { return !experiment.Requirements.Timed })
	verify := func() {
		assert.Contains(b, runCommand(b, idlabPath, "verify", "--backend", "process", "--against", "../results"), "no drift")
	}
	compareVariants(b, 1, newRunVariant(b, "untimed", untimed), variant{"verify", func(measure func(func())) { measure(verify) }})
}
