package effect

import (
	"slices"
	"strings"

	"guard/hook/shell"
)

// Program is the name that tables and rules know a command by: python3.12 is
// python, and the GNU tools that Homebrew installs lose their g.
func Program(c *shell.Command) string {
	name := strings.ToLower(strings.TrimPrefix(c.Name(), "=")) // macOS ignores case; zsh has =name
	name = strings.TrimSuffix(name, ".exe")
	if base := strings.TrimRight(name, "0123456789."); base != name && in(base, "python pypy perl ruby php pip") {
		return base
	}
	switch name {
	case "gsed", "grm", "gcp", "gmv", "gfind", "gxargs", "gtimeout", "gtar", "gcat", "gdd", "genv", "gawk", "gbase64", "ggrep", "mawk", "nawk":
		return name[1:]
	case "nodejs":
		return "node"
	}
	return name
}

// program reports what a command does and returns what it prints.
func (t *tracer) program(c *shell.Command) string {
	if !shell.Known(c.Name()) {
		return t.unnamed(c)
	}
	if strings.Contains(c.Args[0], "/") {
		if out, ok := t.executable(c); ok {
			return out
		}
	}
	name := Program(c)
	if len(c.Args) == 2 && (c.Args[1] == "--help" || c.Args[1] == "--version") {
		return unknown()
	}
	if handle := handlerOf(name); handle != nil {
		if !c.Spend(pairs(c.Args) / 4) {
			return ""
		}
		return handle(t, c)
	}
	if f, ok := filterOf(name); ok {
		return t.filter(c, f)
	}
	return t.other(c)
}

// pairs counts options times operands, since a handler may look through the former for each of the latter.
func pairs(args []string) int {
	n := 0
	for _, arg := range args {
		if isOption(arg) {
			n++
		}
	}
	return n * (len(args) - n)
}

// other covers the programs that tables describe, and those that nothing does.
func (t *tracer) other(c *shell.Command) string {
	name := Program(c)
	if out, ok := t.unwrap(c, name); ok {
		return out
	}
	t.irreversible(c, name)
	t.writes(c, name)
	if t.disk(c, name) {
		return unknown()
	}
	if name == "ps" && len(c.Args) > 1 && strings.Contains(c.Args[1], "e") && strings.Trim(c.Args[1], "aeuxwf") == "" { // BSD's e, not -e
		return shell.Environment.Text("")
	}
	if printsSecret(c, name) {
		return shell.Secret.Text("")
	}
	return foreign(c.Stdin)
}

type handler func(*tracer, *shell.Command) string

func handlerOf(name string) handler {
	switch name {
	case "git", "hub":
		return (*tracer).git
	case "git-push", "git-send-pack":
		return func(t *tracer, c *shell.Command) string { return t.as(c, "git", "push") }
	case "jj", "gt", "gh-pages":
		return (*tracer).pusher
	case "gh":
		return (*tracer).gh
	case "guard":
		return (*tracer).guard
	case "claude", "codex", "gemini":
		return (*tracer).agent

	case "sh", "bash", "zsh", "dash", "ash", "ksh", "mksh", "fish", "csh", "tcsh":
		return (*tracer).shell
	case "at", "batch":
		return func(_ *tracer, c *shell.Command) string { return foreign(c.With("sh").Exec()) }
	case "eval":
		return (*tracer).eval
	case "source", ".":
		return (*tracer).source
	case "python", "pypy", "py", "ipython":
		return (*tracer).python
	case "node", "tsx", "ts-node", "vite-node", "esno", "zx":
		return (*tracer).node
	case "deno":
		return (*tracer).deno
	case "perl", "ruby", "php":
		return (*tracer).snippet
	case "npm", "pnpm", "yarn", "bun":
		return (*tracer).packageManager
	case "npm-run-all", "npm-run-all2", "run-s", "run-p":
		return (*tracer).runAll
	case "concurrently", "conc":
		return (*tracer).concurrently
	case "env":
		return (*tracer).env
	case "xargs":
		return (*tracer).xargs
	case "parallel":
		return (*tracer).parallel
	case "find":
		return (*tracer).find
	case "fd", "fdfind":
		return (*tracer).fd
	case "repeat":
		return (*tracer).repeat
	case "hyperfine":
		return (*tracer).hyperfine
	case "tmux":
		return (*tracer).tmux

	case "rm", "unlink", "shred", "srm", "rimraf", "del-cli":
		return (*tracer).remove
	case "rmdir", "trash", "trash-put":
		return (*tracer).putAway
	case "cp", "mv", "install", "ln":
		return (*tracer).copy
	case "tee", "sponge":
		return (*tracer).tee
	case "dd":
		return (*tracer).dd
	case "touch":
		return (*tracer).touch
	case "truncate":
		return (*tracer).truncate
	case "chmod", "chown", "chgrp", "chattr", "setfacl":
		return (*tracer).chmod
	case "tar", "bsdtar":
		return (*tracer).tar
	case "zip", "unzip":
		return (*tracer).zip
	case "gzip", "gunzip", "bzip2", "bunzip2", "xz", "unxz", "zstd":
		return (*tracer).compress
	case "ed", "ex":
		return (*tracer).ed
	case "patch":
		return (*tracer).patch
	case "apply_patch", "applypatch":
		return (*tracer).applyPatch
	case "mktemp":
		return (*tracer).mktemp
	case "dirname", "basename", "realpath", "readlink", "which", "ls", "date", "whoami", "uuidgen", "seq", "hostname", "uname", "id":
		return (*tracer).names

	case "cat":
		return (*tracer).cat
	case "grep", "egrep", "fgrep", "rg", "ag", "ack":
		return (*tracer).grep
	case "sed":
		return (*tracer).sed
	case "awk":
		return (*tracer).awk
	case "cut":
		return (*tracer).cut
	case "base64", "base32", "basenc", "xxd", "openssl", "uudecode":
		return (*tracer).codec
	case "printenv", "set", "export", "declare", "typeset":
		return (*tracer).variables

	case "curl":
		return (*tracer).curl
	case "wget":
		return (*tracer).wget
	case "http", "https", "xh", "xhs":
		return (*tracer).httpie
	case "nc", "ncat", "netcat", "telnet":
		return (*tracer).netcat
	case "grpcurl", "websocat", "wscat":
		return (*tracer).rpc
	case "socat":
		return (*tracer).socat
	case "ssh", "sftp", "ftp", "lftp", "mosh", "autossh", "ssh-copy-id":
		return (*tracer).ssh
	case "scp", "rsync":
		return (*tracer).rsync
	case "dig", "nslookup", "host", "ping":
		return (*tracer).lookup
	case "mail", "mailx", "sendmail", "mutt", "msmtp":
		return (*tracer).mail
	case "aws", "gsutil", "rclone":
		return (*tracer).bucket

	case "psql", "mysql", "mariadb", "sqlite3", "duckdb", "clickhouse-client", "cockroach", "sqlcmd", "cqlsh", "mongo", "mongosh":
		return (*tracer).database
	case "crontab":
		return (*tracer).crontab
	}
	return nil
}

