package restore

import (
	"cmp"
	"encoding/hex"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/gitfile"
	"guard/internal/gitfile/reftable"
	"guard/internal/hint"
	"guard/internal/undo"
	"guard/internal/undo/tree"
)

const stashRef = "refs/stash"

// commit resolves the value of HEAD.
func commit(head string, get func(name string) string) string {
	if name, ok := strings.CutPrefix(head, "ref: "); ok && gitfile.IsRefName(name) {
		head = get(name)
	}
	if !gitfile.IsID(head) {
		return ""
	}
	return head
}

// planRefs restores a ref only if it is gone, or still where the discard left it. The reflog tells which.
func (r *repo) planRefs() {
	if !r.asked() || !r.losing && !r.reverting && !r.paths.Touches(r.workTree) {
		return
	}
	r.old, r.now = r.bothRefs()
	r.mendTables()
	was, is := r.old.get("HEAD"), r.now.get("HEAD")
	r.oldHead = commit(was, r.old.get)
	moves := r.since("HEAD")
	discard := r.discardIn(moves)
	if r.leftHead, r.moved = r.oldHead, len(discard) > 0 || r.direct && r.scope.Resets > 0; len(discard) > 0 {
		r.leftHead = discard[len(discard)-1].New
	}

	if r.final == nil {
		r.planShared(discard, strings.TrimPrefix(was, "ref: "))
	}

	settled := len(discard) > 0 && len(discard) == len(moves)
	switch {
	case was == is || was == "":
	case is == "" && r.losing, settled && commit(is, r.now.get) == r.leftHead:
		r.setRef("HEAD", reftable.Ref{Value: was}, Step{Label: "HEAD, at " + describe(was), loss: true})
		is = was
	case r.reach == whole || r.moved:
		r.note("HEAD stays at %s. In the snapshot it was at %s.", describe(is), describe(was))
	}
	r.sameHead = r.oldHead == commit(is, func(name string) string { return cmp.Or(r.final[name], r.now.get(name)) })
	if settled && r.sameHead && is == was { // all of HEAD's moves are taken back
		r.setLog("HEAD", r.old.log("HEAD"))
	}
	r.planStateRefs()
}

// planStateRefs is for reftables, which hold refs such as CHERRY_PICK_HEAD that are otherwise files.
func (r *repo) planStateRefs() {
	for _, name := range r.old.inTable(r.gitDir) {
		was, is := r.old.loose(name), r.now.get(name)
		if isState(name) && !strings.Contains(name, "/") && was.Value != is && r.resumes(is == "" && r.salvages(r.now.file(name), tree.Entry{})) {
			r.setRef(name, was, Step{minor: true})
		}
	}
}

// planShared decides about the branches, tags and stashes.
func (r *repo) planShared(discard []gitfile.Move, checkedOut string) {
	if path := r.common + "/packed-refs"; r.losing && len(r.old.packed) > 0 && r.now.tables == nil && (!r.now.valid || r.present.text(path) == "") {
		r.put(path, nil, Step{Label: "the packed branches and tags", loss: true, locks: true})
		r.now.packed = r.old.packed
	}
	names := slices.AppendSeq(r.old.inTable(r.common), maps.Keys(r.old.packed))
	r.past.walk("refs", r.was(r.common+"/refs"), func(name string, _ tree.Entry) { names = append(names, name) })
	r.final = map[string]string{}
	for _, name := range tree.NewPaths(names) {
		if gitfile.IsRefName(name) && name != stashRef {
			r.final[name] = r.planRef(name, discard, name == checkedOut)
		}
	}
	if r.losing && r.old.get(stashRef) != "" {
		r.planStash()
	}
}

// planRef decides about one ref, and returns the value that it will have.
func (r *repo) planRef(name string, discard []gitfile.Move, checkedOut bool) string {
	was, is := r.old.get(name), r.now.get(name)
	if was == "" || was == is {
		return is
	}
	kept := strings.HasPrefix(name, "refs/heads/") || strings.HasPrefix(name, "refs/tags/")
	gone := is == "" || r.now.loose(name).Value == "" && r.present.find(r.common+"/packed-refs").Kind == tree.None
	switch {
	case gone && !r.losing:
		return is
	case gone && r.blocked(name):
		r.note("%s is not restored, as a newer one has taken its name. It was at %s.", label(name), describe(was))
		return is
	case gone:
		r.revived = append(r.revived, name)
	case !r.leftBy(discard, name, was, is):
		if kept && (r.reach == whole || len(r.scope.Refs) > 0 && r.losing || r.moved && checkedOut || r.snap.Kind == undo.Undo && r.paths.Has(r.now.file(name))) {
			short := strings.SplitN(name, "/", 3)[2]
			r.note("%s has moved since, so it stays at %s. In the snapshot it was at %s. To have both: git branch %s %s",
				label(name), describe(is), describe(was), hint.Word(short+"-"+r.snap.ID), describe(was))
		}
		return is
	}
	if !r.setRef(name, reftable.Ref{Value: was, Peeled: r.old.loose(name).Peeled}, Step{Label: label(name) + ", at " + describe(was), loss: kept}) {
		return is
	}
	if !gone || r.now.log(name) == nil {
		r.setLog(name, r.old.log(name))
	}
	return was
}

