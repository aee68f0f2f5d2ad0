package appengine

import (
	"errors"
	"regexp"

	"google.golang.org/appengine/v2"
	"google.golang.org/appengine/v2/datastore"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

// ServerError is an error that the server returned through the App Engine API. Its text is the library's.
type ServerError struct {
	error
	code codes.Code
}

// GRPCStatus returns the code that the Cloud API uses for the same error, so that callers can treat both clients alike.
func (e *ServerError) GRPCStatus() *status.Status { return status.New(e.code, e.Error()) }

var errEntityExists error = &ServerError{errors.New("Get found an entity with this key, so Put was not called"), codes.AlreadyExists} //nolint:staticcheck // Get is the name of a method

// apiErrorPattern captures the code in the text of an API error, whose type the library does not export.
var apiErrorPattern = regexp.MustCompile(`^API error \d+ \(datastore_v3: (\w+)\)`)

var grpcCodes = map[string]codes.Code{
	"BAD_REQUEST": codes.InvalidArgument, "CONCURRENT_TRANSACTION": codes.Aborted, "NEED_INDEX": codes.FailedPrecondition,
}

// wrapError returns a *ServerError if err is from the server, and otherwise err.
func wrapError(err error) error {
	if multiError, ok := errors.AsType[appengine.MultiError](err); ok {
		err = errors.Join(multiError...)
	}
	switch {
	case err == nil:
		return nil
	case errors.Is(err, datastore.ErrConcurrentTransaction):
		return &ServerError{err, codes.Aborted}
	case errors.Is(err, datastore.ErrInvalidKey):
		return &ServerError{err, codes.InvalidArgument}
	}
	if match := apiErrorPattern.FindStringSubmatch(err.Error()); match != nil && grpcCodes[match[1]] != codes.OK {
		return &ServerError{err, grpcCodes[match[1]]}
	}
	return err
}
