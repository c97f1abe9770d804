package effect

import (
	"cmp"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"guard/hook/script"
	"guard/hook/shell"
)

// ownVerbs are a package manager's own subcommands, which no script can replace.
const ownVerbs = "install i ci add remove rm uninstall update up upgrade list ls why outdated audit init create link unlink pack view info config store " +
	"cache version login logout whoami dedupe prune pm"

// packageManager covers npm, pnpm, yarn and bun.
func (t *tracer) packageManager(c *shell.Command) string {
	const valued = "--prefix -C --dir --cwd --filter -F --workspace --registry --loglevel"
	name := Program(c)
	if out, ok := t.unwrap(c, name); ok {
		return out
	}
	o := leading(c.Args[1:], valued)
	if name == "bun" && o.has("-e --eval -p --print") {
		return t.node(c)
	}
	verb, args := o.operand(0), from(o.operands, 1)
	if name == "yarn" && verb == "workspace" {
		t.irreversible(c.With(slices.Concat([]string{name}, from(args, 1))...), name)
	}
	explicit := in(verb, "run run-script")
	if explicit {
		more := leading(args, valued)
		o.given, verb, args = append(o.given, more.given...), more.operand(0), from(more.operands, 1)
	} else {
		t.irreversible(c, name)
	}
	if name == "npm" {
		more := parse(args, valued+" -w")
		o.given, args = append(o.given, more.given...), more.operands
	}
	inner := c.With(c.Args...)
	inner.Dir = path.Clean(c.Abs(cmp.Or(o.value("--prefix -C --dir --cwd"), ".")))
	_, isCode := script.LanguageOf(verb)
	switch {
	case name == "bun" && (isCode || verb == "-"):
		return t.scanFile(inner, script.TypeScript, slices.Concat([]string{verb}, args))
	case verb == "" || o.has("--filter -F --workspace -w --workspaces -r --recursive"): // the scripts of other packages
	case !explicit && (in(verb, ownVerbs+" publish") || name == "npm" && !in(verb, "test t start stop restart") || name == "bun" && in(verb, "test build")):
	default:
		if verb == "t" {
			verb = "test"
		}
		if out := t.packageScript(c, inner.Dir, verb, args); out != "" {
			return out
		} else if name == "npm" || in(verb, "env set export reboot shutdown halt") { // names of scripts, not of dependencies
			break
		}
		return inner.With(slices.Concat([]string{verb}, args)...).Exec() // a program of a dependency
	}
	return unknown()
}

// packageScript follows a script of the nearest package.json. It returns "" if there is no such script.
func (t *tracer) packageScript(c *shell.Command, dir, name string, args []string) string {
	for ; shell.Known(dir) && len(dir) > 1; dir = path.Dir(dir) {
		file := dir + "/package.json"
		text, _ := t.load(c, t.Read(c, file))
		if shell.Blind(text) {
			continue
		}
		var manifest struct {
			Scripts map[string]string `json:"scripts"`
		}
		_ = json.Unmarshal([]byte(text), &manifest) // what does not parse has no scripts that would run
		if _, ok := manifest.Scripts[name]; !ok {
			break
		}
		manifest.Scripts[name] += " " + shell.Quote(args)
		inner := c.With(c.Args...)
		inner.Dir = dir
		var out strings.Builder
		for _, step := range []string{"pre" + name, name, "post" + name} {
			if text := manifest.Scripts[step]; text != "" {
				out.WriteString(t.follow(shell.Code{Text: text, Script: file + "#" + step}, inner.Shell))
			}
		}
		return out.String() + unknown()
	}
	return ""
}
