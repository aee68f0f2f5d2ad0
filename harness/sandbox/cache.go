package sandbox

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// GetCachePath returns the path of an entry in the user's cache directory.
func GetCachePath(name string) (string, error) {
	directory, err := os.UserCacheDir()
	return filepath.Join(directory, "idlab", name), err
}

// GetCachePathForFiles returns the path of an entry that is keyed by the names, sizes and modification times of files,
// or "" if there is no cache directory.
func GetCachePathForFiles(kind string, files ...string) string {
	hash := sha256.New()
	for _, file := range files {
		if info, err := os.Stat(file); err == nil {
			_, _ = fmt.Fprintln(hash, file, info.Size(), info.ModTime().Unix())
		}
	}
	path, err := GetCachePath(fmt.Sprintf("%s-%x", kind, hash.Sum(nil)[:6]))
	if err != nil {
		return ""
	}
	return path
}

// withCacheLock runs work while holding the entry's file lock, which excludes other goroutines and processes.
func withCacheLock(ctx context.Context, entry string, work func() error) error {
	if err := os.MkdirAll(filepath.Dir(entry), 0o700); err != nil {
		return err
	}
	lock := flock.New(entry + ".lock")
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); err != nil {
		return err
	}
	return errors.Join(work(), lock.Unlock())
}

// CreateCacheEntry creates an entry atomically, unless it exists. fill writes to a temporary path.
func CreateCacheEntry(ctx context.Context, entry string, fill func(temporaryPath string) error) error {
	return withCacheLock(ctx, entry, func() error {
		if PathExists(entry) {
			return nil
		}
		temporaryPath := entry + ".partial"
		if err := os.RemoveAll(temporaryPath); err != nil {
			return err
		}
		if err := fill(temporaryPath); err != nil {
			return errors.Join(err, os.RemoveAll(temporaryPath))
		}
		return os.Rename(temporaryPath, entry)
	})
}

// DeleteCacheEntry deletes an entry atomically.
func DeleteCacheEntry(ctx context.Context, entry string) error {
	return withCacheLock(ctx, entry, func() error {
		if !PathExists(entry) {
			return nil
		}
		temporaryPath := entry + ".partial"
		return errors.Join(os.RemoveAll(temporaryPath), os.Rename(entry, temporaryPath), os.RemoveAll(temporaryPath))
	})
}

// PathExists reports whether a file or directory exists.
func PathExists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
