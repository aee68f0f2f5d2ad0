package datastore

import (
	"archive/zip"
	"context"
	"crypto/md5"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"

	"idlab/harness/sandbox"
)

// distribution describes the files of one of Google's two emulators.
type distribution struct {
	component   string // the name in the Cloud SDK
	jarName     string
	mainCommand []string
	// standaloneDownload is the file that Google's tools download without an SDK: the jar, or a zip archive that
	// contains it.
	standaloneDownload sandbox.Download
	standaloneVersion  string
}

// The SHA-256 is from Google's firebase-tools. The MD5 is one user's measurement, reported in
// googleapis/google-cloud-java; the MD5 in Google's Java client is that of emulator 2.0.2.
var (
	firestoreEmulator = distribution{
		component: "cloud-firestore-emulator", jarName: "cloud-firestore-emulator.jar",
		mainCommand:       []string{"com.google.cloud.datastore.emulator.firestore.CloudFirestore"},
		standaloneVersion: "1.19.8",
		standaloneDownload: sandbox.Download{
			URL:     "https://storage.googleapis.com/firebase-preview-drop/emulator/cloud-firestore-emulator-v1.19.8.jar",
			NewHash: sha256.New, Checksum: "9d43599ed6151199e8d604dc87fac51218e49e5f3a48519b1ae560bbe5e3382d",
		},
	}
	datastoreEmulator = distribution{
		component: "cloud-datastore-emulator", jarName: "CloudDatastore.jar",
		mainCommand:       []string{"com.google.cloud.datastore.emulator.CloudDatastore", "start"},
		standaloneVersion: "2.3.1",
		standaloneDownload: sandbox.Download{
			URL:     "https://storage.googleapis.com/gcd/tools/cloud-datastore-emulator-2.3.1.zip",
			NewHash: md5.New, Checksum: "7c1f5a3276241a8f78cb1a837daaaa47",
		},
	}
)

// standaloneJavaRelease is the Java release that both standalone downloads were compiled for.
const standaloneJavaRelease = 11

func (d *distribution) getJarPath(sdk string) string {
	return path.Join(sdk, "platform", d.component, d.jarName)
}

// getSnapshotPath returns the file in which the SDK stores the emulator's version.
func (d *distribution) getSnapshotPath(sdk string) string {
	return path.Join(sdk, ".install", d.component+".snapshot.json")
}

func parseSnapshotVersion(snapshot []byte) string {
	var parsed struct {
		Components []struct {
			Version struct {
				Text string `json:"version_string"`
			}
		}
	}
	if json.Unmarshal(snapshot, &parsed) != nil || len(parsed.Components) == 0 {
		return "unknown"
	}
	return parsed.Components[0].Version.Text
}

// findInstallRoot returns the SDK directory if it has the emulator, and otherwise the cache entry for the standalone
// download. It derives the SDK directory from gcloud's path and never runs gcloud, which would contact Google.
func (d *distribution) findInstallRoot() (root string, isInCache bool, err error) {
	gcloud, err := exec.LookPath("gcloud")
	if err == nil {
		gcloud, err = filepath.EvalSymlinks(gcloud)
	}
	if sdk := filepath.Dir(filepath.Dir(gcloud)); err == nil && sandbox.PathExists(d.getJarPath(sdk)) {
		return sdk, false, nil
	}
	root, err = sandbox.GetCachePath(d.component + "-" + d.standaloneVersion)
	return root, true, err
}

// describePrograms describes what locatePrograms would use, without downloading anything.
func (d *distribution) describePrograms(ctx context.Context) (string, error) {
	root, isInCache, err := d.findInstallRoot()
	if err != nil {
		return "", err
	}
	location := d.getJarPath(root)
	release, err := readRequiredJavaRelease(location, d.mainCommand[0])
	if err != nil && !isInCache {
		return "", d.newCorruptJarError(err)
	}
	if err != nil {
		location, release = fmt.Sprintf("%s, downloaded on first use into %s", d.standaloneDownload.URL, root), standaloneJavaRelease
	}
	if findJava(ctx, release) != "" {
		return location, nil
	}
	description, err := describeJavaInstallation(release)
	return location + "; " + description, err
}

// locatePrograms finds the emulator and a compatible Java, and downloads whichever is missing.
func (d *distribution) locatePrograms(ctx context.Context, notify sandbox.NotifyFunc) (sandbox.Layout, error) {
	// Fail before the download if no Java can be installed.
	if _, err := d.describePrograms(ctx); err != nil {
		return sandbox.Layout{}, err
	}
	root, isInCache, err := d.findInstallRoot()
	if err == nil && isInCache {
		err = d.downloadEmulator(ctx, root, notify)
	}
	if err != nil {
		return sandbox.Layout{}, err
	}
	jar := d.getJarPath(root)
	release, err := readRequiredJavaRelease(jar, d.mainCommand[0])
	if err != nil {
		return sandbox.Layout{}, d.newCorruptJarError(err)
	}
	java, err := findOrInstallJava(ctx, release, notify)
	return sandbox.Layout{ServerProgram: java, InstallRoot: root, CachePath: sandbox.GetCachePathForFiles("classes", java, jar)}, err
}

func (d *distribution) newCorruptJarError(err error) error {
	return &sandbox.MissingDependencyError{
		Problem: fmt.Sprintf("%s cannot be read (%v)", d.component, err),
		Remedy:  "`gcloud components reinstall`, or start Docker",
	}
}

// downloadEmulator installs the standalone download in root with the SDK's layout, unless root has a valid jar.
func (d *distribution) downloadEmulator(ctx context.Context, root string, notify sandbox.NotifyFunc) error {
	if sandbox.PathExists(root) {
		if _, err := readRequiredJavaRelease(d.getJarPath(root), d.mainCommand[0]); err == nil {
			return nil
		}
		if err := sandbox.DeleteCacheEntry(ctx, root); err != nil {
			return err
		}
	}
	err := sandbox.CreateCacheEntry(ctx, root, func(temporaryPath string) error {
		jar, snapshot := d.getJarPath(temporaryPath), d.getSnapshotPath(temporaryPath)
		if err := errors.Join(os.MkdirAll(path.Dir(jar), 0o700), os.MkdirAll(path.Dir(snapshot), 0o700)); err != nil {
			return err
		}
		if err := d.standaloneDownload.Fetch(ctx, jar, notify); err != nil {
			return err
		}
		if path.Ext(d.standaloneDownload.URL) == ".zip" {
			if err := extractInPlace(jar, path.Join(d.component, d.jarName)); err != nil {
				return err
			}
		}
		version := fmt.Appendf(nil, `{"components": [{"version": {"version_string": %q}}]}`, d.standaloneVersion)
		return os.WriteFile(snapshot, version, 0o600)
	})
	if err != nil && ctx.Err() == nil {
		return &sandbox.MissingDependencyError{
			Problem: fmt.Sprintf("no Cloud SDK with %s is on PATH, and idlab could not %v", d.component, err),
			Remedy:  fmt.Sprintf("try again, start Docker, or install the SDK and run `gcloud components install %s`", d.component),
		}
	}
	return err
}

// extractInPlace replaces a zip archive with one of its members.
func extractInPlace(file, member string) error {
	archive, err := zip.OpenReader(file)
	if err != nil {
		return fmt.Errorf("open the zip archive: %w", err)
	}
	defer archive.Close()
	content, err := fs.ReadFile(archive, member)
	if err != nil {
		return fmt.Errorf("extract %s: %w", member, err)
	}
	return os.WriteFile(file, content, 0o600)
}
