package hook

import (
	"path/filepath"

	"guard/hook/effect"
	"guard/presets"
)

func (h *hearing) discard(e effect.Effect, rule string) {
	dir := h.locate(e.Target, true)
	if e.Command.Remote {
		return
	}
	// Branches and stashes live in the repository, which any of its work trees can reach.
	repo, touchesFiles := h.policy.Repo, len(e.Loss.Reverts)+len(e.Loss.Cleans) > 0 || len(e.Loss.Refs) == 0
	ours := repo.WorkTree != "" && (h.policy.Within(dir.path, repo.WorkTree) || h.policy.Within(dir.path, filepath.Dir(repo.CommonDir)))
	if dir.path != "" && !h.writable(dir.path) && !h.isTemp(dir.path) && (touchesFiles || !ours) {
		h.apply(e, finding{rule: "delete.outside", path: dir.path, would: "discard git work in " + h.short(dir.whole())})
	}
	if h.apply(e, finding{rule: rule, path: dir.path, would: "discard git work"}) == presets.Pass {
		return
	}
	loss := e.Loss
	for _, list := range []*[]string{&loss.Paths, &loss.Reverts, &loss.Cleans, &loss.Refs} {
		paths := *list
		*list = nil
		for _, path := range paths {
			if p := h.locate(path, false); list == &loss.Paths {
				h.lose(list, p)
			} else if p.path == "" {
				*list = append(*list, machine{h}.WorkTree(h.policy.Project))
			} else {
				*list = append(*list, p.path)
			}
		}
	}
	h.loss.Add(loss)
}

func (h *hearing) push(e effect.Effect) {
	f := finding{rule: "git.push", path: h.locate(e.Command.Dir, true).path, would: "push", refused: "unless it is `guard push`, which the preset git-push turns on"}
	switch h.policy.Pushing() {
	case presets.Pass:
		f.reason, f.next = "Pushes go through guard.", "Use `guard push` with the same arguments."
	case presets.Ask:
		f.refused, f.next = "unless it is `guard push`", "Use `guard push` with the same arguments, which waits for the user's `guard approve`."
	}
	h.apply(e, f)
}
