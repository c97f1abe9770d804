package secret

import (
	"iter"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"
)

const (
	nearFolders = 16   // folders searched on each tool call, nearest to the root first
	allFolders  = 5000 // folders searched once in a run
	maxEnvFiles = 1000
	maxEnvSize  = 1 << 20
	maxValues   = 5000
)

// findEnvFiles lists the .env files in up to budget folders of the project. The rest of its work tree is
// readable too, so the folders above it are searched up to top, and what budget is left goes to those beside it.
func findEnvFiles(top, project string, budget int) (files []string) {
	queue := []string{project}
	for dir := project; len(dir) > len(top); dir = path.Dir(dir) {
		found, _ := listFolder(path.Dir(dir))
		files = append(files, found...)
	}
	for ; len(queue) > 0 && budget > 0; budget-- {
		dir := queue[0]
		found, below := listFolder(dir)
		files = append(files, found...)
		below = slices.DeleteFunc(below, func(folder string) bool { return folder == project })
		// The members of a monorepo are where further .env files usually are.
		if name := path.Base(dir); name == "apps" || name == "services" {
			queue = append(below, queue[1:]...)
		} else {
			queue = append(queue[1:], below...)
		}
		if len(queue) == 0 && top != project {
			queue, top = []string{top}, project
		}
	}
	return files
}

// listFolder returns the .env files in a folder, and its subfolders that may hold more.
func listFolder(dir string) (files, folders []string) {
	// Listing through an os.Root would stat every entry. A link swapped in here
	// yields only names, and the files are then opened through a root.
	entries, _ := os.ReadDir(dir) // what could be listed is still of use
	for _, entry := range entries {
		if name := entry.Name(); entry.IsDir() && !isForeignFolder(name) {
			folders = append(folders, path.Join(dir, name))
		} else if !entry.IsDir() && isEnvFile(strings.ToLower(name)) && IsFile(name) {
			files = append(files, path.Join(dir, name))
		}
	}
	return files, folders
}

func isForeignFolder(name string) bool {
	switch name {
	case "node_modules", "vendor", "venv", "site-packages", "__pycache__", "target", "dist", "build", "testdata", "fixtures":
		return true
	}
	return name[0] == '.' && name != ".devcontainer"
}

// envSecrets yields the name and value of each secret in a .env file.
func envSecrets(text string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		// Comments count too: people park the other account's key there.
		for name, value := range assignments(text, " \t#") {
			candidates := passwordsIn(value)
			if IsName(name) && !isReference(value) {
				candidates = append(candidates, value)
			}
			for _, c := range candidates {
				if len(c) >= minFound && !isPlaceholder(c) && !strings.Contains(c, "${") && !yield(name, c) {
					return
				}
			}
		}
	}
}

// isReference reports whether value says where a secret is, and is not one itself.
func isReference(value string) bool {
	for _, prefix := range [...]string{"./", "../", "~/", "/home/", "/Users/", "/etc/", "/run/", "op://", "$("} {
		if strings.HasPrefix(value, prefix) {
			return true
		}
	}
	return strings.HasPrefix(value, "$") && strings.Trim(value[1:], "ABCDEFGHIJKLMNOPQRSTUVWXYZ_") == ""
}

// passwordsIn returns the passwords in a URL or a connection string.
func passwordsIn(value string) []string {
	var found []string
	if _, rest, ok := strings.Cut(value, "://"); ok {
		// url.Parse refuses the raw punctuation that people leave in passwords.
		login := rest[:max(0, strings.LastIndexByte(rest, '@'))]
		if user, password, ok := strings.Cut(login, ":"); ok && !strings.Contains(user, "/") {
			found = append(found, password)
			if plain, err := url.PathUnescape(password); err == nil && plain != password {
				found = append(found, plain)
			}
		}
	}
	for field := range strings.FieldsFuncSeq(value, func(r rune) bool { return strings.ContainsRune("; ?&", r) }) {
		if name, password, ok := strings.Cut(field, "="); ok && (IsName(name) || strings.EqualFold(name, "pwd")) {
			found = append(found, password)
		}
	}
	return found
}

// Assignments yields each NAME=value of a .env file. Loaders differ on the
// syntax, so a line that makes no sense is skipped and the rest still counts.
func Assignments(text string) iter.Seq2[string, string] { return assignments(text, " \t") }

// assignments passes over the characters in margin at the start of a line.
func assignments(text, margin string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		rest := strings.TrimPrefix(text, "\ufeff")
		for rest != "" {
			line, next, _ := strings.Cut(rest, "\n")
			name, raw, ok := strings.Cut(line, "=")
			name = strings.TrimSpace(strings.TrimPrefix(strings.TrimLeft(name, margin), "export "))
			if ok && name != "" && runLength(name, "_.-", len(name)) == len(name) {
				raw = strings.TrimLeft(raw, " \t")
				value, after, quoted := unquote(rest[len(line)-len(raw):])
				if quoted {
					_, next, _ = strings.Cut(after, "\n")
				} else {
					value, _, _ = strings.Cut(strings.ReplaceAll(raw, "\t#", " #"), " #")
				}
				if !yield(name, strings.TrimSpace(value)) {
					return
				}
			}
			rest = next
		}
	}
}

// unquote reads a quoted value, which may span lines, from the start of text.
func unquote(text string) (value, rest string, ok bool) {
	if text == "" || !strings.ContainsAny(text[:1], "\"'`") {
		return "", "", false
	}
	var out []byte
	for i := 1; i < len(text); i++ {
		switch c := text[i]; {
		case c == text[0]:
			// Text after the quote means that this one opens another line's value.
			after, _, _ := strings.Cut(text[i+1:], "\n")
			after = strings.TrimSpace(after)
			return string(out), text[i+1:], after == "" || after[0] == '#' || after[0] == ';'
		case c == '\\' && text[0] == '"' && i+1 < len(text) && strings.ContainsAny(text[i+1:i+2], `"\$`):
			i++
			out = append(out, text[i])
		case c != '\r':
			out = append(out, c)
		}
	}
	return "", "", false
}
