package datastore

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"cloud.google.com/go/datastore"
	"github.com/cenkalti/backoff/v7"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

const (
	callTimeout = time.Minute
	// Quotas are per minute, so defaultRetryTimeout is longer than that.
	defaultRetryTimeout = 3 * time.Minute
	initialRetryTimeout = 2 * time.Second
	// minInternalAttempts is maxAttempts in the retry policy of Google's Go client, which applies however slow a call is.
	minInternalAttempts = 5
)

// Auditor examines one database.
type Auditor struct {
	client       *datastore.Client
	options      Options
	hasResponded atomic.Bool
}

// NewAuditor returns an Auditor. It sends no request.
func NewAuditor(client *datastore.Client, options Options) *Auditor {
	options.RetryTimeout = cmp.Or(options.RetryTimeout, defaultRetryTimeout)
	if options.OnProgress == nil {
		options.OnProgress = func(uint64) {}
	}
	if options.OnRetry == nil {
		options.OnRetry = func(error) {}
	}
	return &Auditor{client: client, options: options}
}

// CallWithRetry runs an idempotent call, and retries transient errors with exponential backoff.
func (a *Auditor) CallWithRetry(ctx context.Context, operation string, call func(context.Context) error) error {
	policy := backoff.NewExponentialBackOff()
	policy.InitialInterval, policy.MaxInterval = 100*time.Millisecond, 15*time.Second
	start, attemptCount := time.Now(), 0
	attempt := func() (struct{}, error) {
		attemptCtx, cancel := context.WithTimeout(ctx, callTimeout)
		defer cancel()
		attemptCount++
		err := call(attemptCtx)
		if err == nil {
			a.hasResponded.Store(true)
			return struct{}{}, nil
		}
		if !a.isRetryable(status.Code(err), attemptCount, time.Since(start)) {
			return struct{}{}, backoff.Permanent(err)
		}
		return struct{}{}, err
	}
	notifyRetry := func(err error, _ time.Duration) { a.options.OnRetry(callError{operation, err}) }
	_, err := backoff.Retry(ctx, attempt,
		backoff.WithBackOff(policy), backoff.WithMaxElapsedTime(a.options.RetryTimeout), backoff.WithNotify(notifyRetry))
	if err == nil || ctx.Err() != nil {
		return ctx.Err()
	}
	return callError{operation, backoff.LastError(err)}
}

// isRetryable reports whether a call that has failed with code after attemptCount attempts and elapsed time may
// still succeed.
func (a *Auditor) isRetryable(code codes.Code, attemptCount int, elapsed time.Duration) bool {
	switch code {
	case codes.ResourceExhausted, codes.Aborted:
		return true
	case codes.Unavailable, codes.DeadlineExceeded:
		// A server that has never responded is more likely misnamed than busy.
		return a.hasResponded.Load() || elapsed < initialRetryTimeout
	case codes.Internal:
		// An exhausted allocator also returns this code, so it is not retried for the whole RetryTimeout.
		return attemptCount < minInternalAttempts || elapsed < initialRetryTimeout
	default:
		return false
	}
}

// callError is a call's error without gRPC's prefix.
type callError struct {
	operation string
	err       error
}

func (e callError) Unwrap() error { return e.err }

func (e callError) Error() string {
	response, fromServer := status.FromError(e.err)
	if !fromServer {
		return fmt.Sprintf("%s: %v", e.operation, e.err)
	}
	return fmt.Sprintf("%s: %s: %s", e.operation, response.Code(), cmp.Or(response.Message(), "the server sent no message"))
}
