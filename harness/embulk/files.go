package embulk

import (
	"compress/gzip"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
)

// Sources are the only inputs that a configuration may read.
type Sources struct {
	// DataBlocks holds a scenario's data blocks by name. They are plain UTF-8, regardless of the decoder and charset.
	DataBlocks map[string]string
	// Directory is the scenario's directory, or nil. Data blocks take precedence over its files.
	Directory fs.FS
}

// FindFiles sets Job.Files to the files that match path_prefix, ordered by name. A path from another machine, such as
// /var/data/users_, matches the data blocks that start with a suffix of it.
func (c *Config) FindFiles(sources Sources) error {
	if c.PathPrefix == "" {
		return nil // ParseConfig has reported the error
	}
	cleanPath := path.Clean(c.PathPrefix)
	prefix := cleanPath
	if strings.HasSuffix(c.PathPrefix, "/") || cleanPath == "." {
		prefix = strings.TrimPrefix(cleanPath+"/", "./")
	}
	files := sources.findDataBlocks(prefix)
	if files == nil && fs.ValidPath(cleanPath) && sources.Directory != nil {
		files = c.findInDirectory(sources.Directory, prefix)
	}
	for _, rest, _ := strings.Cut(prefix, "/"); files == nil && rest != ""; _, rest, _ = strings.Cut(rest, "/") {
		files = sources.findDataBlocks(rest)
	}
	switch {
	case files == nil && !fs.ValidPath(cleanPath):
		return fmt.Errorf("%s is outside the scenario's directory, and no data block starts with %q",
			c.PathPrefix, prefix[strings.LastIndex(cleanPath, "/")+1:])
	case files == nil:
		return fmt.Errorf("no data block or file in the scenario's directory starts with %q", c.PathPrefix)
	case c.Job.isSample:
		return c.Job.readSampleHeader(files[0])
	}
	c.Job.Files = files
	return nil
}

func (s Sources) findDataBlocks(prefix string) (files []File) {
	for _, name := range slices.Sorted(maps.Keys(s.DataBlocks)) {
		if strings.HasPrefix(name, prefix) {
			files = append(files, NewInlineFiles(name, s.DataBlocks[name])...)
		}
	}
	return files
}

// findInDirectory returns nil if a match cannot be read, such as a symbolic link that leaves directory.
func (c *Config) findInDirectory(directory fs.FS, prefix string) (files []File) {
	start := path.Dir(prefix)
	err := fs.WalkDir(directory, start, func(name string, entry fs.DirEntry, err error) error {
		matches := strings.HasPrefix(name, prefix)
		switch {
		case err != nil:
			return err
		case entry.IsDir() && !matches && name != start:
			return fs.SkipDir
		case entry.IsDir() || !matches:
			return nil
		}
		info, err := fs.Stat(directory, name)
		if err == nil && info.Mode().IsRegular() {
			files = append(files, File{name, func() (io.ReadCloser, error) { return c.openFile(directory, name) }})
		}
		return err
	})
	if err != nil {
		return nil
	}
	return files
}

// openFile returns a reader that decodes the file to UTF-8.
func (c *Config) openFile(directory fs.FS, name string) (io.ReadCloser, error) {
	file, err := directory.Open(name)
	if err != nil {
		return nil, err
	}
	var decoded io.Reader = file
	if c.isGzipped {
		decoded, err = gzip.NewReader(file)
		if err != nil {
			_ = file.Close()
			return nil, fmt.Errorf("the file is not in gzip format, %w", ErrEmbulkWouldFail)
		}
	}
	if c.charset != nil {
		decoded = c.charset.NewDecoder().Reader(decoded)
	}
	return decodedFile{decoded, file}, nil
}

type decodedFile struct {
	io.Reader
	io.Closer
}
