package script

import (
	"path"
	"strings"
)

// shell reports text that is given to a shell.
func (c *call) shell(command, dir *value) *value {
	if command.fetched && strings.HasPrefix(command.choices()[0], Unknown) {
		c.report(Finding{Kind: RunFetched}, text(""))
	} else {
		c.report(Finding{Kind: Shell, Dir: c.startDirectory(dir)}, command)
	}
	return unknown
}

// exec reports a command that is started with no shell, and what it is given as input.
func (c *call) exec(words, dir, input *value) *value {
	argv := make([]Text, len(words.items))
	for i, word := range words.items {
		if argv[i] = Unknown; len(word.texts) == 1 {
			argv[i] = Text(word.texts[0])
		}
		c.spend(1 + len(argv[i])/64)
	}
	if len(argv) == 0 {
		return unknown
	}
	if isInterpreter(string(argv[0])) {
		last := words.items[len(argv)-1]
		inline := len(argv) == 3 && (argv[1] == "-c" || argv[1] == "-e") && last.fetched && strings.HasPrefix(string(argv[2]), Unknown)
		if inline || input.fetched && (len(argv) == 1 || argv[1] == "-" || argv[1] == "-s") {
			c.report(Finding{Kind: RunFetched}, text(""))
		}
	}
	c.report(Finding{Kind: Exec, Argv: argv, Dir: c.startDirectory(dir)}, text(""))
	return unknown
}

func isInterpreter(command string) bool {
	switch strings.TrimRight(path.Base(command), "0123456789.") {
	case "sh", "bash", "zsh", "dash", "python", "node", "perl", "ruby":
		return true
	}
	return false
}

func (c *call) startDirectory(dir *value) Text {
	choices := c.absolute(dir.or(".")).choices()
	if len(choices) > 1 || dir.unset && c.cwd == unknown {
		return Unknown
	}
	return Text(choices[0])
}

// shellWord quotes a value as the shell tags of Bun, zx and execa do.
func (s *scan) shellWord(v *value) *value {
	if v.items != nil || v.texts == nil {
		return v.blurred()
	}
	return s.combine(v, unknown, func(t, _ string) string {
		if !Text(t).Known() {
			return t
		}
		return "'" + strings.ReplaceAll(t, "'", `'\''`) + "'"
	})
}

// subprocess is for Python's functions that take a list, or a string and shell=True.
func subprocess(c *call) *value {
	command, dir := c.arg(0, "args", "cmd"), c.arg(-1, "cwd")
	switch shell := c.arg(-1, "shell"); {
	case shell.isTrue() && command.items != nil:
		return c.shell(command.item(0), dir)
	case command.items == nil && !shell.unset && shell.symbol != "False", command.symbol == "<split>":
		return c.shell(command, dir)
	case command.items == nil:
		command = list(command)
	}
	return c.exec(command, dir, c.arg(-1, "input"))
}

func system(c *call) *value {
	return c.shell(c.arg(0, "command", "cmd"), either(c.arg(-1, "cwd"), c.arg(1).option("cwd")))
}

// execArguments is for a function whose arguments, from the given one on, are the command.
func execArguments(from int) action {
	return func(c *call) *value {
		return c.exec(list(c.args[min(from, len(c.args)):]...), c.arg(-1, "cwd"), none)
	}
}

// spawn is for JavaScript's (command, arguments, options), (list, options) and ({cmd}).
func spawn(c *call) *value {
	first, options := c.arg(0), c.arg(1)
	words := list(first)
	switch {
	case first.items != nil:
		words = first
	case first.fields != nil:
		words, options = first.option("cmd"), first
	case options.fields != nil:
		if args := options.option("args"); !args.unset {
			c.spread(words, args)
		}
	case !options.unset && options.fn == nil:
		c.spread(words, options)
		options = c.arg(2)
	}
	if options.option("shell").isTrue() {
		return c.shell(c.joinTexts(words, text(" ")), options.option("cwd"))
	}
	return c.exec(words, options.option("cwd"), options.option("input"))
}

// gitCommand is for a library's method that is named after the subcommand of git that it runs.
func gitCommand(c *call) *value {
	words := list(text("git"), text(lastPart(c.symbol)))
	if c.arg(-1, "dry_run", "n").isTrue() {
		words.add(text("--dry-run"))
	}
	for _, arg := range c.args {
		if arg.items != nil {
			words.add(arg.items...)
		} else if arg.texts != nil {
			words.add(arg)
		}
	}
	c.exec(words, none, none)
	return c.self()
}
