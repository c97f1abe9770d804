package restore

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"guard/internal/gitfile"
	"guard/internal/gitfile/reftable"
)

// refs is the refs that a work tree sees at one time, in either of git's formats.
type refs struct {
	text           func(path string) string
	common, gitDir string
	// tables has the stack of each of the two folders, or nil for one that cannot be read. It is nil if refs are files.
	tables map[string]*reftable.Stack
	packed map[string]string
	// valid says that packed-refs is absent or well-formed.
	valid bool
}

func (r *repo) readRefs(text func(string) string, inTables bool) refs {
	x := refs{text: text, common: r.common, gitDir: r.gitDir}
	if !inTables {
		x.packed, x.valid = gitfile.PackedRefs(text(r.common + "/packed-refs"))
		return x
	}
	x.tables = map[string]*reftable.Stack{}
	for _, dir := range slices.Compact([]string{r.common, r.gitDir}) {
		x.tables[dir] = reftable.Read(func(name string) string { return text(tablePath(dir, name)) }, maxRead, true)
	}
	return x
}

func tablePath(dir, name string) string { return dir + "/" + reftable.Dir + "/" + name }

// bothRefs reads the refs of the snapshot and of the project. `git refs migrate` may have come between them.
func (r *repo) bothRefs() (old, now refs) {
	was := gitfile.Ref(r.oldText(r.common + "/HEAD"))
	is := cmp.Or(gitfile.Ref(r.present.text(r.common+"/HEAD")), was)
	return r.readRefs(r.oldText, was == reftable.Stub), r.readRefs(r.present.text, is == reftable.Stub)
}

// home returns the folder that keeps a ref. Each work tree has its own HEAD, and others like it.
func (x refs) home(name string) string {
	if strings.HasPrefix(name, "refs/") {
		return x.common
	}
	return x.gitDir
}

// file returns the file that changes when a ref is set.
func (x refs) file(name string) string {
	if x.tables != nil {
		return tablePath(x.home(name), reftable.List)
	}
	return x.home(name) + "/" + name
}

// loose is get without packed-refs.
func (x refs) loose(name string) reftable.Ref {
	if x.tables == nil {
		return reftable.Ref{Value: gitfile.Ref(x.text(x.file(name)))}
	} else if stack := x.tables[x.home(name)]; stack != nil {
		return stack.Refs[name]
	}
	return reftable.Ref{}
}

func (x refs) get(name string) string { return cmp.Or(x.loose(name).Value, x.packed[name]) }

func (x refs) logFile(name string) string { return x.home(name) + "/logs/" + name }

func (x refs) log(name string) []gitfile.Move {
	if x.tables == nil {
		return gitfile.Reflog(x.text(x.logFile(name)))
	} else if stack := x.tables[x.home(name)]; stack != nil {
		return stack.Log(name)
	}
	return nil
}

// inTable returns the sorted names of the refs in a folder's stack.
func (x refs) inTable(dir string) []string {
	if stack := x.tables[dir]; stack != nil {
		return slices.Sorted(maps.Keys(stack.Refs))
	}
	return nil
}

// newTable collects the changes to one stack, which take effect together.
type newTable struct {
	reftable.Update
	onto   *reftable.Stack
	labels []string
	step   Step
}

// setRef plans to give a ref a value, and reports whether that can be done and is among the paths asked for.
func (r *repo) setRef(name string, ref reftable.Ref, step Step) bool {
	path := r.now.file(name)
	if r.now.tables == nil {
		step.locks = true
		r.put(path, []byte(ref.Value+"\n"), step)
		return r.steps[path].Path != ""
	}
	t := r.newTable(name)
	if t == nil {
		return false
	}
	t.Refs[name] = ref
	t.step.loss, t.step.minor = t.step.loss || step.loss, t.step.minor && step.minor
	if step.Label != "" {
		t.labels = append(t.labels, step.Label)
	}
	return true
}

// setLog plans to replace a ref's log.
func (r *repo) setLog(name string, moves []gitfile.Move) {
	if slices.Equal(moves, r.now.log(name)) {
		return
	} else if r.now.tables == nil {
		text := []byte{}
		for _, m := range moves {
			text = append(text, m.String()...)
		}
		r.put(r.now.logFile(name), text, Step{minor: true})
	} else if t := r.newTable(name); t != nil {
		t.Logs[name] = moves
	}
}

func (r *repo) newTable(name string) *newTable {
	dir := r.now.home(name)
	if r.newTables[dir] == nil && r.now.tables[dir] != nil && !r.mended[dir] && r.covers(r.now.file(name)) {
		update := reftable.Update{Refs: map[string]reftable.Ref{}, Logs: map[string][]gitfile.Move{}}
		r.newTables[dir] = &newTable{Update: update, onto: r.now.tables[dir], step: Step{minor: true, locks: true}}
	}
	return r.newTables[dir]
}

// mendTables has each stack that can no longer be read come back as it was.
func (r *repo) mendTables() {
	for dir, stack := range r.now.tables {
		list := tablePath(dir, reftable.List)
		if stack != nil || r.old.tables[dir] == nil || !r.losing && !r.salvages(list, r.was(list)) {
			continue
		}
		r.mended[dir], r.now.tables[dir] = true, r.old.tables[dir]
		for name := range strings.FieldsSeq(r.oldText(list)) {
			if path := tablePath(dir, name); r.present.text(path) != r.oldText(path) {
				r.put(path, nil, Step{loss: true})
			}
		}
		if step := (Step{loss: true, locks: true}); r.present.text(list) != r.oldText(list) {
			step.Label = "the refs in " + r.snap.Short(dir)
			r.put(list, nil, step)
		}
	}
}

// planTables puts one table on each stack that changes, as git does. The tables that are there stay untouched.
func (r *repo) planTables() {
	for dir, t := range r.newTables {
		delete(r.newTables, dir) // the work trees share them
		name, data, ok := t.onto.Table(t.Update)
		if !ok {
			r.note("The refs in %s stay as they are: there are too many changes for one table.", r.snap.Short(dir))
			continue
		}
		list := tablePath(dir, reftable.List)
		t.step.Label = strings.Join(t.labels, "; ")
		r.put(tablePath(dir, name), data, Step{minor: true})
		r.put(list, []byte(strings.TrimSuffix(r.present.text(list), "\n")+"\n"+name+"\n"), t.step)
	}
}
