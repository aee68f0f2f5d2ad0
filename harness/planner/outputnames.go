package planner

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"idlab/harness/lab"
	"idlab/harness/record"
	"idlab/harness/report/document"
	"idlab/harness/report/output"
)

// AssignOutputNames sets the Output of each job of a user scenario, so that no two files share a page
// with each other or with an experiment of the catalog. stored has the records already in directory;
// a file keeps the name that it has there.
func (c Catalog) AssignOutputNames(jobs []lab.Job, directory string, stored record.Set) error {
	// owners maps each used name to its source path hash. Names are in lower case, because some file systems ignore case.
	owners := map[string]string{}
	for _, r := range stored {
		if r.SourcePathHash != "" || !r.IsUserScenario {
			owners[strings.ToLower(r.Experiment)] = r.SourcePathHash
		}
	}
	for _, name := range append(c.ListNames(), output.SiteDirectory, filepath.Base(LocalResultsDirectory)) {
		owners[name] = ""
	}
	for i, job := range jobs {
		scenario, isScenario := job.Experiment.AsScenario()
		if !isScenario || scenario.UserPath == "" {
			continue
		}
		hash, err := hashSourcePath(scenario.UserPath, directory)
		if err != nil {
			return err
		}
		name := findUnusedName(job.Experiment.Name, scenario.UserPath, hash, owners)
		if index := slices.IndexFunc(stored, func(r *record.Record) bool { return r.SourcePathHash == hash }); index >= 0 {
			name = stored[index].Experiment
		}
		owners[strings.ToLower(name)] = hash
		linkBase, err := getLinkBase(scenario, filepath.Join(directory, name))
		if err != nil {
			return err
		}
		jobs[i].Output = lab.JobOutput{Name: name, SourcePathHash: hash, LinkBase: linkBase}
	}
	return nil
}

// findUnusedName tries name, then name prefixed with the file's directory, then name with a numeric suffix.
func findUnusedName(name, sourcePath, hash string, owners map[string]string) string {
	isAvailable := func(candidate string) bool {
		owner, isUsed := owners[strings.ToLower(candidate)]
		return !isUsed || owner == hash
	}
	if isAvailable(name) {
		return name
	}
	parent := filepath.Base(filepath.Dir(sourcePath))
	if candidate := parent + "-" + name; filepath.IsLocal(sourcePath) && !strings.HasPrefix(parent, ".") && isAvailable(candidate) {
		return candidate
	}
	for suffix := 2; ; suffix++ {
		if candidate := fmt.Sprintf("%s-%d", name, suffix); isAvailable(candidate) {
			return candidate
		}
	}
}

// getLinkBase returns the path from reportDirectory to the scenario's directory. It returns "" if the
// scenario has no relative link, so that a record contains a path only when its page needs one.
func getLinkBase(scenario *lab.Scenario, reportDirectory string) (string, error) {
	if !document.HasRelativeLinks(scenario.Document) {
		return "", nil
	}
	relativePath, err := getRelativePath(reportDirectory, filepath.Dir(scenario.UserPath))
	return filepath.ToSlash(relativePath), err
}

// hashSourcePath returns a digest of a scenario's path relative to the results directory. It stays
// the same if both are moved together, and does not reveal either path.
func hashSourcePath(sourcePath, directory string) (string, error) {
	relativeDirectory, err := getRelativePath(directory, filepath.Dir(sourcePath))
	relativePath := filepath.ToSlash(filepath.Join(relativeDirectory, filepath.Base(sourcePath)))
	return fmt.Sprintf("%.6x", sha256.Sum256([]byte(relativePath))), err
}

// getRelativePath is filepath.Rel after resolving symbolic links.
func getRelativePath(baseDirectory, targetDirectory string) (string, error) {
	base, err := resolveDirectory(baseDirectory)
	if err != nil {
		return "", err
	}
	target, err := resolveDirectory(targetDirectory)
	if err != nil {
		return "", err
	}
	return filepath.Rel(base, target)
}

// resolveDirectory returns the absolute path without symbolic links. The last components need not exist.
func resolveDirectory(directory string) (string, error) {
	directory, err := filepath.Abs(directory)
	if err != nil {
		return "", err
	}
	if resolved, err := filepath.EvalSymlinks(directory); err == nil {
		return resolved, nil
	}
	parent, err := resolveDirectory(filepath.Dir(directory))
	return filepath.Join(parent, filepath.Base(directory)), err
}

// FindRecords returns the records of experiment among stored, the records in directory. A user scenario
// is matched by its path or, since it may have been moved, by its fingerprint, or else by its name.
func FindRecords(experiment *lab.Experiment, directory string, stored record.Set) (record.Set, error) {
	scenario, isScenario := experiment.AsScenario()
	if !isScenario || scenario.UserPath == "" {
		return stored.Filter(func(r *record.Record) bool { return r.Experiment == experiment.Name && !r.IsUserScenario }), nil
	}
	hash, err := hashSourcePath(scenario.UserPath, directory)
	if err != nil {
		return nil, err
	}
	candidates := stored.Filter(func(r *record.Record) bool { return r.IsUserScenario && r.Scenario == scenario.FileName })
	for _, isMatch := range []func(*record.Record) bool{
		func(r *record.Record) bool { return r.SourcePathHash == hash },
		func(r *record.Record) bool { return r.Fingerprint == scenario.Fingerprint },
		func(r *record.Record) bool { return r.Experiment == experiment.Name },
	} {
		if index := slices.IndexFunc(candidates, isMatch); index >= 0 {
			return candidates.Filter(func(r *record.Record) bool { return r.Experiment == candidates[index].Experiment }), nil
		}
	}
	return nil, nil
}
