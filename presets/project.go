package presets

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
)

// ProjectFile is the name of a project's own presets.
const ProjectFile = ".guard.yaml"

// projectFile may hold a preset's keys directly, or the layout of the user's file.
type projectFile struct {
	Preset
	File
}

// useProjectFile applies the .guard.yaml of each folder from the repository's root down to the project.
func (r *resolver) useProjectFile() error {
	dirs := []string{r.Project}
	for dir := r.Project; r.Repo.WorkTree != "" && dir != r.Repo.WorkTree; {
		dir = filepath.Dir(dir)
		dirs = append(dirs, dir)
	}
	r.tighten = true
	for _, dir := range slices.Backward(dirs) {
		if err := r.tightenFrom(filepath.Join(dir, ProjectFile)); err != nil {
			return err
		}
	}
	return nil
}

func (r *resolver) tightenFrom(path string) error {
	data, err := readFile(path)
	if missing(err) {
		return nil
	} else if err != nil {
		return err
	}
	var file projectFile
	target := r.linker.follow(path)
	if err := decode(path, data, &file); err != nil {
		if !r.Readable(target.path) { // the fault would quote it, and a link in a repository can lead to a secret
			return fmt.Errorf("%s leads to %s, which is no valid %s", path, target.path, ProjectFile)
		}
		return err
	}
	r.limit(target, Read, ProjectFile)

	// The file's own presets always apply, so a reference to one of them has nothing left to do.
	own := func(name Name) bool { _, ok := file.Presets[name.Name]; return ok }
	file.Include = append(file.Include, r.automatic(&file.File)...)
	all := []Preset{file.Preset}
	for _, name := range slices.Sorted(maps.Keys(file.Presets)) {
		all = append(all, file.Presets[name])
	}
	for _, preset := range all {
		preset.Include = slices.DeleteFunc(preset.Include, own)
		if err := r.apply(&preset, ProjectFile); err != nil {
			return err
		}
	}
	return nil
}
