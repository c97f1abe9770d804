package restore

import (
	"cmp"
	"encoding/hex"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/gitfile"
	"guard/internal/gitobj"
	"guard/internal/hint"
	"guard/internal/undo"
	"guard/internal/undo/tree"
)

const stashRef = "refs/stash"

// refs is the refs of a repository at one time.
type refs struct {
	text   func(path string) string
	common string
	packed map[string]string
	// valid says that packed-refs is absent or well-formed.
	valid bool
}

func readRefs(common string, text func(string) string) refs {
	packed, valid := gitfile.PackedRefs(text(common + "/packed-refs"))
	return refs{text, common, packed, valid}
}

func (r refs) loose(name string) string { return gitfile.Ref(r.text(r.common + "/" + name)) }

func (r refs) get(name string) string { return cmp.Or(r.loose(name), r.packed[name]) }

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
	old, now := readRefs(r.common, r.oldText), readRefs(r.common, r.present.text)
	was, is := gitfile.Ref(r.oldText(r.gitDir+"/HEAD")), gitfile.Ref(r.present.text(r.gitDir+"/HEAD"))
	r.oldHead = commit(was, old.get)
	moves := r.since(r.gitDir + "/logs/HEAD")
	discard := r.discardIn(moves)
	if r.leftHead, r.moved = r.oldHead, len(discard) > 0 || r.direct && r.scope.Resets > 0; len(discard) > 0 {
		r.leftHead = discard[len(discard)-1].New
	}

	if r.final == nil {
		r.planShared(old, now, discard, strings.TrimPrefix(was, "ref: "))
	}

	settled := len(discard) > 0 && len(discard) == len(moves)
	switch {
	case was == is || was == "":
	case is == "" && r.losing, settled && commit(is, now.get) == r.leftHead:
		r.put(r.gitDir+"/HEAD", nil, Step{Label: "HEAD, at " + describe(was), loss: true})
		is = was
	case r.reach == whole || r.moved:
		r.note("HEAD stays at %s. In the snapshot it was at %s.", describe(is), describe(was))
	}
	r.sameHead = r.oldHead == commit(is, func(name string) string { return cmp.Or(r.final[name], now.get(name)) })
	r.unmoves = settled && r.sameHead && is == was
}

// planShared decides about the branches, tags and stashes.
func (r *repo) planShared(old, now refs, discard []gitfile.Move, checkedOut string) {
	if path := r.common + "/packed-refs"; r.losing && len(old.packed) > 0 && (!now.valid || r.present.text(path) == "") {
		r.put(path, nil, Step{Label: "the packed branches and tags", loss: true})
		now.packed = old.packed
	}
	r.final = maps.Clone(old.packed)
	r.past.walk("refs", r.was(r.common+"/refs"), func(name string, _ tree.Entry) { r.final[name] = "" })
	for _, name := range slices.Sorted(maps.Keys(r.final)) {
		if gitfile.IsRefName(name) && name != stashRef {
			r.final[name] = r.planRef(name, old, now, discard, name == checkedOut)
		}
	}
	if r.losing && old.get(stashRef) != "" {
		r.planStash()
	}
	if list := r.common + "/reftable/tables.list"; r.opaque && (r.losing || r.moved) && r.present.text(list) != "" && r.present.text(list) != r.oldText(list) {
		r.note("Branches and stashes stay as they are: this repository keeps them in the reftable format. `git reflog` and `git fsck --lost-found` find their commits.")
	}
}

// planRef decides about one ref, and returns the value that it will have.
func (r *repo) planRef(name string, old, now refs, discard []gitfile.Move, checkedOut bool) string {
	was, is := old.get(name), now.get(name)
	if was == "" || was == is {
		return is
	}
	kept := strings.HasPrefix(name, "refs/heads/") || strings.HasPrefix(name, "refs/tags/")
	switch gone := is == "" || now.loose(name) == "" && r.present.find(r.common+"/packed-refs").Kind == tree.None; {
	case gone && !r.losing:
		return is
	case gone && r.blocked(name, now):
		r.note("%s is not restored, as a newer one has taken its name. It was at %s.", label(name), describe(was))
		return is
	case gone:
		r.revived = append(r.revived, name)
	case r.leftBy(discard, name, was, is):
		r.rewound = append(r.rewound, name)
	default:
		if kept && (r.reach == whole || len(r.scope.Refs) > 0 && r.losing || r.moved && checkedOut || r.snap.Kind == undo.Undo && r.paths.Has(r.common+"/"+name)) {
			short := strings.SplitN(name, "/", 3)[2]
			r.note("%s has moved since, so it stays at %s. In the snapshot it was at %s. To have both: git branch %s %s",
				label(name), describe(is), describe(was), hint.Word(short+"-"+r.snap.ID), describe(was))
		}
		return is
	}
	if r.put(r.common+"/"+name, []byte(was+"\n"), Step{Label: label(name) + ", at " + describe(was), loss: kept}); r.steps[r.common+"/"+name].Path == "" {
		return is // not among the paths that were asked for
	}
	return was
}

// blocked reports whether a ref's name is a folder of a newer one, or the other way round.
func (r *repo) blocked(name string, now refs) bool {
	for dir := filepath.Dir(name); dir != "refs"; dir = filepath.Dir(dir) {
		if now.get(dir) != "" {
			return true
		}
	}
	if r.present.find(r.common+"/"+name).Kind != tree.Dir && len(now.packed) == 0 {
		return false
	}
	if r.liveRefs == nil {
		r.liveRefs = tree.NewPaths(slices.Collect(maps.Keys(gitobj.Refs(r.common))))
	}
	return r.liveRefs.Below(name)
}

// since returns what a reflog has gained since the snapshot. If it has lost anything, it tells nothing.
func (r *repo) since(log string) []gitfile.Move {
	added, ok := strings.CutPrefix(r.present.text(log), r.oldText(log))
	if !ok {
		return nil
	}
	return gitfile.Reflog(added)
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
	moves := r.since(r.common + "/logs/" + name)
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
	ref, log := r.common+"/"+stashRef, r.common+"/logs/"+stashRef
	stashes, now := gitfile.Reflog(r.oldText(log)), gitfile.Reflog(r.present.text(log))
	in := func(list []gitfile.Move) func(gitfile.Move) bool {
		return func(m gitfile.Move) bool {
			return slices.ContainsFunc(list, func(o gitfile.Move) bool { return o.New == m.New })
		}
	}
	dropped := slices.DeleteFunc(slices.Clone(stashes), in(now))
	if len(stashes) == 0 || len(dropped) == 0 && readRefs(r.common, r.present.text).get(stashRef) != "" {
		return
	}
	stashes = append(stashes, slices.DeleteFunc(now, in(stashes))...)
	var text strings.Builder
	for i := range stashes {
		if i > 0 {
			stashes[i].Old = stashes[i-1].New // or git warns of a gap
		}
		text.WriteString(stashes[i].String())
	}
	var messages []string
	for _, m := range dropped {
		messages = append(messages, m.Message)
	}
	r.put(log, []byte(text.String()), Step{})
	r.put(ref, []byte(stashes[len(stashes)-1].New+"\n"), Step{Label: "stash (" + strings.Join(messages, "; ") + ")", loss: true})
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
