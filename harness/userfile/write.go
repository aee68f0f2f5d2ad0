// Package userfile creates, replaces and watches the user's scenario files without losing an edit.
package userfile

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

// CreateExclusive writes a new file, and its directory. It returns an error if the file exists.
func CreateExclusive(name string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s already exists, and was not overwritten", name)
	}
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(name))
	}
	return nil
}

// ReplaceIfUnchanged atomically replaces a file whose content is still oldContent.
// It follows symbolic links and preserves the permissions.
func ReplaceIfUnchanged(name string, oldContent, newContent []byte) error {
	target, err := filepath.EvalSymlinks(name)
	if err != nil {
		return err
	}
	info, err := os.Stat(target)
	if err != nil {
		return err
	}
	if info.Mode().Perm()&0o200 == 0 {
		return fmt.Errorf("%s is read-only, and was not modified", name)
	}
	currentContent, err := os.ReadFile(target)
	if err != nil {
		return err
	}
	if !bytes.Equal(currentContent, oldContent) {
		return fmt.Errorf("%s changed during the run, and was not overwritten", name)
	}
	return renameio.WriteFile(target, newContent, info.Mode(), renameio.WithTempDir(filepath.Dir(target)))
}
