package hook

import (
	"path/filepath"
	"slices"
	"strings"

	"guard/hook/effect"
	"guard/hook/shell"
	"guard/presets/secret"
)

// secretFile reports whether reading path gives secrets: it is such a file, a link to one, a glob for one or a folder of them.
func (h *hearing) secretFile(path string) bool {
	path = strings.TrimSuffix(shell.Fill(path, func(shell.Hole) string { return "…" }), "/")
	dir, name := filepath.Split(path)
	isDir, there := machine{}.IsDir(path)
	switch {
	case isSecretFolder(name):
		return !h.policy.Within(filepath.Clean(path), h.policy.Project) || h.same(h.policy.Project, h.policy.Dirs.Home)
	case isDir:
		return false
	case there:
		return secret.IsFile(path) || secret.IsFile(h.real(path))
	case shell.IsPattern(name) && !strings.HasPrefix(name, "*"):
		if slices.ContainsFunc([]string{".env", ".env.local", "id_rsa", "id_ed25519", "credentials"}, func(sample string) bool {
			return name != ".*" && shell.Match(name, sample)
		}) {
			return true
		}
	}
	return secret.IsFile(path) || (name == "*" || name == "…") && isSecretFolder(filepath.Base(dir))
}

func isSecretFolder(name string) bool {
	return slices.Contains([]string{".ssh", ".aws", ".gnupg", ".kube", ".azure", ".password-store"}, name)
}

// traced names the first secret that text was made from, and the rule against printing it.
func (h *hearing) traced(text string) (what, rule string) {
	for hole := range shell.Holes(text) {
		switch {
		case hole.Origin == shell.Environment:
			return "the whole environment", "secret.environment"
		case hole.Origin == shell.Secret && hole.Label == "":
			return "a credential", "secret.environment"
		case hole.Origin == shell.Secret:
			return "the value of $" + hole.Label, "secret.environment"
		case (hole.Origin == shell.File || hole.Origin == shell.Excerpt) && h.secretFile(hole.Label):
			return hole.Label, "secret.print"
		}
	}
	return "", ""
}

func (h *hearing) print(e effect.Effect) {
	for hole := range shell.Holes(e.Text) {
		switch hole.Origin {
		case shell.File, shell.Excerpt:
			h.printFile(e, hole.Label)
		case shell.Environment, shell.Secret:
			what, rule := h.traced(hole.Origin.Text(hole.Label))
			h.find(e, rule, "print "+what)
		}
	}
}

func (h *hearing) printFile(e effect.Effect, path string) {
	if strings.HasPrefix(path, "/proc/") && filepath.Base(path) == "environ" {
		h.find(e, "secret.environment", "print the whole environment")
	} else if h.secretFile(path) {
		h.apply(e, finding{rule: "secret.print", path: h.locate(path, true).path, would: "print the secret file " + h.short(filepath.Clean(path))})
	}
}

// writesSecret judges a write to a secret file, and reports whether p is one.
func (h *hearing) writesSecret(e effect.Effect, p place) bool {
	isDir, there := machine{}.IsDir(p.whole())
	if isDir || e.Built || !secret.IsFile(shell.Show(p.whole())) && !secret.IsFile(shell.Show(e.Target)) {
		return false
	}
	if !there && !e.Keeps && (p.path == "" || h.writable(p.path)) && isTemplateText(e.Text, p.whole()) {
		h.created = append(h.created, p.whole())
		h.apply(e, finding{rule: "secret.create", path: p.path, would: "create the secret file " + h.short(p.whole())})
	} else {
		h.apply(e, finding{rule: "secret.write", path: p.path, would: "write the secret file " + h.short(p.whole())})
	}
	return true
}

// isTemplateText reports whether text is that of a template for the secret file at path.
func isTemplateText(text, path string) bool {
	suffixes := []string{"example", "sample", "template", "tmpl", "tpl", "dist", "defaults"}
	if before, hole, after, found := shell.Cut(text); found {
		name := strings.ToLower(filepath.Base(hole.Label))
		return before+after == "" && (hole.Origin == shell.File || hole.Origin == shell.Excerpt) && !secret.IsFile(hole.Label) &&
			slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.Contains(name, suffix) })
	}
	return slices.ContainsFunc(suffixes, func(suffix string) bool {
		return slices.ContainsFunc([]string{path, filepath.Dir(path) + "/.env"}, func(stem string) bool {
			template, ok := readText(stem+"."+suffix, 1<<20)
			return ok && strings.TrimSpace(template) == strings.TrimSpace(text)
		})
	})
}

// copiesSecret judges text that is put somewhere: by where it comes from, and by what it holds.
func (h *hearing) copiesSecret(e effect.Effect, where string) {
	if what, rule := h.traced(e.Text); rule == "secret.print" {
		h.find(e, "secret.value", "put the secret file "+h.short(what)+" "+where)
	} else if rule != "" {
		h.find(e, "secret.value", "put "+what+" "+where)
	}
	h.travels(e, e.Text, where)
}

// travels judges text that leaves the conversation.
func (h *hearing) travels(e effect.Effect, text, where string) {
	const shortest = 8 // no secret is shorter, and the search lists folders
	if text = shell.Fill(text, func(shell.Hole) string { return " " }); len(text) < shortest {
		return
	}
	if name, found := h.secrets.Find(text); found {
		f := finding{rule: "secret.value", would: "put " + name + " " + where}
		if strings.HasPrefix(e.Target, "/") {
			f.path = h.locate(e.Target, true).path
		}
		h.apply(e, f)
	}
}
