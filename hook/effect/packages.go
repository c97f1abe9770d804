package effect

import (
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"guard/hook/script"
	"guard/hook/shell"
)

// ownVerbs are a package manager's own subcommands, which no script can replace.
const ownVerbs = "install i ci add remove rm uninstall update up upgrade list ls why outdated audit init create link unlink pack view info config store " +
	"cache version login logout whoami dedupe prune pm"

const managerValued = "--prefix -C --dir --cwd --filter -F --workspace --registry --loglevel"

// packageManager covers npm, pnpm, yarn and bun.
func (t *tracer) packageManager(c *shell.Command) string {
	name := Program(c)
	if out, ok := t.unwrap(c, name); ok {
		return out
	}
	o := leading(c.Args[1:], managerValued)
	if name == "bun" && o.has("-e --eval -p --print") {
		return t.node(c)
	}
	verb, args := o.operand(0), from(o.operands, 1)
	if name == "yarn" && verb == "workspace" {
		t.irreversible(c.With(slices.Concat([]string{name}, from(args, 1))...), name)
	}
	explicit := in(verb, "run run-script")
	if explicit {
		more := leading(args, managerValued)
		o.given, verb, args = append(o.given, more.given...), more.operand(0), from(more.operands, 1)
	} else {
		t.irreversible(c, name)
	}
	if name == "npm" {
		more := parse(args, managerValued+" -w")
		o.given, args = append(o.given, more.given...), more.operands
	}
	inner := c.In(o.value("--prefix -C --dir --cwd"))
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

// runAll covers npm-run-all, whose operands are patterns for scripts, each with its arguments.
func (t *tracer) runAll(c *shell.Command) string {
	for _, task := range parse(c.Args[1:], "--max-parallel --npm-path").operands {
		t.matchingScripts(c, task, func(pattern, name string) bool { // * stops at a colon, and ** does not
			return Wildcard(pattern, name) && (strings.Contains(pattern, "**") || strings.Count(pattern, ":") == strings.Count(name, ":"))
		})
	}
	return unknown()
}

// concurrently runs each operand as shell text, or as scripts if it is like npm:watch-*.
func (t *tracer) concurrently(c *shell.Command) string {
	const valued = "-n --names -c --prefix-colors -p --prefix -s --success -m --max-processes -l --prefix-length -t --timestamp-format --hide --restart-tries --restart-after"
	var out strings.Builder
	for _, text := range parse(c.Args[1:], valued).operands {
		if manager, task, _ := strings.Cut(text, ":"); in(manager, "npm pnpm yarn bun node") {
			t.matchingScripts(c, task, Wildcard)
		} else {
			out.WriteString(c.Shell(shell.Code{Text: text}))
		}
	}
	return out.String() + unknown()
}

// matchingScripts follows the scripts that the first word of task matches.
func (t *tracer) matchingScripts(c *shell.Command, task string, matches func(pattern, name string) bool) {
	pattern, args, _ := strings.Cut(task, " ")
	_, scripts := t.scripts(c, c.Dir)
	for _, name := range slices.Sorted(maps.Keys(scripts)) {
		if matches(pattern, name) {
			c.With(slices.Concat([]string{"npm", "run", name}, strings.Fields(args))...).Exec()
		}
	}
}

// scripts returns the package.json nearest to dir, and its scripts.
func (t *tracer) scripts(c *shell.Command, dir string) (file string, scripts map[string]string) {
	for ; shell.Known(dir) && len(dir) > 1; dir = path.Dir(dir) {
		file = dir + "/package.json"
		if text, _ := t.load(c, t.Read(c, file)); !shell.Blind(text) {
			var manifest struct {
				Scripts map[string]string `json:"scripts"`
			}
			_ = json.Unmarshal([]byte(text), &manifest) // what does not parse has no scripts that would run
			return file, manifest.Scripts
		}
	}
	return "", nil
}

// packageScript follows a script of the nearest package.json. It returns "" if there is no such script.
func (t *tracer) packageScript(c *shell.Command, dir, name string, args []string) string {
	file, scripts := t.scripts(c, dir)
	if _, ok := scripts[name]; !ok {
		return ""
	}
	scripts[name] += " " + shell.Quote(args)
	inner := c.In(path.Dir(file))
	var out strings.Builder
	for _, step := range []string{"pre" + name, name, "post" + name} {
		if text := scripts[step]; text != "" {
			out.WriteString(t.follow(shell.Code{Text: text, Script: file + "#" + step}, inner.Shell))
		}
	}
	return out.String() + unknown()
}

// SpelledOut returns a command's arguments, with a package manager's short subcommand in its long form.
func SpelledOut(c *shell.Command) []string {
	args := c.Args[1:]
	if !in(Program(c), "npm pnpm yarn bun") {
		return args
	}
	operands := leading(args, managerValued).operands
	for _, verb := range [...]struct{ long, short string }{{"install", "i"}, {"uninstall", "un rm remove"}, {"update", "up"}, {"test", "t"}} {
		if in(first(operands), verb.short) {
			args = slices.Clone(args)
			args[len(args)-len(operands)] = verb.long
		}
	}
	return args
}
