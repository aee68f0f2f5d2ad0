package tests

import (
	"context"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	pb "cloud.google.com/go/datastore/apiv1/datastorepb"
	"google.golang.org/grpc/codes"
	grpcstatus "google.golang.org/grpc/status"

	"idlab/harness/idspace"
	"idlab/harness/labtest/assert"
	datastoreaudit "idlab/harness/tools/audit/datastore"
	"idlab/harness/tools/reserve"
)

const reserveDefault = "reserve --namespace (default)"

// forwardInBatches responds to a query as production does, with a few hundred keys, and a cursor for the rest.
func forwardInBatches(c interceptedCall) (any, error) {
	message, err := c.forward()
	if response, ok := message.(*pb.RunQueryResponse); ok && len(response.GetBatch().GetEntityResults()) > 300 {
		batch := response.Batch
		batch.EntityResults = batch.EntityResults[:300]
		batch.EndCursor, batch.MoreResults = batch.EntityResults[299].Cursor, pb.QueryResultBatch_NOT_FINISHED
	}
	return message, err
}

// The emulator would hide a lost key behind any higher counter, so the gateway records each key that it forwards.
func TestEveryKeyIsReservedDespiteFaults(t *testing.T) {
	t.Parallel()
	const entityCount = 1100
	directDatastore := newExternalDatastore(t, "firestore-scattered")
	directDatastore.copyEntities(newScatteredKeys("", "Order", 1, entityCount)...)
	for name, injectFault := range map[string]faultInjector{
		"a dropped connection": func(_ context.Context, c interceptedCall) (any, error) {
			if c.number == 2 || (c.number == 1 && c.method == "Lookup") {
				c.closeConnections()
				return nil, context.Canceled
			}
			return forwardInBatches(c)
		},
		"a quota": func(_ context.Context, c interceptedCall) (any, error) {
			if c.number <= 2 {
				return nil, grpcstatus.Error(codes.ResourceExhausted, "Quota exceeded.")
			}
			return forwardInBatches(c)
		},
		"an empty page that is not the last": func(_ context.Context, c interceptedCall) (any, error) {
			if query, ok := c.request.(*pb.RunQueryRequest); ok && c.number%2 == 0 && query.GetQuery().StartCursor != nil {
				empty := &pb.QueryResultBatch{EndCursor: query.GetQuery().StartCursor, MoreResults: pb.QueryResultBatch_NOT_FINISHED}
				return &pb.RunQueryResponse{Batch: empty}, nil
			}
			return forwardInBatches(c)
		},
		"a short page that claims to be the last": func(_ context.Context, c interceptedCall) (any, error) {
			message, err := forwardInBatches(c)
			if response, ok := message.(*pb.RunQueryResponse); ok && err == nil {
				response.Batch.MoreResults = pb.QueryResultBatch_NO_MORE_RESULTS
			}
			return message, err
		},
		"internal statistics entities": func(_ context.Context, c interceptedCall) (any, error) {
			message, err := forwardInBatches(c)
			if response, ok := message.(*pb.RunQueryResponse); ok && c.number == 1 {
				element := &pb.Key_PathElement{Kind: "__Stat_Total__", IdType: &pb.Key_PathElement_Id{Id: 1}}
				statistic := &pb.EntityResult{Entity: &pb.Entity{Key: &pb.Key{Path: []*pb.Key_PathElement{element}}}}
				response.Batch.EntityResults = append([]*pb.EntityResult{statistic}, response.Batch.EntityResults...)
			}
			return message, err
		},
	} {
		var mu sync.Mutex
		reserved := map[int64]bool{}
		s, _ := directDatastore.addGateway(func(ctx context.Context, c interceptedCall) (any, error) {
			message, err := injectFault(ctx, c)
			if request, ok := c.request.(*pb.ReserveIdsRequest); ok && err == nil {
				mu.Lock()
				defer mu.Unlock()
				for _, key := range request.Keys {
					// The check reserves an ID beyond the stored ones.
					if _, counter := idspace.ClassifyID(key.Path[0].GetId()); counter <= entityCount {
						reserved[key.Path[0].GetId()] = true
					}
				}
			}
			return message, err
		})
		t.Log(name)
		s.runIdlab(reserveDefault, 0, "Reserved 1,100 keys", "Read 1,100 keys")
		mu.Lock()
		if len(reserved) != entityCount {
			t.Errorf("%s: expected %d reserved IDs, got %d", name, entityCount, len(reserved))
		}
		mu.Unlock()
	}
	if counter := directDatastore.putAndGetCounter(); counter <= entityCount {
		t.Errorf("expected a next counter above %d, got %d", entityCount, counter)
	}
}

func TestReserveFailsOnPermanentErrors(t *testing.T) {
	t.Parallel()
	directDatastore := newExternalDatastore(t, "firestore-scattered")
	directDatastore.copyEntities(newScatteredKeys("", "Order", 1, 30)...)
	addRejectingGateway := func(method string, code codes.Code) *externalDatastore {
		s, _ := directDatastore.addGateway(func(_ context.Context, c interceptedCall) (any, error) {
			if c.method == method {
				return nil, grpcstatus.Error(code, "not for you")
			}
			return c.forward()
		})
		return s
	}
	for method, operation := range map[string]string{
		"RunQuery": "list the keys of namespace (default)", "ReserveIds": "reserve IDs",
		"AllocateIds": "allocate IDs", "Lookup": "look up the new IDs",
	} {
		output := addRejectingGateway(method, codes.PermissionDenied).runIdlab(reserveDefault, 2, operation+": PermissionDenied: not for you")
		if output != "" {
			t.Errorf("with %s rejected, expected no output, got:\n%s", method, output)
		}
	}

	overQuota := addRejectingGateway("ReserveIds", codes.ResourceExhausted).openDatabase("shop")
	_, err := reserve.Run(t.Context(), overQuota.Client, reserve.Options{Options: datastoreaudit.Options{RetryTimeout: 300 * time.Millisecond}})
	if grpcstatus.Code(err) != codes.ResourceExhausted {
		t.Errorf("expected ResourceExhausted for a permanently exceeded quota, got %v", err)
	}
}

