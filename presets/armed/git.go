package armed

import (
	"bytes"
	"path"
	"slices"
	"strings"

	"guard/internal/gitconfig"
)

// HookNames are the files that git looks for in a folder of hooks; see githooks(5).
var HookNames = []string{
	"applypatch-msg", "commit-msg", "fsmonitor-watchman", "p4-changelist", "p4-post-changelist", "p4-pre-submit",
	"p4-prepare-changelist", "post-applypatch", "post-checkout", "post-commit", "post-index-change", "post-merge",
	"post-receive", "post-rewrite", "post-update", "pre-applypatch", "pre-auto-gc", "pre-commit", "pre-merge-commit",
	"pre-push", "pre-rebase", "pre-receive", "prepare-commit-msg", "proc-receive", "push-to-checkout",
	"reference-transaction", "sendemail-validate", "update",
}

// HooksIn returns the files that run under a core.hooksPath. Such a folder may hold any other file too.
func HooksIn(dir string) (files []string) {
	dirs, names := []string{dir}, HookNames
	if clean := path.Clean(dir); path.Base(clean) == "_" { // each of Husky's hooks passes on to its namesake one folder up
		dirs, names = append(dirs, path.Dir(clean)), slices.Concat(names, []string{"h", "husky.sh"})
	}
	for _, dir := range dirs {
		for _, name := range names {
			files = append(files, dir+"/"+name)
		}
	}
	return files
}

// execLines makes one part of the commands in a rebase's list.
func execLines(text string) []Part {
	lines := slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return !isExec(line) })
	if len(lines) == 0 {
		return nil
	}
	return []Part{{Value: strings.Join(lines, "\n")}}
}

func isExec(line string) bool {
	words := strings.Fields(line)
	return len(words) > 0 && (words[0] == "exec" || words[0] == "x")
}

// isLFSHook knows the hooks that Git LFS writes whenever it runs. Their message differs between its releases.
func isLFSHook(text string) bool {
	for _, say := range []string{`printf >&2 "\n%s\n\n" "`, `printf >&2 "\n`, `echo >&2 "\n`} {
		if rest, ok := strings.CutPrefix(text, "#!/bin/sh\ncommand -v git-lfs >/dev/null 2>&1 || { "+say); ok {
			message, rest, _ := strings.Cut(rest, "\"; exit 2; }\ngit lfs ")
			hook, ok := strings.CutSuffix(rest, " \"$@\"\n")
			return ok && slices.Contains(HookNames, hook) && !strings.ContainsAny(strings.TrimSuffix(message, `\n`), "\"$`\\")
		}
	}
	return false
}

func configParts(config gitconfig.Config) []Part {
	var parts []Part
	for _, e := range config {
		if _, runs := GitKey(e.Key, e.Value); runs {
			parts = append(parts, Part{e.Key, e.Value})
		}
	}
	return parts
}

func mergeConfig(base, from []byte, keys map[string]bool) ([]byte, bool) {
	old, baseErr := gitconfig.Parse(base)
	wanted, fromErr := gitconfig.Parse(from)
	if baseErr != nil || fromErr != nil {
		return nil, false
	}
	var merged []byte
	at := 0
	for _, e := range old {
		if !keys[e.Key] {
			continue
		}
		merged, at = append(merged, strings.TrimRight(string(base[at:e.Start]), " \t")...), e.End
		if line, _, _ := bytes.Cut(base[at:], []byte("\n")); bytes.HasSuffix(merged, []byte("\n")) {
			at = min(at+len(line)+1, len(base))
		}
	}
	merged = append(merged, base[at:]...)
	for _, e := range wanted {
		if keys[e.Key] {
			// The blank line ends a last line that has no ending, or that a backslash continues.
			if !bytes.HasSuffix(merged, []byte("\n")) || bytes.HasSuffix(bytes.TrimRight(merged, "\r\n"), []byte(`\`)) {
				merged = append(merged, "\n\n"...)
			}
			merged = append(merged, e.String()...)
		}
	}
	if config, err := gitconfig.Parse(merged); err == nil && slices.Equal(settings(config), settings(wanted)) {
		return from, true
	}
	return merged, true
}

// settings lists a file's entries in an order that keeps only what git minds.
func settings(config gitconfig.Config) []Part {
	var all []Part
	for _, e := range config {
		all = append(all, Part{e.Key, e.Value})
	}
	slices.SortStableFunc(all, func(a, b Part) int { return strings.Compare(a.Key, b.Key) })
	return all
}
