//go:build faults

package datastore

import (
	"archive/zip"
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"cloud.google.com/go/datastore"

	"idlab/harness/labtest/assert"
	"idlab/harness/sandbox"
)

// downloadMirror serves the locally installed emulator in the format in which Google publishes it.
type downloadMirror struct {
	file         []byte
	corruptFile  atomic.Pointer[func([]byte) []byte]
	requestCount atomic.Int32
}

func (m *downloadMirror) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	m.requestCount.Add(1)
	file := m.file
	if corruptFile := m.corruptFile.Load(); corruptFile != nil {
		file = (*corruptFile)(bytes.Clone(file))
	}
	w.Header().Set("Content-Length", fmt.Sprint(len(m.file)))
	_, _ = w.Write(file)
}

// startMirror redirects a distribution's download to a local server until the test ends.
func startMirror(t *testing.T, emulatorDistribution *distribution) *downloadMirror {
	layout, err := emulatorDistribution.locatePrograms(t.Context(), func(string) {})
	assert.NoError(t, err)
	m := &downloadMirror{}
	m.file, err = os.ReadFile(emulatorDistribution.getJarPath(layout.InstallRoot))
	assert.NoError(t, err)
	if path.Ext(emulatorDistribution.standaloneDownload.URL) == ".zip" {
		var zipped bytes.Buffer
		archive := zip.NewWriter(&zipped)
		member, err := archive.CreateHeader(&zip.FileHeader{Name: "cloud-datastore-emulator/CloudDatastore.jar"})
		assert.NoError(t, err)
		_, err = member.Write(m.file)
		assert.NoError(t, err)
		assert.NoError(t, archive.Close())
		m.file = zipped.Bytes()
	}
	server, original := httptest.NewServer(m), emulatorDistribution.standaloneDownload
	t.Cleanup(func() {
		emulatorDistribution.standaloneDownload = original
		server.Close()
	})
	sum := original.NewHash()
	sum.Write(m.file)
	emulatorDistribution.standaloneDownload.URL, emulatorDistribution.standaloneDownload.Checksum = server.URL+"/"+path.Base(original.URL), fmt.Sprintf("%x", sum.Sum(nil))
	return m
}

// isolateEnvironment sets an empty cache directory, and a PATH with only those of programs that are installed.
func isolateEnvironment(t *testing.T, programs ...string) (binDirectory, cacheDirectory string) {
	binDirectory, cacheDirectory = t.TempDir(), t.TempDir()
	for _, name := range programs {
		if program, err := exec.LookPath(name); err == nil {
			assert.NoError(t, os.Symlink(program, filepath.Join(binDirectory, name)))
		}
	}
	t.Setenv("PATH", binDirectory)
	t.Setenv("JAVA_HOME", "")
	t.Setenv("XDG_CACHE_HOME", cacheDirectory)
	return binDirectory, cacheDirectory
}

func TestEmulatorsInstallWithOnlyConda(t *testing.T) {
	mirrors := []*downloadMirror{startMirror(t, &firestoreEmulator), startMirror(t, &datastoreEmulator)}
	binDirectory, cache := isolateEnvironment(t, "micromamba", "mamba", "conda", "env", "rm", "sleep", "sh", "bash")
	java8Script := "#!/bin/sh\necho 'openjdk full version \"1.8.0_392-b08\"' >&2"
	assert.NoError(t, os.WriteFile(filepath.Join(binDirectory, "java"), []byte(java8Script), 0o700))

	for i, config := range emulatorConfigs[:2] {
		description, err := config.distribution.describePrograms(t.Context())
		assert.NoError(t, err)
		assert.Contains(t, description, "downloaded on first use")
		if entries, _ := os.ReadDir(cache); i == 0 && (len(entries) > 0 || !strings.Contains(description, "openjdk=25 from conda-forge")) {
			t.Errorf("expected a Java installation and an empty cache, got %q and %v", description, entries)
		}
		for range 2 {
			emulator, err := StartEmulator(t.Context(), sandbox.NewProcessBackend(func(string) {}), config.name)
			assert.NoError(t, err)
			client, err := emulator.NewClient(t.Context(), "shop")
			assert.NoError(t, err)
			key, err := client.Put(t.Context(), datastore.IncompleteKey("Order", nil), &struct{ N int }{7})
			assert.NoError(t, err)
			var stored struct{ N int }
			assert.NoError(t, client.Get(t.Context(), key, &stored))
			if stored.N != 7 || emulator.Version != config.distribution.standaloneVersion || !strings.HasPrefix(emulator.GetLayout().ServerProgram, cache) {
				t.Errorf("expected the standalone emulator on the cached Java to store 7, got version %s on %s, value %d", emulator.Version, emulator.GetLayout().ServerProgram, stored.N)
			}
			assert.NoError(t, emulator.Close())
		}
		if n := mirrors[i].requestCount.Load(); n != 1 {
			t.Errorf("%s: expected 1 download, got %d", config.name, n)
		}
	}
}

func TestDownloadCleansUpAndReplacesACorruptJar(t *testing.T) {
	emulatorDistribution := &datastoreEmulator
	m := startMirror(t, emulatorDistribution)
	root := filepath.Join(t.TempDir(), "emulator")
	download := func() error { return emulatorDistribution.downloadEmulator(t.Context(), root, func(string) {}) }
	for reason, corruptFile := range map[string]func([]byte) []byte{
		"interrupted after": func(file []byte) []byte { return file[:len(file)/2] },
		"checksum mismatch": func(file []byte) []byte { file[len(file)/2] ^= 1; return file },
	} {
		m.corruptFile.Store(&corruptFile)
		assert.Contains(t, fmt.Sprint(download()), reason, "gcloud components install cloud-datastore-emulator")
		if sandbox.PathExists(root) || sandbox.PathExists(root+".partial") {
			t.Errorf("%s: expected no files after the failed download", reason)
		}
	}
	m.corruptFile.Store(nil)
	assert.NoError(t, download())
	assert.NoError(t, os.Truncate(emulatorDistribution.getJarPath(root), 1<<20))
	assert.NoError(t, download())
	if release, err := readRequiredJavaRelease(emulatorDistribution.getJarPath(root), emulatorDistribution.mainCommand[0]); err != nil || release < standaloneJavaRelease {
		t.Errorf("expected a valid jar, got Java release %d, error %v", release, err)
	}
}

func TestDownloadIsSkippedWithoutJava(t *testing.T) {
	m := startMirror(t, &datastoreEmulator)
	isolateEnvironment(t)
	_, err := datastoreEmulator.locatePrograms(t.Context(), func(string) {})
	assert.Contains(t, fmt.Sprint(err), "needs Java 11 or later", "install micromamba")
	if m.requestCount.Load() > 0 {
		t.Error("expected no download")
	}
}