// as follows c as if it began with other words.
func (t *tracer) as(c *shell.Command, words ...string) string {
	return c.With(slices.Concat(words, c.Args[1:])...).Exec()
}

// unnamed follows a command whose name is not known, by what its arguments look like.
func (t *tracer) unnamed(c *shell.Command) string {
	if shell.Blind(c.Name()) && has(c.Name(), shell.Download, shell.Decoded) && len(c.Args[0]) == len(c.Name()) {
		t.does(c, RunHidden, "")
		return unknown()
	}
	if _, h, after, _ := shell.Cut(c.Args[0]); h.Origin == shell.File && after == "" { // $(cat file)
		if text, ok := t.load(c, c.Args[0]); ok {
			return c.Include(shell.Code{Text: strings.TrimSpace(text) + " " + shell.Quote(c.Args[1:]), Script: h.Label})
		}
	}
	args := c.Args[1:]
	if len(args) == 0 {
		return foreign(c.Stdin)
	}
	o := parse(args, "")
	switch verb := leading(args, gitValued).operand(0); {
	case in(verb, "push") || in(verb, "reset checkout restore clean switch stash branch") && len(args) > 1:
		return t.as(c, "git")
	case in(args[0], "-rf -fr -Rf -fR -rfv") || o.has("-r -R --recursive") && o.has("-f --force") && len(o.given) == 2:
		return t.as(c, "rm")
	case verb == "publish":
		return t.as(c, "npm")
	case verb == "destroy":
		return t.as(c, "terraform")
	case slices.ContainsFunc(args, isWebAddress) && o.has("-d -F -T -X --data --data-binary --upload-file --json"):
		return t.as(c, "curl")
	case strings.HasSuffix(args[0], ".py") || args[0] == "-c" && strings.Contains(first(args[1:]), "import "):
		return t.as(c, "python")
	case args[0] == "-c" && len(args) > 1:
		return c.Try(args[1])
	case in(args[0], "rm git dd curl wget sh bash find chmod chown"): // $SUDO rm …
		return c.With(args...).Exec()
	}
	return foreign(c.Stdin)
}

func (t *tracer) guard(c *shell.Command) string {
	o := leading(from(c.Args, 2), "--preset --allow --read --host --port --socket --env --network --config --os")
	switch first(c.Args[1:]) {
	case "trash":
		return t.putAway(c.With(c.Args[1:]...))
	case "allow", "setup", "learn":
		if len(c.Args) > 2 && !o.has("--help -h --dry-run") || c.Args[1] == "setup" && len(c.Args) == 2 {
			t.does(c, Configure, "")
		}
	case "approve":
		if len(o.operands) > 0 {
			t.does(c, Configure, "")
		}
	case "run":
		if !o.has("--dry-run") {
			return c.With(o.operands...).Exec()
		}
	}
	return unknown()
}

// agent covers the commands with which an agent changes its own settings.
func (t *tracer) agent(c *shell.Command) string {
	o := leading(c.Args[1:], "")
	if in(o.operand(0), "config mcp plugin plugins extensions") && !o.has("-p --print --prompt") && !slices.Contains(c.Args, "--help") &&
		in(parse(o.operands, "-s --scope").operand(1), "set add add-json remove rm install uninstall enable disable") {
		t.does(c, Configure, "")
	}
	return unknown()
}
