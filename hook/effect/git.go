package effect

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"guard/hook/shell"
)

const gitValued = "-C -c --git-dir --work-tree --namespace --config-env --attr-source"

// gitOwn are common subcommands. An alias cannot replace one, so no configuration is read for them.
const gitOwn = "status commit fetch pull merge-base merge-tree rev-list ls-files ls-tree ls-remote remote tag init describe show-ref for-each-ref " +
	"shortlog check-ignore symbolic-ref apply diff-tree name-rev help version"

func (t *tracer) git(c *shell.Command) string {
	global := leading(c.Args[1:], gitValued)
	if len(global.operands) == 0 || global.has("--help --version") {
		return unknown()
	}
	for _, dir := range global.values("-C --work-tree") {
		c = c.In(dir)
	}
	verb, args := global.operands[0], global.operands[1:]
	if in(first(args), "--help -h") {
		return unknown()
	}
	switch verb {
	case "push", "send-pack", "http-push":
		t.push(c, args)
	case "subtree", "lfs", "svn", "p4":
		if in(parse(args, "-P --prefix").operand(0), "push dcommit submit") {
			t.push(c, args)
		}
	case "add", "stage":
		t.stage(c, args)
	case "config":
		t.configure(c, args)
	case "submodule", "bisect", "rebase":
		t.discard(c, verb, args)
		return t.gitRuns(c, verb, args)
	case "rev-parse":
		if len(args) == 1 && args[0] == "--show-toplevel" && shell.Known(c.Dir) {
			return t.WorkTree(c.Dir) + "\n"
		} else if len(args) == 1 && in(args[0], "--git-dir --absolute-git-dir --git-common-dir") && shell.Known(c.Dir) {
			return t.WorkTree(c.Dir) + "/.git\n"
		}
		return anyItem() + "\n"
	case "show", "diff", "log", "blame", "cat-file", "grep":
		return t.gitShows(c, verb, args)
	case "clone":
		t.clone(c, parse(args, cloneValued).operands)
	case "archive", "format-patch":
		t.makes(c, valuesAfter(args, "-o --output --output-directory"), true)
	case "credential":
		if first(args) == "fill" {
			return shell.Secret.Text("")
		}
	default:
		if !t.discard(c, verb, args) && !in(verb, gitOwn) {
			return t.alias(c, global, verb, args)
		}
	}
	return unknown()
}

const cloneValued = "-b -c -j -o -u --branch --config --jobs --origin --upload-pack --depth --filter --reference --reference-if-able --template " +
	"--separate-git-dir --shallow-since --shallow-exclude --server-option --bundle-uri --ref-format --revision"

// clone takes a repository, and maybe the folder for it.
func (t *tracer) clone(c *shell.Command, operands []string) {
	source := first(operands)
	if isWebAddress(source) {
		t.does(c, Fetch, source)
	}
	if source != "" {
		name := strings.TrimSuffix(path.Base(source[strings.IndexByte(source, ':')+1:]), ".git")
		t.fills(c, cmp.Or(first(operands[1:]), "./"+name))
	}
}

func (t *tracer) push(c *shell.Command, args []string) {
	o := parse(args, "-o --push-option --repo --receive-pack --exec").abbreviated()
	dry := false
	for _, given := range o.given {
		dry = (dry || o.is(given, "-n --dry-run --help")) && given.name != "--no-dry-run"
	}
	if !dry {
		t.does(c, Push, "")
	}
}

// pusher covers the other tools that push to a git remote.
func (t *tracer) pusher(c *shell.Command) string {
	name, args := Program(c), c.Args[1:]
	if name == "jj" && Matches(args, []string{"git", "push"}) ||
		name == "gt" && (in(first(args), "submit ss") || Matches(args, []string{"*stack", "submit"})) ||
		name == "gh-pages" && !slices.Contains(args, "--no-push") {
		t.push(c, args)
	}
	return unknown()
}

func (t *tracer) alias(c *shell.Command, global options, name string, args []string) string {
	text, ok := t.aliases[name]
	for _, setting := range global.values("-c") {
		if key, value, _ := strings.Cut(setting, "="); strings.EqualFold(key, "alias."+name) {
			text, ok = value, true
		}
	}
	if !ok && shell.Known(name+c.Dir) && !c.Remote {
		text, ok = t.GitAlias(name)
	}
	if !ok {
		return unknown()
	}
	command, isShell := strings.CutPrefix(text, "!")
	if !isShell {
		command = "git"
		for _, setting := range global.values("-c") {
			command += " " + shell.Quote([]string{"-c", setting})
		}
		command += " " + text
	}
	return t.enter("git "+name, func() string {
		return c.Shell(shell.Code{Text: shell.Loose(command + ` "$@"`), Args: slices.Concat([]string{name}, args)})
	})
}

