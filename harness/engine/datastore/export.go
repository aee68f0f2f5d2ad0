package datastore

import (
	"context"
	"fmt"
	"path"
	"strings"
)

// ExportEntities exports a project with the emulator's export API, and returns the path of the metadata file.
func (e *Emulator) ExportEntities(ctx context.Context, project string) (string, error) {
	e.exportCount++
	directory, name := e.GetLayout().Directory, fmt.Sprintf("export%d", e.exportCount)
	if e.config.distribution == &firestoreEmulator {
		err := e.postJSON(ctx, "/emulator/v1/projects/"+project+":export",
			map[string]string{"database": formatDatabasePath(project), "export_directory": directory, "export_name": name})
		return path.Join(directory, name, name+".overall_export_metadata"), err
	}
	if err := e.postJSON(ctx, "/v1/projects/"+project+":export", map[string]string{"output_url_prefix": path.Join(directory, name)}); err != nil {
		return "", err
	}
	// This emulator names the file after the current time, and its response does not contain the name.
	file, err := e.RunCommand(ctx, []string{"/bin/sh", "-c", "echo " + name + "/*/*.overall_export_metadata"})
	return path.Join(directory, strings.TrimSpace(file)), err
}

// ImportEntities imports the export that has the given metadata file into project.
func (e *Emulator) ImportEntities(ctx context.Context, project, file string) error {
	endpoint, fields := "/v1/projects/"+project+":import", map[string]string{"input_url": file}
	if e.config.distribution == &firestoreEmulator {
		endpoint, fields = "/emulator"+endpoint, map[string]string{"database": formatDatabasePath(project), "export_directory": file}
	}
	return e.postJSON(ctx, endpoint, fields)
}

func formatDatabasePath(project string) string { return "projects/" + project + "/databases/" }
