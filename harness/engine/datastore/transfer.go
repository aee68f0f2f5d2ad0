package datastore

import (
	"context"
	"crypto/rand"
	"path"
	"strings"
)

// ImportEntitiesFrom exports source and imports it into d. It copies the exported files, because the two emulators may
// run in containers that share no file system.
func (d *Database) ImportEntitiesFrom(ctx context.Context, source *Database) error {
	from, to := source.emulator, d.emulator
	metadata, err := from.ExportEntities(ctx, source.Name)
	if err != nil {
		return err
	}
	name := "carried-" + strings.ToLower(rand.Text()[:8])
	archivePath, importDirectory := path.Join(from.GetLayout().Directory, name+".tar"), path.Join(to.GetLayout().Directory, name)
	if _, err := from.RunCommand(ctx, []string{"tar", "-cf", archivePath, "-C", path.Dir(metadata), "."}); err != nil {
		return err
	}
	archive, err := from.ReadFile(ctx, archivePath)
	if err != nil {
		return err
	}
	if err := to.WriteFile(ctx, importDirectory+".tar", archive); err != nil {
		return err
	}
	if _, err := to.RunCommand(ctx, []string{"/bin/sh", "-c", `mkdir "$0" && tar -xof "$0.tar" -C "$0"`, importDirectory}); err != nil {
		return err
	}
	return to.ImportEntities(ctx, d.Name, path.Join(importDirectory, path.Base(metadata)))
}
