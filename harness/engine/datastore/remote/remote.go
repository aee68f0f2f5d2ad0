// Package remote connects to a Datastore database that the user names. It dials the connection itself, because Google's
// client would otherwise follow DATASTORE_EMULATOR_HOST.
package remote

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"regexp"
	"strconv"
	"strings"
	"time"

	"cloud.google.com/go/datastore"
	"google.golang.org/api/option"
	googlegrpc "google.golang.org/api/transport/grpc"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/credentials/insecure"
)

const productionEndpoint = "datastore.googleapis.com:443"

// Target is one database.
type Target struct {
	Project string
	// Database is "" for the project's default database.
	Database string
	// Endpoint is an emulator's HOST:PORT, or "" for Google's service.
	Endpoint string
}

// A project may start with a domain, as in example.com:shop.
var targetPattern = regexp.MustCompile(`^(\w[\w.:-]*)(?:/(\w[\w-]*|\(default\)))?$`)

// ParseTarget parses PROJECT or PROJECT/DATABASE, and an emulator's HOST:PORT, which may be "".
func ParseTarget(name, endpoint string) (Target, error) {
	parts := targetPattern.FindStringSubmatch(name)
	if parts == nil {
		return Target{}, fmt.Errorf("--datastore must be PROJECT or PROJECT/DATABASE, got %.80q", name)
	}
	target := Target{Project: parts[1], Database: parts[2], Endpoint: endpoint}
	if target.Database == "(default)" {
		target.Database = "" // the API rejects the name that the console shows
	}
	if endpoint != "" && !isHostAndPort(endpoint) {
		return Target{}, errors.New("--datastore-endpoint must be an emulator's HOST:PORT, such as 127.0.0.1:8081")
	}
	return target, nil
}

func isHostAndPort(endpoint string) bool {
	host, port, err := net.SplitHostPort(endpoint)
	if err != nil || host == "" || strings.ContainsAny(host, "/@ ") {
		return false
	}
	number, err := strconv.ParseUint(port, 10, 16)
	return err == nil && number > 0
}

// GetName returns PROJECT or PROJECT/DATABASE.
func (t Target) GetName() string {
	if t.Database == "" {
		return t.Project
	}
	return t.Project + "/" + t.Database
}

// NewClient returns a client, which the caller must close, without sending a request. Its calls have no deadline and
// are not retried, so that the caller receives every response.
func (t Target) NewClient(ctx context.Context) (*datastore.Client, error) {
	if t.Project == "" {
		return nil, errors.New("Target.Project is empty") // the client would take one from the environment
	}
	conn, err := t.dialEndpoint(ctx)
	if err != nil {
		return nil, err
	}
	client, err := datastore.NewClientWithDatabase(ctx, t.Project, t.Database,
		option.WithGRPCConn(conn), option.WithoutAuthentication())
	if err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return client, nil
}

func (t Target) dialEndpoint(ctx context.Context) (*grpc.ClientConn, error) {
	// A page of long keys can exceed gRPC's default limit of 4 MiB.
	largeResponses := grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32))
	fastReconnect := grpc.WithConnectParams(grpc.ConnectParams{
		Backoff:           backoff.Config{BaseDelay: 100 * time.Millisecond, Multiplier: 2, MaxDelay: 5 * time.Second},
		MinConnectTimeout: 10 * time.Second,
	})
	if t.Endpoint != "" {
		plaintext := grpc.WithTransportCredentials(insecure.NewCredentials())
		return grpc.NewClient("passthrough:///"+t.Endpoint, plaintext, grpc.WithNoProxy(), largeResponses, fastReconnect)
	}
	conn, err := googlegrpc.Dial(ctx, option.WithEndpoint(productionEndpoint), option.WithScopes(datastore.ScopeDatastore),
		option.WithGRPCDialOption(largeResponses), option.WithGRPCDialOption(fastReconnect))
	if err != nil {
		return nil, fmt.Errorf("%w\nSign in with `gcloud auth application-default login`, "+
			"or name an emulator with --datastore-endpoint", err)
	}
	return conn, nil
}
