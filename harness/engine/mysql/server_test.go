//go:build faults

package mysql

import (
	"os"
	"path/filepath"
	"testing"

	"idlab/harness/labtest/assert"
	"idlab/harness/sandbox"
)

var processBackend = sandbox.NewProcessBackend(func(string) {})

func TestServerAcceptsOnlyTheCurrentUser(t *testing.T) {
	server, err := StartServer(t.Context(), processBackend, defaultRelease, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	var skipsNetworking bool
	var passwordlessCount int
	err = server.AdminDB.QueryRowContext(t.Context(), "SELECT @@skip_networking, COUNT(*) FROM mysql.user WHERE authentication_string = ''").Scan(&skipsNetworking, &passwordlessCount)
	socketDirectory, _ := os.Stat(filepath.Dir(server.adminConfig.Addr))
	if err != nil || !skipsNetworking || passwordlessCount > 0 || socketDirectory.Mode().Perm() != 0o700 {
		t.Errorf("expected no networking, no passwordless account and mode 0700; got skip_networking %t, %d accounts, mode %v, error %v", skipsNetworking, passwordlessCount, socketDirectory.Mode(), err)
	}
}

// privateCacheSandbox is a real sandbox with a private template directory, which a test may corrupt.
type privateCacheSandbox struct {
	sandbox.Sandbox
	template string
}

func (s privateCacheSandbox) GetLayout() sandbox.Layout {
	layout := s.Sandbox.GetLayout()
	layout.CachePath = s.template
	return layout
}

func TestTemplateIsDeletedOnlyIfCorrupt(t *testing.T) {
	templateDirectory := filepath.Join(t.TempDir(), "data")
	start := func(settings Settings) error {
		release, err := findRelease(defaultRelease)
		assert.NoError(t, err)
		instance, err := sandbox.NewInstance(t.Context(), processBackend, release.newServerSpec())
		assert.NoError(t, err)
		instance.Sandbox = privateCacheSandbox{instance.Sandbox, templateDirectory}
		server := &Server{Instance: instance, release: release, settings: baseSettings.MergeSettings(settings)}
		defer server.Close()
		return server.bootstrap(t.Context())
	}
	if err := start(nil); err != nil || !sandbox.PathExists(templateDirectory) {
		t.Fatalf("expected a template after the first start, got error %v", err)
	}
	if err := start(Settings{"no_such_setting": "1"}); err == nil || !sandbox.PathExists(templateDirectory) {
		t.Fatalf("invalid setting: expected an error and a template, got error %v, template exists: %t", err, sandbox.PathExists(templateDirectory))
	}
	if err := os.Truncate(filepath.Join(templateDirectory, "mysql.ibd"), 100<<10); err != nil {
		t.Fatal(err)
	}
	if err := start(nil); err != nil || sandbox.PathExists(templateDirectory) {
		t.Errorf("corrupt template: expected no error and no template, got error %v, template exists: %t", err, sandbox.PathExists(templateDirectory))
	}
}