func TestReserveDetectsEntitiesWrittenDuringScan(t *testing.T) {
	t.Parallel()
	directDatastore := newExternalDatastore(t, "firestore-scattered")
	directDatastore.copyEntities(newScatteredKeys("", "Order", 1, 30)...)
	// The copy writes kinds that sort before Order. Deleting one entity keeps the count the same.
	lateKeys := newScatteredKeys("", "Invoice", 5000, 5000)
	s, _ := directDatastore.addGateway(func(ctx context.Context, c interceptedCall) (any, error) {
		if c.method == "RunQuery" && c.number == 2 {
			directDatastore.copyEntities(lateKeys...)
			assert.NoError(t, directDatastore.Delete(ctx, newScatteredKeys("", "Order", 1, 1)[0]))
		}
		return c.forward()
	})
	s.runIdlab(reserveDefault, 2, "Not confirmed", "added or deleted during the run")
	if counter := directDatastore.putAndGetCounter(); counter > 5000 {
		t.Errorf("expected a counter of at most 5000 (late entity not reserved), got %d", counter)
	}
	s.runIdlab(reserveDefault, 0, "Reserved 31 keys")
	if counter := directDatastore.putAndGetCounter(); counter <= 5000 {
		t.Errorf("expected a next counter above %d, got %d", 5000, counter)
	}
}

func TestSlowInternalErrorsAreRetried(t *testing.T) {
	t.Parallel()
	directDatastore := newExternalDatastore(t, "firestore-scattered")
	directDatastore.copyEntities(newScatteredKeys("", "Order", 1, 30)...)
	s, _ := directDatastore.addGateway(func(_ context.Context, c interceptedCall) (any, error) {
		if c.method != "ReserveIds" || c.number > 4 {
			return c.forward()
		}
		if c.number == 1 {
			time.Sleep(2100 * time.Millisecond)
		}
		return nil, grpcstatus.Error(codes.Internal, "Internal error encountered.")
	})
	s.runIdlab(reserveDefault, 0, "Reserved 30 keys")
	if counter := directDatastore.putAndGetCounter(); counter != 36 {
		t.Errorf("expected the next counter to be %d, got %d", 36, counter)
	}
}

// docs/your-datastore.md states these numbers.
func TestBillableOperationsOfARun(t *testing.T) {
	t.Parallel()
	const entityCount = 5200
	directDatastore := newExternalDatastore(t, "firestore-scattered")
	directDatastore.copyEntities(newScatteredKeys("", "Order", 1, entityCount)...)
	for _, c := range []struct {
		command               string
		scanCount, lookupKeys int64
	}{{"reserve --dry-run", 1, 0}, {"reserve", 2, 5}, {"audit", 1, 5}} {
		var queryResults, lookupKeys atomic.Int64
		s, calls := directDatastore.addGateway(func(_ context.Context, call interceptedCall) (any, error) {
			response, err := call.forward()
			if query, isQuery := response.(*pb.RunQueryResponse); isQuery {
				queryResults.Add(int64(len(query.GetBatch().GetEntityResults())))
			} else if lookup, isLookup := call.request.(*pb.LookupRequest); isLookup {
				lookupKeys.Add(int64(len(lookup.Keys)))
			}
			return response, err
		})
		s.runIdlab(c.command+" --namespace (default)", 0)
		// A scan is one query for each 5,000 keys or part of them, and one that finds nothing.
		if queryResults.Load() != c.scanCount*entityCount || lookupKeys.Load() != c.lookupKeys || int64(calls.getCallCount("RunQuery")) != c.scanCount*3 {
			t.Errorf("%s read %d keys and looked up %d, in the calls %v", c.command, queryResults.Load(), lookupKeys.Load(), calls.callCounts)
		}
	}
}

func TestReserveCanBeInterruptedAndRunAgain(t *testing.T) {
	t.Parallel()
	directDatastore := newExternalDatastore(t, "firestore-scattered")
	directDatastore.copyEntities(newScatteredKeys("", "Order", 1, 600)...)
	secondCallStarted := make(chan struct{})
	s, _ := directDatastore.addGateway(func(ctx context.Context, c interceptedCall) (any, error) {
		if c.method == "ReserveIds" && c.number == 2 {
			close(secondCallStarted)
			<-ctx.Done()
		}
		return c.forward()
	})
	var output strings.Builder
	cmd := s.newCommand(reserveDefault)
	cmd.Stdout, cmd.Stderr = &output, &output
	assert.NoError(t, cmd.Start())
	select {
	case <-secondCallStarted:
	case <-time.After(3 * time.Minute):
		t.Fatal("timed out waiting for the second ReserveIds call")
	}
	assert.NoError(t, cmd.Process.Signal(os.Interrupt))
	if actual := getExitStatus(cmd.Wait()); actual != 2 {
		t.Errorf("expected exit status 2, got %d", actual)
	}
	assert.Contains(t, output.String(), "600 keys read so far", "safe to run the command again")

	s.runIdlab(reserveDefault, 0, "Reserved 600 keys")
	if counter := directDatastore.putAndGetCounter(); counter != 606 {
		t.Errorf("expected the next counter to be %d, got %d", 606, counter)
	}
}
