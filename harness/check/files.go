package check

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"idlab/harness/planner"
	"idlab/harness/report/output"
)

// input is a file to check, or a path that could not be expanded to files.
type input struct {
	path string
	err  error
}

// listInputs expands the directories among paths, and removes duplicates. It omits templatePath from a directory.
func listInputs(paths []string, templatePath string) (inputs []input) {
	for _, path := range paths {
		path = filepath.Clean(path)
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			inputs = append(inputs, listDirectory(path, templatePath)...)
		} else {
			inputs = append(inputs, input{path, validateFile(path)})
		}
	}
	isListed := map[string]bool{}
	return slices.DeleteFunc(inputs, func(candidate input) bool {
		resolvedPath := resolvePath(candidate.path)
		isDuplicate := isListed[resolvedPath]
		isListed[resolvedPath] = true
		return isDuplicate
	})
}

// listDirectory returns the Markdown files under root in lexical order, except hidden files and generated pages.
func listDirectory(root, templatePath string) (inputs []input) {
	// With a trailing separator, WalkDir follows a root that is a symbolic link.
	walkRoot, resolvedTemplatePath := root+string(filepath.Separator), resolvePath(templatePath)
	_ = filepath.WalkDir(walkRoot, func(path string, entry fs.DirEntry, err error) error { // the function returns no error
		switch {
		case err != nil:
			inputs = append(inputs, input{filepath.Clean(path), err})
		case path == walkRoot:
		case entry.IsDir() && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "node_modules"):
			return filepath.SkipDir
		case entry.IsDir(), strings.HasPrefix(entry.Name(), "."), !planner.IsScenarioPath(path):
		case resolvePath(path) != resolvedTemplatePath && !isGeneratedPage(path):
			inputs = append(inputs, input{path, validateFile(path)})
		}
		return nil
	})
	if inputs == nil {
		return []input{{root, fmt.Errorf("%s: the directory has no Markdown file to check", root)}}
	}
	return inputs
}

func validateFile(path string) error {
	info, err := os.Stat(path)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("%s: %w", path, pathErr.Err)
	}
	if err == nil && (!info.Mode().IsRegular() || !planner.IsScenarioPath(path)) {
		return fmt.Errorf("%s: expected a directory, or a regular file whose name ends in .md or .markdown", path)
	}
	return err
}

// resolvePath returns the absolute path with the symbolic links of its directory resolved, as far as that is possible.
func resolvePath(path string) string {
	if absolutePath, err := filepath.Abs(path); err == nil {
		path = absolutePath
	}
	if directory, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
		return filepath.Join(directory, filepath.Base(path))
	}
	return path
}

// isGeneratedPage reports whether path is an index page or an experiment's page that idlab wrote.
func isGeneratedPage(path string) bool {
	directory, name := filepath.Split(resolvePath(path))
	return (&output.Directory{Path: directory}).HasGeneratedFile(name) ||
		(&output.Directory{Path: filepath.Join(directory, "..")}).HasGeneratedFile(filepath.Base(directory)+"/"+name)
}
