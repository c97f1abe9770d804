package presets

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"
)

const maxFileSize = 4 << 20

// Library is the built-in presets together with the user's file.
type Library struct {
	// Path is the user's file, whether or not it exists.
	Path string
	User *File
}

// Open reads the user's presets: the file at path, or with "" the default one, which may be missing.
func Open(dirs Dirs, path string) (*Library, error) { return open(dirs, path, Parse) }

func open(dirs Dirs, path string, parse func(name string, data []byte) (*File, error)) (*Library, error) {
	candidates := []string{path}
	if path == "" {
		candidates = []string{filepath.Join(dirs.Config, "presets.yaml"), filepath.Join(dirs.Config, "presets.yml")}
	}
	lib := &Library{Path: candidates[0], User: new(File)}
	found := false
	for _, candidate := range candidates {
		data, err := readFile(candidate)
		if path == "" && missing(err) {
			continue
		}
		if err != nil {
			return nil, err
		} else if found {
			return nil, fmt.Errorf("both %s and %s exist; keep one", lib.Path, candidate)
		}
		found, lib.Path = true, candidate
		if lib.User, err = parse(candidate, data); err != nil {
			return nil, err
		}
	}
	return lib, lib.Check()
}

// Check reports the first reference to a preset that does not exist.
func (l *Library) Check() error {
	check := func(names []Name) error {
		for _, name := range names {
			if _, ok := l.User.Presets[name.Name]; !ok && !IsBuiltin(name.Name) {
				return l.unknown(name)
			}
		}
		return nil
	}
	for _, auto := range l.User.AutoPresets {
		if err := check(auto.Presets); err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(l.User.Presets)) {
		if err := check(l.User.Presets[name].Include); err != nil {
			return err
		}
	}
	return nil
}

func (l *Library) unknown(name Name) error {
	return name.At.Errorf("%w", unknown("preset", name.Name, l.Names()))
}

// Names lists every preset, sorted.
func (l *Library) Names() []string {
	names := slices.AppendSeq(BuiltinNames(), maps.Keys(l.User.Presets))
	slices.Sort(names)
	return slices.Compact(names)
}

// Parts returns what a name stands for: the built-in preset, then the user's additions to it.
func (l *Library) Parts(name Name) ([]Preset, error) {
	var parts []Preset
	if IsBuiltin(name.Name) {
		preset, err := builtin(name.Name)
		if err != nil {
			return nil, err
		}
		parts = append(parts, preset)
	}
	if preset, ok := l.User.Presets[name.Name]; ok {
		parts = append(parts, preset)
	}
	if len(parts) == 0 {
		return nil, l.unknown(name)
	}
	return parts, nil
}

// readFile cannot be made to hang or to fill memory by what lies at path.
func readFile(path string) ([]byte, error) {
	f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular() && path != os.DevNull:
		return nil, fmt.Errorf("%s is not a regular file", path)
	case info.Size() > maxFileSize:
		return nil, fmt.Errorf("%s is larger than %d bytes", path, maxFileSize)
	}
	data := make([]byte, info.Size())
	_, err = io.ReadFull(f, data)
	return data, err
}

func missing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}
