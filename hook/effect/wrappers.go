package effect

import (
	"slices"
	"strings"

	"guard/hook/shell"
)

// A wrapper is a program that starts the command in its arguments.
type wrapper struct {
	names  string
	verbs  string // subcommands of which one must come first; "a+b" is two words
	valued string // options that take a value
	skip   int    // operands before the command
	dashes bool   // the command comes after "--"
	text   string // options whose value is shell text
	joins  bool   // the command's words are joined and given to a shell
	chdir  string // options that change the directory
	inert  string // options with which nothing is started
	remote bool   // the command runs in a container
}

const (
	containerValued = "-e --env --env-file -u --user -w --workdir --index -f --file -p --publish --project-name --profile -H --host --context " +
		"-v --volume --name --network --net --entrypoint --mount --platform -l --label -m --memory --cpus --add-host --cap-add --pull"
	uvValued = "--with --with-requirements --with-editable --python -p --project --directory --package --extra --group --env-file --from --index"
)

var wrappers = [...]wrapper{
	{names: "sudo doas pkexec run0", valued: "-u -g -h -p -C -D -R -T -U -r -t --user --group --chdir --prompt --host", chdir: "-D --chdir", inert: "-l -v -K"},
	{names: "su runuser", valued: "-c --command -s --shell -g -u", text: "-c --command", dashes: true},
	{names: "command", inert: "-v -V"},
	{names: "builtin nohup setsid noglob nocorrect busybox toybox unbuffer chronic nocache eatmydata fakeroot torsocks cross-env shx"},
	{names: "proxychains proxychains4", valued: "-f"},
	{names: "ssh-agent", valued: "-a -E -O -P -t"},
	{names: "xcrun", valued: "--sdk -sdk --toolchain", inert: "-f --find"},
	{names: "exec", valued: "-a"},
	{names: "time", valued: "-f -o --format --output"},
	{names: "timeout", valued: "-s -k --signal --kill-after", skip: 1},
	{names: "nice", valued: "-n --adjustment"},
	{names: "ionice", valued: "-c -n --class --classdata", inert: "-p"},
	{names: "chrt taskset setarch", skip: 1, inert: "-p"},
	{names: "chroot", valued: "--userspec --groups", skip: 1, remote: true},
	{names: "stdbuf", valued: "-i -o -e"},
	{names: "caffeinate", valued: "-t -w"},
	{names: "arch", valued: "-arch"},
	{names: "strace ltrace", valued: "-e -o -p -s -u -E -P"},
	{names: "valgrind unshare nsenter systemd-run firejail"},
	{names: "xvfb-run", valued: "-n -s -e -f --server-args"},
	{names: "sshpass", valued: "-p -f -d -P"},
	{names: "flock", valued: "-w -E -c --timeout --command", skip: 1, text: "-c --command"},
	{names: "script", valued: "-c --command -t -T -O", skip: 1, text: "-c --command"},
	{names: "watch", valued: "-n --interval", joins: true},
	{names: "entr cross-env-shell", joins: true},
	{names: "watchexec", valued: "-e --exts -w --watch -i --ignore -f --filter -d --debounce -s --signal --shell", joins: true},
	{names: "nodemon", valued: "-x --exec", text: "-x --exec", dashes: true},
	{names: "screen", valued: "-S -c -t", inert: "-r -x -X -l"},
	{names: "rtk", verbs: "proxy"},
	{names: "rtk"},
	{names: "npx bunx pnpx", valued: "-p --package -c --call -w --workspace", text: "-c --call"},
	{names: "npm pnpm yarn bun", verbs: "exec dlx x", valued: "-p --package -c --call -w --workspace --filter -F -C --dir --prefix --cwd", text: "-c --call", chdir: "-C --dir --cwd"},
	{names: "corepack"},
	{names: "uv", verbs: "run tool+run", valued: uvValued, chdir: "--directory"},
	{names: "uvx", valued: uvValued},
	{names: "poetry pipenv pdm hatch rye pixi pipx", verbs: "run", valued: "-C --directory -e --environment --spec", chdir: "-C --directory"},
	{names: "conda mamba micromamba", verbs: "run", valued: "-n --name -p --prefix --cwd", chdir: "--cwd"},
	{names: "bundle asdf rbenv pyenv nodenv fnm", verbs: "exec"},
	{names: "rustup", verbs: "run", skip: 1},
	{names: "direnv", verbs: "exec", skip: 1},
	{names: "mise rtx", verbs: "exec x", valued: "-c --command -C --cd", text: "-c --command", chdir: "-C --cd", dashes: true},
	{names: "op doppler infisical fnox dotenvx aws-vault devbox", verbs: "run exec", dashes: true},
	{names: "dotenv", valued: "-e -f -v -c"},
	{names: "nix-shell", valued: "--run --command", text: "--run --command", dashes: true},
	{names: "docker podman nerdctl docker-compose", verbs: "exec run container+exec container+run compose+exec compose+run", valued: containerValued, skip: 1, remote: true},
	{names: "kubectl oc", verbs: "exec", valued: "-n --namespace --context --kubeconfig", dashes: true, remote: true},
}

