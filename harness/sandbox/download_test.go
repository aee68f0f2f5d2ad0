package sandbox

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"idlab/harness/labtest/assert"
)

// overrideTimeout sets a timeout until the test ends.
func overrideTimeout(t *testing.T, timeout *time.Duration, value time.Duration) {
	original := *timeout
	*timeout = value
	t.Cleanup(func() { *timeout = original })
}

func TestFetchRejectsTruncatedAndCorruptDownloads(t *testing.T) {
	content := strings.Repeat("an emulator ", 10_000)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/complete":
			fmt.Fprint(w, content)
		case "/truncated":
			w.Header().Set("Content-Length", fmt.Sprint(len(content)))
			fmt.Fprint(w, content[:50_000])
		case "/truncated-without-length":
			fmt.Fprint(w, content[:50_000])
		case "/corrupt":
			fmt.Fprint(w, "A"+content[1:])
		case "/stalled":
			fmt.Fprint(w, content[:50_000])
			<-r.Context().Done()
		default:
			http.NotFound(w, r)
		}
	}))
	defer server.Close()
	file := filepath.Join(t.TempDir(), "file")
	fetch := func(name string) error {
		download := Download{server.URL + "/" + name, sha256.New, fmt.Sprintf("%x", sha256.Sum256([]byte(content)))}
		return download.Fetch(t.Context(), file, func(string) {})
	}

	assert.NoError(t, fetch("complete"))
	if actual, _ := os.ReadFile(file); string(actual) != content {
		t.Errorf("expected %d bytes, got %d", len(content), len(actual))
	}
	for name, reason := range map[string]string{
		"truncated": "interrupted after 50 kB", "truncated-without-length": "checksum mismatch", "corrupt": "checksum mismatch", "missing": "404 Not Found",
	} {
		assert.Contains(t, fmt.Sprint(fetch(name)), server.URL+"/"+name, reason)
	}
	overrideTimeout(t, &stallTimeout, 100*time.Millisecond)
	assert.Contains(t, fmt.Sprint(fetch("stalled")), "no data received for 100ms")
}
