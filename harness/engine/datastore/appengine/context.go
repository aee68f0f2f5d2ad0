package appengine

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
)

// setEnvironment overrides the library's defaults for the whole process. Without these variables, a call
// that lacks an endpointContext would dial an internal Google host, and query the metadata server for the app ID.
// With them it fails at once, because nothing listens on port 0.
var setEnvironment = sync.OnceValue(func() error {
	return errors.Join(os.Setenv("API_HOST", "127.0.0.1"), os.Setenv("API_PORT", "0"), os.Setenv("GAE_APPLICATION", StubAppID))
})

// endpointContext directs the library's calls to one server and application. The library reads these three
// overrides from the context, but does not export their keys, so they are recognized by their descriptions.
type endpointContext struct {
	context.Context
	client *Client
}

func (c endpointContext) Value(key any) any {
	var description string
	switch key := key.(type) {
	case fmt.Stringer:
		description = key.String()
	case *string:
		description = *key
	}
	switch {
	case strings.HasSuffix(description, "the alternate API_HOST"):
		return c.client.host
	case strings.HasSuffix(description, "the alternate API_PORT"):
		return c.client.port
	case strings.HasSuffix(description, "the full app ID"):
		return c.client.appID
	}
	return c.Context.Value(key)
}
