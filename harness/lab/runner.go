package lab

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"idlab/harness/record"
)

// ProgressListener receives the events of a run. It must be safe for concurrent use.
type ProgressListener interface {
	OnStart(Job)
	OnProgress(job Job, message string)
	OnFinish(Job, error)
}

// Runner runs jobs. Untimed jobs run concurrently. Timed jobs follow, one at a time, with every other server stopped.
type Runner struct {
	Pools    Pools
	Listener ProgressListener
	// OnRecord, if set, is called with each record as its job ends, so that a later failure cannot lose it.
	// Calls are serialized.
	OnRecord func(*record.Record) error
	// OnFailure, if set, is called with the error of each job that fails before the context is cancelled.
	// Run omits the error from its result if isHandled is true. Calls are serialized.
	OnFailure func(Job, error) (isHandled bool)

	mu       sync.Mutex
	records  record.Set
	failures []error
}

// Run runs the jobs, and returns the records of those that succeeded with the errors of the others.
func (r *Runner) Run(ctx context.Context, jobs []Job) (record.Set, error) {
	var group errgroup.Group
	// One more than the number of cores, because a job spends part of its time waiting for I/O.
	group.SetLimit(min(runtime.NumCPU()+1, 6))
	for _, isSlow := range []bool{true, false} {
		for _, job := range jobs {
			if !job.isTimed() && job.Experiment.Requirements.IsSlow == isSlow {
				group.Go(func() error {
					r.runJob(ctx, job)
					return nil
				})
			}
		}
	}
	untimedErr := errors.Join(group.Wait(), r.Pools.StopServers())
	for _, job := range jobs {
		if job.isTimed() {
			r.runJob(ctx, job)
		}
	}
	return r.records.SortByServer(), errors.Join(errors.Join(r.failures...), untimedErr, r.Pools.StopServers(), context.Cause(ctx))
}

func (r *Runner) runJob(ctx context.Context, job Job) {
	if ctx.Err() != nil {
		return
	}
	r.Listener.OnStart(job)
	result, err := job.Run(ctx, r.Pools[job.Server.Name], func(message string) { r.Listener.OnProgress(job, message) })
	r.mu.Lock()
	defer r.mu.Unlock()
	if err == nil && r.OnRecord != nil {
		err = r.OnRecord(result)
	}
	r.Listener.OnFinish(job, err)
	if err == nil {
		r.records = append(r.records, result)
	} else if r.OnFailure == nil || ctx.Err() != nil || !r.OnFailure(job, err) {
		r.addFailure(ctx, job, err)
	}
}

// addFailure stores err unless it is a duplicate, or the cancellation of ctx, which Run reports once.
func (r *Runner) addFailure(ctx context.Context, job Job, err error) {
	_, isUnavailable := errors.AsType[ServerUnavailableError](err)
	isInterrupted := ctx.Err() != nil && (isUnavailable || err.Error() == context.Cause(ctx).Error())
	isDuplicate := slices.ContainsFunc(r.failures, func(previous error) bool { return previous.Error() == err.Error() })
	switch {
	case isInterrupted, isDuplicate:
	case isUnavailable:
		r.failures = append(r.failures, err)
	default:
		r.failures = append(r.failures, fmt.Errorf("%s: %w", job, err))
	}
}
