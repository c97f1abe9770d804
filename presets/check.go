package presets

import (
	"maps"
	"slices"
)

// CheckAll is Check, and also finds the faults that would show only once a preset is turned on.
func (l *Library) CheckAll() error {
	if err := l.Check(); err != nil {
		return err
	}
	r := &resolver{Policy: &Policy{Project: "/"}, library: l, linker: newLinker(), userEnv: Env{"HOME": "/"}}
	for _, name := range slices.Sorted(maps.Keys(l.User.Presets)) {
		if err := r.use(Name{Name: name}); err != nil {
			return err
		}
	}
	return nil
}
