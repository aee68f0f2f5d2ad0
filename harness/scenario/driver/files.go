package driver

import (
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
)

// Files are the files that a scenario can read.
type Files struct {
	// DataBlocks has the contents of the data blocks by name. They shadow the files in Directory.
	DataBlocks map[string]string
	Directory  fs.FS
}

// Open opens the data block with that name, or else a regular file in the scenario's directory.
func (f Files) Open(name string) (io.ReadCloser, error) {
	name = path.Clean(name)
	if content, isDataBlock := f.DataBlocks[name]; isDataBlock {
		return io.NopCloser(strings.NewReader(content)), nil
	}
	if !fs.ValidPath(name) {
		return nil, fmt.Errorf("%s is outside the scenario's directory; use a path relative to the scenario", name)
	}
	info, err := fs.Stat(f.Directory, name)
	if err != nil || !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is neither a data block nor a regular file inside the scenario's directory", name)
	}
	return f.Directory.Open(name)
}
