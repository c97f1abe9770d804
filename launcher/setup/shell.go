package setup

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/hint"
)

// The lines around guard's part of a shell's start-up file.
const (
	blockStart = "# >>> guard >>>"
	blockEnd   = "# <<< guard <<<"
)

// Shells are those that setup knows.
var Shells = [...]string{"bash", "zsh", "fish"}

// Completion returns the script that has a shell ask the program for completions.
func Completion(shell, program string) string {
	call := word(shell, program) + " completion --line"
	switch shell {
	case "zsh":
		return `_guard() { local -a found; found=(${(f)"$(COMP_LINE="${words[1,CURRENT]}" ` + call + `)"}); compadd -a found || _files; }
(( ! $+functions[compdef] )) || compdef _guard guard
`
	case "fish":
		return "function __guard_complete; COMP_LINE=(commandline -cp) " + call + "; end\ncomplete -c guard -a '(__guard_complete)'\n"
	}
	// ~/.profile is read by other shells too.
	return `[ -z "${BASH_VERSION-}" ] || complete -o default -C ` + hint.Word(call) + " guard\n"
}

// word quotes for a shell. Between single quotes, only fish heeds a backslash.
func word(shell, text string) string {
	if shell == "fish" {
		text = strings.ReplaceAll(text, `\`, `\\`)
	}
	return hint.Word(text)
}

func block(shell, program string) string {
	call := "command " + word(shell, program) + " claude"
	function := "unalias claude 2>/dev/null || true\nclaude() { " + call + " \"$@\"; }\n"
	if shell == "fish" {
		function = "function claude; " + call + " $argv; end\n"
	}
	return blockStart + "\n# `claude` means `guard run claude`, and `command claude` is the plain one. `guard setup --remove` undoes this.\n" +
		function + Completion(shell, program) + blockEnd + "\n"
}

func (p *Plan) startFile(shell string) string {
	switch shell {
	case "zsh":
		return filepath.Join(p.under("ZDOTDIR", ""), ".zshrc")
	case "fish":
		return filepath.Join(p.under("XDG_CONFIG_HOME", ".config"), "fish/config.fish")
	}
	return filepath.Join(p.Dirs.Home, ".bashrc")
}

// loginFiles are those of which a login bash reads the first that exists.
func (p *Plan) loginFiles() []string {
	return []string{p.Dirs.Home + "/.bash_profile", p.Dirs.Home + "/.bash_login", p.Dirs.Home + "/.profile"}
}

// startFiles are all that may hold guard's part.
func (p *Plan) startFiles() []string {
	paths := p.loginFiles()
	for _, shell := range Shells {
		paths = append(paths, p.startFile(shell))
	}
	for _, path := range slices.Sorted(maps.Keys(p.receipt.Files)) { // $ZDOTDIR may have changed
		if name := filepath.Base(path); name == ".zshrc" || name == "config.fish" {
			paths = append(paths, path)
		}
	}
	return paths
}

func (p *Plan) addToShell(program string) error {
	shells := []string{p.opts.Shell}
	if own := filepath.Base(p.opts.Env["SHELL"]); p.opts.Shell == "" && slices.Contains(Shells[:], own) {
		shells[0] = own
	} else if p.opts.Shell == "" {
		shells = slices.DeleteFunc(slices.Clone(Shells[:]), func(shell string) bool { return !exists(p.startFile(shell)) })
	}
	if len(shells) == 0 {
		p.Notes = append(p.Notes, "$SHELL is not bash, zsh or fish, so `claude` is still the plain one. Pass --shell, or make it an alias of `guard claude`.")
	}
	for _, shell := range shells {
		paths := []string{p.startFile(shell)}
		if shell == "bash" {
			paths = append(paths, p.loginFileWithoutBashrc()...)
		}
		for _, path := range paths {
			if err := p.change(path, "add the claude function and completions", func(old []byte) ([]byte, error) {
				return p.withBlock(path, old, block(shell, program))
			}); err != nil {
				return err
			}
		}
	}
	return nil
}

// loginFileWithoutBashrc is for tmux, ssh and macOS, where bash starts as a login shell and reads no ~/.bashrc by itself.
func (p *Plan) loginFileWithoutBashrc() []string {
	for _, path := range p.loginFiles() {
		if text, err := os.ReadFile(path); err == nil && mentions(text, ".bashrc") {
			return nil
		} else if err == nil {
			return []string{path}
		}
	}
	return p.loginFiles()[2:]
}

// mentions reports whether a line that is no comment holds one of the phrases.
func mentions(text []byte, phrases ...string) bool {
	for line := range strings.Lines(string(text)) {
		if !strings.HasPrefix(strings.TrimSpace(line), "#") && slices.ContainsFunc(phrases, func(p string) bool { return strings.Contains(line, p) }) {
			return true
		}
	}
	return false
}

func (p *Plan) withBlock(path string, old []byte, block string) ([]byte, error) {
	before, after, err := cutBlock(old)
	const alias, function = "alias claude", "function claude"
	if mentions(after, alias+"=", alias+" ", function, "claude()") {
		p.Notes = append(p.Notes, fmt.Sprintf("%s defines claude again below guard's part, so `claude` may run without guard. Take that out.", p.Dirs.Short(path)))
	} else if len(before) == len(old) && mentions(before, alias+"=", alias+" ", function, "claude()") {
		p.Notes = append(p.Notes, fmt.Sprintf("%s has a claude of its own. It stays in the file, and guard's function takes its place.", p.Dirs.Short(path)))
	}
	if len(before) > 0 && !bytes.HasSuffix(before, []byte("\n")) {
		block = "\n" + block
	}
	return slices.Concat(before, []byte(block), after), err
}

func withoutBlock(old []byte) ([]byte, error) {
	before, after, err := cutBlock(old)
	return append(append([]byte{}, before...), after...), err
}

// cutBlock returns what lies around guard's part. If there is none, all is before it.
func cutBlock(text []byte) (before, after []byte, err error) {
	lines := slices.Collect(bytes.Lines(text))
	marks := func(mark string) (at []int) {
		for i, line := range lines {
			if string(bytes.Trim(line, "\ufeff \t\r\n")) == mark {
				at = append(at, i)
			}
		}
		return at
	}
	starts, ends := marks(blockStart), marks(blockEnd)
	if len(starts)+len(ends) == 0 {
		return text, nil, nil
	} else if len(starts) != 1 || len(ends) != 1 || ends[0] < starts[0] {
		return nil, nil, fileError{errors.New("guard's part should lie between one line `" + blockStart + "` and one line `" + blockEnd + "`")}
	}
	return slices.Concat(lines[:starts[0]]...), slices.Concat(lines[ends[0]+1:]...), nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
