package tests

import (
	"context"
	"net"
	"path"
	"sync"
	"testing"

	pb "cloud.google.com/go/datastore/apiv1/datastorepb"
	"google.golang.org/grpc"

	"idlab/harness/labtest/assert"
)

// gateway is a gRPC proxy in front of a real emulator, which counts calls and injects faults. It implements no method
// that writes entities, so a command that tried to would fail.
type gateway struct {
	pb.UnimplementedDatastoreServer
	emulator pb.DatastoreClient
	address  string

	mu         sync.Mutex
	callCounts map[string]int
	conns      []net.Conn
}

// interceptedCall is an intercepted request, with its 1-based number among the calls of its method.
type interceptedCall struct {
	method  string
	number  int
	request any
	// forward returns the emulator's response, and closeConnections drops every client connection.
	forward          func() (any, error)
	closeConnections func()
}

type faultInjector func(context.Context, interceptedCall) (any, error)

func newGateway(t *testing.T, emulator *grpc.ClientConn, injectFault faultInjector) *gateway {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	assert.NoError(t, err)
	g := &gateway{emulator: pb.NewDatastoreClient(emulator), address: listener.Addr().String(), callCounts: map[string]int{}}
	intercept := func(ctx context.Context, request any, info *grpc.UnaryServerInfo, next grpc.UnaryHandler) (any, error) {
		c := interceptedCall{method: path.Base(info.FullMethod), request: request, closeConnections: g.closeConnections}
		c.forward = func() (any, error) { return next(ctx, request) }
		g.mu.Lock()
		g.callCounts[c.method]++
		c.number = g.callCounts[c.method]
		g.mu.Unlock()
		if injectFault == nil {
			return c.forward()
		}
		return injectFault(ctx, c)
	}
	server := grpc.NewServer(grpc.UnaryInterceptor(intercept))
	pb.RegisterDatastoreServer(server, g)
	go func() { _ = server.Serve(trackingListener{listener, g}) }()
	t.Cleanup(server.Stop)
	return g
}

func (g *gateway) getCallCount(method string) int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.callCounts[method]
}

func (g *gateway) closeConnections() {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, conn := range g.conns {
		_ = conn.Close()
	}
}

type trackingListener struct {
	net.Listener
	gateway *gateway
}

func (l trackingListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	if err == nil {
		l.gateway.mu.Lock()
		defer l.gateway.mu.Unlock()
		l.gateway.conns = append(l.gateway.conns, conn)
	}
	return conn, err
}

func (g *gateway) RunQuery(ctx context.Context, request *pb.RunQueryRequest) (*pb.RunQueryResponse, error) {
	return g.emulator.RunQuery(ctx, request)
}

func (g *gateway) Lookup(ctx context.Context, request *pb.LookupRequest) (*pb.LookupResponse, error) {
	return g.emulator.Lookup(ctx, request)
}

func (g *gateway) AllocateIds(ctx context.Context, request *pb.AllocateIdsRequest) (*pb.AllocateIdsResponse, error) {
	return g.emulator.AllocateIds(ctx, request)
}

func (g *gateway) ReserveIds(ctx context.Context, request *pb.ReserveIdsRequest) (*pb.ReserveIdsResponse, error) {
	return g.emulator.ReserveIds(ctx, request)
}
