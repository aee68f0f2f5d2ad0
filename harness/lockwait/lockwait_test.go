package lockwait

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestWaitReturnsOnlyAfterAContinuousLockWait(t *testing.T) {
	states := map[byte]State{'r': StateRunning, 'b': StateBlocked, 'n': StateBlocked, 's': StateStale, 'd': StateDenied}
	// Each letter is the result of one poll; n is a lock wait of a new call. The calls finish after the last poll.
	for _, test := range []struct {
		polls                   string
		expectsBlocked          bool
		expectedNotBlockedCount int
	}{
		{"", false, 0},
		{"rrrrrr", false, 6},
		{"bbb", false, 0},
		{"bbbb", true, 0},
		{"srbssb", true, 2},
		{"bssss", false, 0},
		{"bbrbb", false, 1},
		{"bbdbb", false, 1},
		{"bbnbnb", false, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			var pollCount, notBlockedCount int
			var startedCallCount int64
			isBlocked, err := Waiter{
				IsDone: func() bool { return pollCount == len(test.polls) },
				Poll: func() Status {
					letter := test.polls[pollCount]
					pollCount++
					if letter == 'n' {
						startedCallCount++
					}
					return Status{states[letter], startedCallCount, MinBlockedTime}
				},
				OnNotBlocked: func(State) { notBlockedCount++ },
			}.Wait(t.Context())
			if err != nil || isBlocked != test.expectsBlocked || notBlockedCount != test.expectedNotBlockedCount {
				t.Errorf("%q: expected %t with %d calls of OnNotBlocked, got %t with %d, error %v",
					test.polls, test.expectsBlocked, test.expectedNotBlockedCount, isBlocked, notBlockedCount, err)
			}
		})
	}
}

func TestWaitReturnsWithoutPollingWhenTheCallFinishes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		callFinished := make(chan struct{}, 1)
		callFinished <- struct{}{}
		startTime := time.Now()
		isBlocked, err := Waiter{CallFinished: callFinished, IsDone: func() bool { return len(callFinished) == 0 }}.Wait(t.Context())
		if isBlocked || err != nil || time.Since(startTime) > 0 {
			t.Errorf("expected an immediate return, got %t, %v after %v", isBlocked, err, time.Since(startTime))
		}
	})
}

func TestWaitReturnsTheContextError(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		_, err := Waiter{IsDone: func() bool { return false }, Poll: func() Status { return Status{} }}.Wait(ctx)
		if !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("expected %v, got %v", context.DeadlineExceeded, err)
		}
	})
}
