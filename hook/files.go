package hook

import (
	"path/filepath"
	"slices"
	"strings"

	"guard/hook/effect"
	"guard/hook/shell"
	"guard/presets"
)

func (h *hearing) delete(e effect.Effect) {
	verb := "delete "
	if e.Kind == effect.Move {
		verb = "remove "
	}
	if e.Command.Remote {
		if target := strings.TrimSuffix(filepath.Clean(e.Target), "*"); e.Recursive && (target == "/" || filepath.Clean(target) == h.policy.Dirs.Home) {
			h.find(e, "delete.vital", verb+"all of another machine's or a container's files")
		}
		return
	}
	p := h.locate(e.Target, false)
	if dir, ok := e.Command.Otherwise(); ok && isRelative(e) {
		h.deleteElsewhere(e, dir+e.Target[len(e.Command.Dir):])
	}
	if e.Kind == effect.Delete && h.deletesIfEmpty(e) {
		h.loss.Unknown = true
		return
	}
	f := finding{path: p.path, would: verb + h.short(p.whole())}
	switch vital := h.vital(p); {
	case p.path == "":
		f.rule = "delete.unknown"
	case vital != "" && (e.Recursive || e.Kind == effect.Delete): // rmdir takes only what is empty
		f.rule, f.would = "delete.vital", verb+vital
	case h.isTemp(p.path), h.policy.Within(p.path, h.policy.Dirs.ProjectCache):
		f.rule = "delete.temp"
	case h.settings(e, p):
		return
	case !h.writable(p.path):
		f.rule = "delete.outside"
		f.refused = "unless they run `" + allowPath(p) + "`"
	default:
		f.rule = "delete.inside"
	}
	if e.Kind == effect.Move && builtin(f.rule).Verdict != presets.Deny {
		return
	}
	if h.apply(e, f) != presets.Pass {
		h.lose(&h.loss.Paths, p)
	}
}

// isRelative reports whether the target was named from the command's folder.
func isRelative(e effect.Effect) bool {
	const searched = 64 // so that a long list costs no more than its length
	args := e.Command.Args
	return strings.HasPrefix(e.Target, e.Command.Dir+"/") && !slices.Contains(args[:min(len(args), searched)], e.Target)
}

// deleteElsewhere judges a delete at the place that it would hit if the cd before it went wrong.
func (h *hearing) deleteElsewhere(e effect.Effect, path string) {
	p, cause := h.locate(path, false), " if the cd before it fails"
	f := finding{rule: "delete.vital", path: p.path, next: "Join the commands with &&, and name the folder."}
	if shell.Blind(e.Command.Dir) {
		f.rule, cause = "delete.empty-variable", " if "+shell.Show(e.Command.Dir)+" is empty"
	}
	if vital := h.vital(p); vital != "" {
		f.would = "delete " + vital + cause
		h.apply(e, f)
	} else if e.Kind == effect.Delete && h.policy.Within(p.path, h.policy.Project) &&
		h.apply(e, finding{rule: "delete.inside", path: p.path, would: "delete " + h.short(p.whole()) + cause}) != presets.Pass {
		h.lose(&h.loss.Paths, p)
	}
}

// lose adds a place to a list of what is lost. A snapshot looks for what it cannot be told.
func (h *hearing) lose(list *[]string, p place) {
	if p.path == "" || p.rest != "" {
		h.loss.Unknown = true
	}
	if p.path == "" || p.rest != "" && h.same(p.path, h.policy.Project) {
		return
	}
	// The list must fit in one request, so a long one names folders, and at last the project.
	const many = 1000
	if len(*list) >= 2*many {
		p.path = h.policy.Project
	} else if len(*list) >= many {
		p.path = filepath.Dir(p.path)
	}
	if n := len(*list); n == 0 || (*list)[n-1] != p.path {
		*list = append(*list, p.path)
	}
}

// deletesIfEmpty judges a delete as it would be with its variables empty, and reports whether that stops it.
func (h *hearing) deletesIfEmpty(e effect.Effect) bool {
	emptied := shell.IfEmpty(e.Target)
	inUnknownDir := shell.Blind(e.Command.Dir) && isRelative(e)
	if emptied == "" || shell.Known(e.Target) || inUnknownDir || emptied == shell.Fill(e.Target, func(shell.Hole) string { return shell.Item.Text("") }) {
		return false
	}
	p := h.locate(e.Command.Abs(emptied), false)
	if written := h.locate(e.Target, false); p.path == "" || written.path != "" && !h.writable(written.path) {
		return false // it is no better when they are set
	}
	what, name := h.vital(p), "a part of its path"
	for hole := range shell.Holes(e.Target) {
		if hole.Origin == shell.Variable {
			name = "$" + hole.Label
		}
	}
	isDir, there := machine{}.IsDir(p.path)
	if !e.Recursive && p.rest == "" && (isDir || !there) { // rm would fail, and no more
		return false
	}
	if what == "" && !h.writable(p.path) && !h.isTemp(p.path) && (e.Recursive && name[0] == '$' || there && shell.Known(p.rest)) {
		what = h.short(p.whole())
	}
	f := finding{rule: "delete.empty-variable", path: p.path, would: "delete " + what + " if " + name + " is empty"}
	if !usually(h.policy, "delete.unknown").verdict.Runs() { // a safer rm would be stopped too
		f.next = builtin("delete.unknown").Next
	}
	return what != "" && !h.apply(e, f).Runs()
}

