package wrapper

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"guard/internal/hint"
	"guard/launcher/standin/outside"
	"guard/presets"
)

// checkProgram refuses a wrapper whose code the sandbox could change.
func checkProgram(host outside.Host, w presets.Wrapper) error {
	// A name is never run from a writable part of PATH, but the user should hear if that is its only place.
	program := cmp.Or(outside.Find(w.Run[0], host.Env()["PATH"]), outside.Find(w.Run[0], host.UserEnv["PATH"]))
	if program == "" {
		return nil // a call will say so
	}
	for _, path := range append([]string{program}, otherCode(program, w.Run[1:])...) {
		if host.Tamperable(path) {
			return hint.Errorf("Keep it in a folder that the sandbox cannot write, such as ~/bin, and name it by its whole path.",
				"the wrapper %s would run %s outside the sandbox, but that path, or a symlink's target in it, is writable from inside", w.Name, path)
		}
	}
	return nil
}

// otherCode returns the interpreter that a script names, and the script that an interpreter is given.
func otherCode(program string, args []string) []string {
	var paths []string
	if f, err := os.OpenFile(program, os.O_RDONLY|syscall.O_NONBLOCK, 0); err == nil {
		defer f.Close()
		head := make([]byte, 256)
		n, _ := f.Read(head) // one that cannot be read is no script
		line, _, _ := strings.Cut(string(head[:n]), "\n")
		if rest, ok := strings.CutPrefix(line, "#!"); ok {
			words := strings.Fields(rest)
			paths = words[:min(1, len(words))]
		}
	}
	interpreters := []string{"env", "sh", "bash", "dash", "zsh", "fish", "python", "node", "deno", "bun", "ruby", "perl", "php", "uv"}
	if slices.Contains(interpreters, strings.TrimRight(filepath.Base(program), "0123456789.")) && !slices.Contains(args, "-c") {
		if i := slices.IndexFunc(args, filepath.IsAbs); i >= 0 {
			paths = append(paths, args[i])
		}
	}
	return paths
}