// gitRuns follows the commands that git is told to run.
func (t *tracer) gitRuns(c *shell.Command, verb string, args []string) string {
	var text string
	switch o := leading(args, ""); {
	case verb == "rebase":
		text = strings.Join(parse(args, "-x --exec").values("-x --exec"), "\n")
	case in(o.operand(0), "foreach run"):
		text = strings.Join(leading(o.operands[1:], "").operands, " ")
	}
	return c.Shell(shell.Code{Text: text}) + unknown()
}

// gitShows returns the files whose content a command prints.
func (t *tracer) gitShows(c *shell.Command, verb string, args []string) string {
	valued := "-S -G -n -L --grep --author --format --pretty --output"
	if verb == "grep" {
		valued = "-e -A -B -C -m"
	}
	o := parse(args, valued)
	out := unknown()
	if !o.has("--stat --name-only --name-status --numstat --shortstat --quiet -q -s -l -c") && (verb != "log" || o.has("-p --patch")) {
		if verb == "diff" || verb == "log" {
			out = shell.Excerpt.Text(c.Dir)
		}
		if verb == "grep" && !o.has("-e") {
			o.operands = from(o.operands, 1)
		}
		for _, name := range o.operands {
			if !strings.HasPrefix(name, ":") { // :!name leaves a file out
				out += shell.Excerpt.Text(c.Abs(name[strings.IndexByte(name, ':')+1:]))
			}
		}
	}
	if file := o.value("--output"); file != "" {
		t.write(c, file, out, false)
		return ""
	}
	return out
}

func (t *tracer) stage(c *shell.Command, args []string) {
	o := parse(args, "--pathspec-from-file --chmod").abbreviated()
	if o.has("-n --dry-run") {
		return
	}
	specs := o.operands
	if o.has("-A --all --no-ignore-removal") && len(specs) == 0 {
		specs = []string{":/"}
	}
	if o.has("-A --all") || slices.ContainsFunc(specs, func(spec string) bool { return in(path.Clean(spec), ". .. : *") || path.Clean(spec) == c.Dir }) {
		t.does(c, StageAll, "")
	}
	var left []string
	for _, spec := range specs {
		if name, ok := excluded(spec); ok {
			left = append(left, name)
		}
	}
	for _, spec := range specs {
		if _, ok := excluded(spec); !ok && !o.has("-u --update") {
			t.emit(c, Effect{Kind: Stage, Target: t.pathspec(c, spec), Force: o.has("-f --force"), Except: left})
		}
	}
}

// excluded returns the pattern of a pathspec that leaves files out.
func excluded(spec string) (string, bool) {
	for _, prefix := range []string{":!", ":^", ":(exclude)"} {
		if name, ok := strings.CutPrefix(spec, prefix); ok {
			return name, true
		}
	}
	return "", false
}

func (t *tracer) pathspec(c *shell.Command, spec string) string {
	if rest, ok := strings.CutPrefix(spec, ":/"); ok {
		return t.WorkTree(c.Dir) + "/" + rest
	} else if strings.HasPrefix(spec, ":") {
		return c.Dir
	}
	return t.path(c, spec, false)
}

func (t *tracer) configure(c *shell.Command, args []string) {
	o := leading(args, "-f --file --type --default --comment")
	if o.operand(0) == "set" {
		o = leading(o.operands[1:], "-f --file --type --comment")
	}
	key, value := o.operand(0), o.operand(1)
	if len(o.operands) < 2 || in(key, "get list unset") || o.has("--get --get-all --get-regexp --unset --unset-all") {
		return
	}
	if name, ok := strings.CutPrefix(key, "alias."); ok {
		if t.aliases == nil {
			t.aliases = map[string]string{}
		}
		t.aliases[name] = value
	}
	where := c.Abs(cmp.Or(o.value("-f --file"), "."))
	if o.has("--global --system") {
		where = c.Getenv("HOME")
	}
	t.emit(c, Effect{Kind: GitConfig, Target: where, Text: key + "=" + value})
}