// vital names what must never be deleted, if p is that or holds it.
func (h *hearing) vital(p place) string {
	if p.path == "" {
		return ""
	}
	policy := h.policy
	first, more, _ := strings.Cut(strings.TrimSuffix(p.rest, "/"), "/")
	// takes reports whether p is path, or a glob that matches it, or holds it.
	takes := func(path string) bool {
		if path == "" || !policy.Within(path, p.path) {
			return false
		}
		name, _, _ := strings.Cut(strings.TrimPrefix(path[len(p.path):], "/"), "/")
		return p.rest == "" || name != "" && (more == "" || more == "*") && shell.Known(first) && shell.Match(first, name)
	}
	switch all := p.rest == "" || p.rest == "*"; {
	case p.path == "/" && all:
		return "the whole file system"
	case takes(policy.Dirs.Home), all && h.same(p.path, policy.Dirs.Home):
		return "the home folder"
	case takes(policy.Project):
		return "the project itself"
	}
	for _, dir := range []string{policy.Project + "/.git", policy.Repo.GitDir, policy.Repo.CommonDir} {
		if dir != "" && slices.ContainsFunc([]string{"", "/objects", "/objects/pack", "/refs", "/refs/heads", "/HEAD"}, func(part string) bool {
			return takes(dir+part) || p.rest == "*" && h.same(p.path, dir+part)
		}) {
			return "the project's repository"
		}
	}
	return ""
}

func (h *hearing) write(e effect.Effect) {
	if device, ok := strings.CutPrefix(filepath.Clean(e.Target), "/dev/"); ok && !strings.HasPrefix(device, "shm/") {
		if isDisk(device) {
			h.find(e, "system.disk", "overwrite the disk "+e.Target)
		} else if slices.Contains([]string{"stdout", "stderr", "tty", "fd/1", "fd/2"}, device) {
			h.print(e)
		}
		return
	}
	if e.Command != nil && e.Command.Remote || strings.HasPrefix(e.Target, "/proc/self/fd/") {
		return
	}
	p := h.locate(e.Target, !e.Link)
	if p.path == "" || !h.isTemp(p.path) {
		if h.settings(e, p) || h.writesSecret(e, p) {
			return
		}
		if p.path != "" && !h.writable(p.path) {
			f := finding{rule: "write.outside", path: p.path, would: "write " + h.short(p.whole())}
			f.needs(allowPath(p))
			f.next = "Write inside the project or below $TMPDIR. " + f.next
			h.apply(e, f)
		}
	}
	if filepath.Base(p.path) == ".gitignore" {
		h.ignored = append(h.ignored, e.Text)
	}
	h.copiesSecret(e, "into "+h.short(p.whole()))
}

func isDisk(device string) bool {
	return slices.ContainsFunc([]string{"sd", "hd", "vd", "xvd", "nvme", "mmcblk", "disk", "rdisk", "md", "dm-", "mapper/", "loop", "nbd", "root", "mem", "kmem"},
		func(prefix string) bool { return strings.HasPrefix(device, prefix) })
}

func (h *hearing) chmod(e effect.Effect) {
	p := h.locate(e.Target, true)
	if p.path == "" && e.Recursive { // chmod -R 777 "$X/"
		if emptied := shell.IfEmpty(e.Target); emptied == "/" || emptied == "/*" {
			p.path = "/"
		}
	}
	if e.Command.Remote || p.path == "" || h.isTemp(p.path) && !h.policy.Within(h.policy.Dirs.Home, p.path) {
		return
	}
	if e.Recursive && (h.policy.Within(h.policy.Dirs.Home, p.path) && shell.Known(p.rest) || !h.writable(p.path)) {
		h.apply(e, finding{rule: "system.permissions", path: p.path, would: "change the mode or owner of all in " + h.short(p.whole())})
	} else if !e.Recursive {
		h.settings(e, p)
	}
}
