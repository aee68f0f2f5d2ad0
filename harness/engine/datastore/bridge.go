package datastore

import (
	"io"
	"net"
	"net/http"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/types/known/emptypb"
)

// startAppEngineBridge serves the App Engine API on a loopback port, by forwarding each call to the Datastore
// emulator's gRPC service for App Engine. The HTTP and gRPC messages have the same fields, so neither is decoded.
func startAppEngineBridge(conn *grpc.ClientConn) (net.Listener, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request, response := &emptypb.Empty{}, &emptypb.Empty{}
		body, err := io.ReadAll(r.Body)
		if err == nil {
			request.ProtoReflect().SetUnknown(body)
			err = conn.Invoke(r.Context(), "/apphosting.tools.devappserver2.CallHandler/HandleCall", request, response)
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusBadGateway)
			return
		}
		_, _ = w.Write(response.ProtoReflect().GetUnknown()) // the client reports a broken connection
	})}
	server.SetKeepAlivesEnabled(false) // so that closing the listener ends the server
	go func() { _ = server.Serve(listener) }()
	return listener, nil
}