// blocked reports whether a ref's name is a folder of a newer one, or the other way round.
func (r *repo) blocked(name string) bool {
	for dir := filepath.Dir(name); dir != "refs"; dir = filepath.Dir(dir) {
		if r.now.get(dir) != "" {
			return true
		}
	}
	if r.liveRefs == nil {
		r.liveRefs = tree.NewPaths(r.now.inTable(r.common), slices.Collect(maps.Keys(r.now.packed)))
	}
	return r.liveRefs.Below(name) || r.present.holdsFile(r.common+"/"+name)
}

// since returns what a reflog has gained since the snapshot. If it has lost anything, it tells nothing.
func (r *repo) since(name string) []gitfile.Move {
	old, now := r.old.log(name), r.now.log(name)
	if len(now) < len(old) || !slices.Equal(old, now[:len(old)]) {
		return nil
	}
	return now[len(old):]
}

func isReset(m gitfile.Move) bool { return strings.HasPrefix(m.Message, "reset: ") }

func isSwitch(m gitfile.Move) bool {
	return strings.HasPrefix(m.Message, "checkout: ") || strings.HasPrefix(m.Message, "rebase (abort): ")
}

// discardIn returns those of HEAD's moves since the snapshot that its command accounts for.
func (r *repo) discardIn(moves []gitfile.Move) []gitfile.Move {
	resets, switches := r.scope.Resets, r.scope.Switches
	switch {
	case r.direct:
	case r.reverting:
		// --recurse-submodules moves HEAD, without a message, to the commit that the outer repository records.
		outer := r.repoAt(filepath.Dir(r.workTree))
		if outer == nil || len(moves) == 0 || moves[0].Message != "" ||
			moves[0].New != hex.EncodeToString([]byte(outer.newIndex().file(outer.name(r.workTree)).ID)) {
			return nil
		}
		return moves[:1]
	case r.reach == whole && len(moves) == 1: // a reset that the hook did not see
		resets, switches = 1, false
	default:
		return nil
	}
	for i, m := range moves {
		switch {
		case isReset(m) && resets > 0:
			resets--
		case isSwitch(m) && resets > 0: // on the way, as in `git switch main && git reset --hard origin/main`
		case isSwitch(m) && switches:
			switches = false
		default:
			return moves[:i]
		}
	}
	return moves
}

// leftBy reports whether the discard, and nothing else, took a branch from was to is.
func (r *repo) leftBy(discard []gitfile.Move, name, was, is string) bool {
	moves := r.since(name)
	if len(moves) == 0 || moves[0].Old != was || moves[len(moves)-1].New != is {
		return false
	}
	return !slices.ContainsFunc(moves, func(m gitfile.Move) bool {
		recreated := func(d gitfile.Move) bool { // by `git switch -f -C`
			return strings.HasPrefix(m.Message, "branch: Reset") && d.New == m.New && strings.HasSuffix(d.Message, " to "+strings.TrimPrefix(name, "refs/heads/"))
		}
		return !slices.Contains(discard, m) && !slices.ContainsFunc(discard, recreated)
	})
}

// planStash puts dropped stashes back among those that are there.
func (r *repo) planStash() {
	stashes, now := r.old.log(stashRef), r.now.log(stashRef)
	in := func(list []gitfile.Move) func(gitfile.Move) bool {
		return func(m gitfile.Move) bool {
			return slices.ContainsFunc(list, func(o gitfile.Move) bool { return o.New == m.New })
		}
	}
	dropped := slices.DeleteFunc(slices.Clone(stashes), in(now))
	if len(stashes) == 0 || len(dropped) == 0 && r.now.get(stashRef) != "" {
		return
	}
	stashes = append(stashes, slices.DeleteFunc(now, in(stashes))...)
	for i := 1; i < len(stashes); i++ {
		stashes[i].Old = stashes[i-1].New // or git warns of a gap
	}
	var messages []string
	for _, m := range dropped {
		messages = append(messages, m.Message)
	}
	r.setLog(stashRef, stashes)
	r.setRef(stashRef, reftable.Ref{Value: stashes[len(stashes)-1].New}, Step{Label: "stash (" + strings.Join(messages, "; ") + ")", loss: true})
}

// lacksHead reports whether the commit that was checked out can no longer be read.
func (r *repo) lacksHead() bool { return r.oldHead != "" && r.committed() == nil }

func label(ref string) string {
	if name, ok := strings.CutPrefix(ref, "refs/heads/"); ok {
		return "branch " + name
	} else if name, ok := strings.CutPrefix(ref, "refs/tags/"); ok {
		return "tag " + name
	}
	return ref
}

func describe(value string) string {
	if name, ok := strings.CutPrefix(value, "ref: "); ok {
		return label(name)
	}
	return cmp.Or(value[:min(len(value), 12)], "nothing")
}