// unwrap follows the command that a wrapper starts.
func (t *tracer) unwrap(c *shell.Command, name string) (out string, ok bool) {
	if name == "nix" {
		if i := slices.IndexFunc(c.Args, func(arg string) bool { return in(arg, "-c --command") }); i > 0 {
			return c.With(c.Args[i+1:]...).Exec(), true
		}
	}
	for i := range wrappers {
		if w := &wrappers[i]; in(name, w.names) {
			if o, ok := w.options(c.Args[1:]); ok {
				return t.wrapped(c, w, o), true
			}
		}
	}
	return "", false
}

// options reads the wrapper's own arguments. The operands are the command.
func (w *wrapper) options(args []string) (o options, ok bool) {
	o = leading(args, w.valued)
	more := func(skip int) {
		next := leading(from(o.operands, skip), w.valued)
		o.given, o.operands = append(o.given, next.given...), next.operands
	}
	if w.verbs != "" {
		verb := o.operand(0)
		if more(1); strings.Contains(w.verbs, verb+"+") {
			verb += "+" + o.operand(0)
			more(1)
		}
		if !in(verb, w.verbs) {
			return o, false
		}
	}
	if w.dashes {
		o = parse(args, w.valued)
		if o.operands = from(o.operands, max(0, o.dashes)); o.dashes < 0 {
			o.operands = nil
		}
	} else if w.skip > 0 {
		more(w.skip)
	}
	return o, true
}

func (t *tracer) wrapped(c *shell.Command, w *wrapper, o options) string {
	if o.has(w.inert) {
		if Program(c) == "command" && len(o.operands) == 1 {
			return installed(o.operands[0])
		}
		return unknown()
	}
	inner := c.With(o.operands...).In(o.value(w.chdir))
	inner.Remote = c.Remote || w.remote
	takeAssignments(inner)
	var out string
	switch name := first(inner.Args); {
	case o.has(w.text):
		out = inner.Shell(shell.Code{Text: o.value(w.text)})
	case w.joins:
		out = inner.Shell(shell.Code{Text: strings.Join(inner.Args, " ")})
	case name == "" && in(Program(c), "sudo su") && c.Stdin != "":
		out = inner.With("sh").Exec()
	case isWebAddress(name) && isScriptName(name): // uv run URL
		t.does(c, RunHidden, "")
	case strings.HasSuffix(name, ".py") || Program(c) == "uv" && name == "-":
		out = inner.With(slices.Concat([]string{"python"}, inner.Args)...).Exec()
	case strings.LastIndexByte(name, '@') > 0: // npx tsx@4
		out = t.as(inner, name[:strings.LastIndexByte(name, '@')])
	default:
		out = inner.Exec()
	}
	if w.remote && slices.Contains(c.Args[:len(c.Args)-len(o.operands)], "run") {
		return foreign(out) // a new container holds none of the user's secrets
	}
	return out
}

// takeAssignments moves leading NAME=value arguments into the environment.
func takeAssignments(c *shell.Command) {
	for len(c.Args) > 0 && strings.Contains(c.Args[0], "=") && c.Args[0][0] != '=' {
		c.Env, c.Args = append(c.Env, c.Args[0]), c.Args[1:]
	}
}

func (t *tracer) env(c *shell.Command) string {
	o := leading(c.Args[1:], "-u --unset -C --chdir -S --split-string -P")
	inner := c.With(o.operands...).In(o.value("-C --chdir"))
	clean := o.has("-i --ignore-environment")
	if o.operand(0) == "-" {
		inner.Args, clean = inner.Args[1:], true
	}
	if text := o.value("-S --split-string"); text != "" {
		return inner.Shell(shell.Code{Text: "env " + text + " " + shell.Quote(inner.Args)})
	}
	takeAssignments(inner)
	for len(inner.Args) > 1 && shell.Blind(inner.Args[0]) && has(inner.Args[0], shell.File, shell.Excerpt) { // env $(cat .env) …
		inner.Args = inner.Args[1:]
	}
	switch {
	case len(inner.Args) > 0:
		return inner.Exec()
	case clean:
		return strings.Join(inner.Env, "\n")
	}
	t.does(c, ListVariables, "")
	return shell.Environment.Text("")
}

// tmux follows the text that a new window runs, or that is typed into one.
func (t *tracer) tmux(c *shell.Command) string {
	o := leading(c.Args[1:], "-L -S -f")
	if in(o.operand(0), "new new-session new-window neww split-window splitw run-shell send-keys send") {
		words := leading(o.operands[1:], "-s -t -n -c -x -y -e -F").operands
		if i := slices.IndexFunc(words, func(w string) bool { return in(w, "Enter C-m ;") }); i >= 0 {
			words = words[:i]
		}
		// Keys may be meant for another program, so they are followed as a script, whose faults do not count.
		c.Shell(shell.Code{Text: strings.Join(words, " "), Script: "tmux"})
	}
	return unknown()
}

// repeat is zsh's. A short block after it reaches here as words.
func (t *tracer) repeat(c *shell.Command) string {
	args := from(c.Args, 2)
	if first(args) == "{" && last(args) == "}" {
		args = args[1 : len(args)-1]
	}
	return c.Eval(shell.Quote(args))
}

// hyperfine follows the commands that are timed, and those around them.
func (t *tracer) hyperfine(c *shell.Command) string {
	const around = "-p --prepare -s --setup -c --cleanup --conclude"
	o := parse(c.Args[1:], around+" -n --command-name -S --shell -w --warmup -r --runs --export-json --export-markdown --export-csv")
	for _, text := range slices.Concat(o.values(around), o.operands) {
		c.Try(text)
	}
	return unknown()
}
