package appengine_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"

	cloud "cloud.google.com/go/datastore"

	"idlab/harness/engine/datastore/appengine"
	"idlab/harness/labtest/assert"
)

// The overrides in endpointContext depend on unexported names, so this fails if a new version of the library changes them.
func TestEachClientCallsOnlyItsOwnServerAndApplication(t *testing.T) {
	for _, appID := range []string{"first-app", "second-app"} {
		requestBodies := make(chan string, 1)
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			requestBodies <- string(body)
			http.Error(w, "the test server", http.StatusTeapot)
		}))
		t.Cleanup(server.Close)
		client, err := appengine.NewClient(server.Listener.Addr().String(), appID)
		assert.NoError(t, err)
		if _, err = client.AllocateKeys(t.Context(), cloud.IncompleteKey("Item", nil), 1); err == nil || len(requestBodies) == 0 {
			t.Fatalf("expected the test server's error, got %v", err)
		}
		assert.Contains(t, <-requestBodies, appID)
	}
	// With these, the library uses neither its default host nor the metadata server.
	for name, expected := range map[string]string{"API_HOST": "127.0.0.1", "API_PORT": "0", "GAE_APPLICATION": appengine.StubAppID} {
		if actual := os.Getenv(name); actual != expected {
			t.Errorf("%s: expected %q, got %q", name, expected, actual)
		}
	}
}
