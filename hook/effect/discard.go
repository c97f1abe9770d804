package effect

import (
	"path"
	"slices"
	"strings"

	"guard/hook/shell"
	"guard/internal/undo/scope"
)

// discard reports the work that a subcommand of git throws away, and whether it is one that can.
func (t *tracer) discard(c *shell.Command, verb string, args []string) bool {
	valued := "-b -B -c -C -e -s --orphan --source --exclude --pathspec-from-file --reason"
	switch verb {
	case "stash":
		valued = "-m --message"
	case "branch":
		valued = ""
	}
	o := parse(args, valued).abbreviated()
	force, kind := o.has("-f --force"), Discard
	all := func() []string { return []string{t.WorkTree(c.Dir)} }
	paths := func(specs []string) (list []string) {
		for _, spec := range specs {
			list = append(list, t.pathspec(c, spec))
		}
		if list == nil {
			return []string{c.Dir}
		}
		return list
	}
	var loss scope.Scope
	dropsRef := false
	switch verb {
	case "reset":
		if o.has("--hard") {
			kind = ResetHard
		}
		if o.has("--hard --merge") {
			loss = scope.Scope{Reverts: all(), Resets: 1}
		}
	case "checkout":
		if specs, fromCommit := t.checkedOut(c, o); len(specs) > 0 {
			loss = scope.Scope{Reverts: paths(specs), Source: fromCommit}
		} else if force || o.has("-p --patch --pathspec-from-file") {
			loss = scope.Scope{Reverts: all(), Switches: force}
		}
		dropsRef = o.has("-B")
	case "restore":
		if source := o.value("-s --source"); !o.has("-S --staged") || o.has("-W --worktree") {
			loss = scope.Scope{Reverts: paths(o.operands), Source: source != "" && source != "HEAD"}
		}
	case "switch":
		if o.has("-f --force --discard-changes") {
			loss = scope.Scope{Reverts: all(), Switches: true}
		}
		dropsRef = o.has("-C") || slices.Contains(args, "--force-create")
	case "clean":
		if o.has("-x -X") {
			loss.Paths = paths(o.operands)
		} else {
			loss.Cleans = paths(o.operands)
		}
	case "rm":
		if force && !o.has("--cached") {
			loss.Paths = paths(o.operands)
		}
	case "merge", "rebase", "cherry-pick", "revert", "am":
		if o.has("--abort --skip") {
			loss = scope.Scope{Reverts: all(), Switches: verb != "merge"}
		}
	case "checkout-index", "read-tree":
		if force || o.has("--reset") && o.has("-u") {
			loss = scope.Scope{Reverts: all(), Source: verb == "read-tree"}
		}
	case "worktree", "submodule":
		if dropsRef = force && in(o.operand(0), "remove deinit"); dropsRef {
			loss.Paths = paths(o.operands[1:])
		}
	case "stash", "branch", "update-ref", "reflog", "gc", "prune", "filter-branch", "filter-repo":
		dropsRef = dropsRefs(verb, o)
	default:
		return false
	}
	if dropsRef {
		loss.Refs = []string{c.Dir}
	}
	if !loss.Empty() && !o.has("-n --dry-run --analyze") {
		t.emit(c, Effect{Kind: kind, Target: c.Dir, Loss: loss})
	}
	return true
}

func dropsRefs(verb string, o options) bool {
	switch verb {
	case "stash":
		return in(o.operand(0), "drop clear")
	case "branch":
		return o.has("-D -M -C -f --force")
	case "update-ref":
		return o.has("-d")
	case "reflog":
		return in(o.operand(0), "expire delete drop")
	case "gc":
		return in(o.value("--prune"), "now all")
	}
	return true
}

// checkedOut returns the paths that `git checkout` overwrites; there are none if it changes branch.
func (t *tracer) checkedOut(c *shell.Command, o options) (specs []string, fromCommit bool) {
	commits := o.dashes
	switch {
	case o.has("-b -B --orphan --detach -t --track") || len(o.operands) == 0:
		return nil, false
	case commits < 0 && (t.looksLikePath(c, o.operands[0]) || o.has("--ours --theirs")):
		commits = 0
	case commits < 0:
		commits = 1
	}
	specs = o.operands[commits:]
	return specs, commits > 0 && len(specs) > 0 && o.operands[0] != "HEAD"
}

// looksLikePath tells a path from a branch. Where the folder cannot be seen, the spelling decides.
func (t *tracer) looksLikePath(c *shell.Command, name string) bool {
	if _, exists := t.IsDir(c.Abs(name)); exists || strings.HasPrefix(name, ".") || strings.HasSuffix(name, "/") || shell.IsPattern(name) {
		return true
	}
	extension := strings.TrimPrefix(path.Ext(name), ".")
	return len(extension) > 1 && strings.Trim(extension, "abcdefghijklmnopqrstuvwxyz") == "" || strings.HasPrefix(name, ":/")
}
