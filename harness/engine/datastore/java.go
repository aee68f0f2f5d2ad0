package datastore

import (
	"archive/zip"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"idlab/harness/sandbox"
)

// readRequiredJavaRelease returns the Java release that a jar's main class was compiled for. It varies by SDK version.
func readRequiredJavaRelease(jar, mainClass string) (release int, err error) {
	archive, err := zip.OpenReader(jar)
	if err != nil {
		return 0, err
	}
	defer archive.Close()
	// archive.Open would first sort tens of thousands of names.
	name := strings.ReplaceAll(mainClass, ".", "/") + ".class"
	i := slices.IndexFunc(archive.File, func(file *zip.File) bool { return file.Name == name })
	if i < 0 {
		return 0, fmt.Errorf("%s has no %s", jar, name)
	}
	class, err := archive.File[i].Open()
	if err != nil {
		return 0, err
	}
	defer class.Close()
	var header struct {
		Magic        uint32
		Minor, Major uint16
	}
	const majorBeforeJava1 = 44
	err = binary.Read(class, binary.BigEndian, &header)
	return int(header.Major) - majorBeforeJava1, err
}

// getJavaPackage returns the newest Java that the emulators were tested on, or release if that is newer.
func getJavaPackage(release int) sandbox.CondaPackage {
	version := strconv.Itoa(max(release, 25))
	return sandbox.CondaPackage{Name: "java-" + version, Spec: "openjdk=" + version}
}

// findJava returns the path of the first java of at least that release, or "".
func findJava(ctx context.Context, release int) string {
	directories := append(filepath.SplitList(os.Getenv("PATH")), filepath.Join(os.Getenv("JAVA_HOME"), "bin"),
		"/opt/homebrew/opt/openjdk/bin", "/usr/local/opt/openjdk/bin", // Homebrew puts neither on PATH
		getJavaPackage(release).GetBinDirectory())
	for _, directory := range directories {
		java := filepath.Join(directory, "java")
		if filepath.IsAbs(java) && queryJavaRelease(ctx, java) >= release {
			return java
		}
	}
	return ""
}

// Java 8 reports its version as 1.8.
var javaVersionPattern = regexp.MustCompile(`full version "(?:1\.)?(\d+)`)

// queryJavaRelease returns 0 for a java that does not work, such as the macOS stub.
func queryJavaRelease(ctx context.Context, java string) int {
	output, err := sandbox.GetCommandOutput(ctx, java, "-fullversion")
	match := javaVersionPattern.FindStringSubmatch(output)
	if err != nil || match == nil {
		return 0
	}
	release, _ := strconv.Atoi(match[1])
	return release
}

// describeJavaInstallation describes how Java would be installed, or returns an error if no installer is available.
func describeJavaInstallation(release int) (string, error) {
	description, err := getJavaPackage(release).DescribeInstallation()
	if _, hasNoInstaller := errors.AsType[*sandbox.MissingDependencyError](err); hasNoInstaller {
		return "", &sandbox.MissingDependencyError{
			Problem: fmt.Sprintf("the emulator needs Java %d or later, and neither that nor micromamba, mamba or conda is on PATH", release),
			Remedy: "start Docker; or install micromamba, and idlab installs Java itself; " +
				"or install Java, with `brew install openjdk` or from adoptium.net",
		}
	}
	return description, err
}

func findOrInstallJava(ctx context.Context, release int, notify sandbox.NotifyFunc) (string, error) {
	if java := findJava(ctx, release); java != "" {
		return java, nil
	}
	javaPackage := getJavaPackage(release)
	err := javaPackage.Install(ctx, notify, func(binDirectory string) bool {
		return queryJavaRelease(ctx, filepath.Join(binDirectory, "java")) >= release
	})
	return filepath.Join(javaPackage.GetBinDirectory(), "java"), err
}
