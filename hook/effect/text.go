package effect

import (
	"slices"
	"strconv"
	"strings"

	"guard/hook/shell"
	"guard/presets/secret"
)

// A filter is a program that prints some of the files that it is given, or of its input.
type filter struct {
	valued string
	skip   int    // operands before the files
	output string // options that name a file to write
	quiet  string // options with which no content is printed
	lines  bool   // it prints whole lines of its input, unchanged
}

func filterOf(name string) (filter, bool) {
	switch name {
	case "head", "tail":
		return filter{valued: "-n -c --lines --bytes", lines: true}, true
	case "sort":
		return filter{valued: "-k -t -o -S -T --key --output", output: "-o --output", lines: true}, true
	case "uniq", "tac", "shuf", "less", "more", "most", "bat", "batcat", "view", "pv":
		return filter{lines: true}, true
	case "nl", "rev", "strings", "od", "hexdump", "hd", "fold", "fmt", "column", "paste", "pr", "expand", "comm", "join", "iconv", "zcat", "envsubst":
		return filter{}, true
	case "diff", "sdiff", "colordiff":
		return filter{valued: "-x -I --exclude --label", quiet: "-q --brief"}, true
	case "jq", "yq", "gojq":
		return filter{valued: "--indent -f", skip: 1}, true
	case "tr":
		return filter{skip: 2}, true
	}
	return filter{}, false
}

// input returns the text of files, or standard input if there are none.
func (t *tracer) input(c *shell.Command, files []string) string {
	if len(files) == 0 {
		return c.Stdin
	}
	var text strings.Builder
	for _, file := range files {
		text.WriteString(t.Read(c, file))
	}
	return text.String()
}

func (t *tracer) filter(c *shell.Command, f filter) string {
	args := c.Args[1:]
	isQuery := f.skip == 1
	if isQuery {
		args = withoutPairs(args, "--arg --argjson --slurpfile --rawfile")
	}
	o := parse(args, f.valued)
	files := from(o.operands, f.skip)
	input := t.input(c, files)
	query := strings.TrimSpace(o.operand(0))
	switch {
	case isQuery && o.has("-i --inplace"):
		t.editInPlace(c, files)
		return ""
	case isQuery && in(query, "env $ENV"):
		return shell.Environment.Text("")
	case o.has(f.quiet), isQuery && in(strings.TrimSpace(query[strings.LastIndexByte(query, '|')+1:]), "keys keys[] length type empty"):
		return unknown()
	case o.has(f.output):
		t.write(c, o.value(f.output), shell.Derive(input), false)
		return ""
	case isGlimpse(o.value("-c --bytes"), input):
		return unknown()
	case f.lines:
		return someLines(input)
	case (Program(c) == "rev" || Program(c) == "tr" && shiftsLetters(o)) && input != "" && shell.Known(input):
		return shell.Decoded.Text("")
	}
	return shell.Derive(input)
}

// shiftsLetters reports whether tr maps letters to others, as rot13 does.
func shiftsLetters(o options) bool {
	from, to := strings.ToLower(o.operand(0)), strings.ToLower(o.operand(1))
	return strings.Contains(from, "a-") && strings.Contains(to, "-z") && from != to
}

// isGlimpse reports whether so few characters of a variable only tell which secret it holds.
func isGlimpse(count, input string) bool {
	n, err := strconv.ParseUint(count, 10, 8)
	return err == nil && n <= shell.Glimpse && !has(input, shell.File, shell.Excerpt, shell.Environment)
}

// someLines stands for some of the lines of input. Known lines stay, since any of them may come through.
func someLines(input string) string {
	if input == "" {
		return unknown()
	}
	return shell.Fill(shell.Picked(input), func(h shell.Hole) string {
		if h.Origin == shell.File {
			h.Origin = shell.Excerpt
		}
		return h.Origin.Text(h.Label)
	})
}

// withoutPairs drops the options that take two values.
func withoutPairs(args []string, names string) []string {
	var rest []string
	for i := 0; i < len(args); i++ {
		if in(args[i], names) {
			i += 2
		} else {
			rest = append(rest, args[i])
		}
	}
	return rest
}

func (t *tracer) cat(c *shell.Command) string { return t.input(c, parse(c.Args[1:], "").operands) }

func (t *tracer) cut(c *shell.Command) string {
	o := parse(c.Args[1:], "-d -f -c -b --delimiter --fields")
	input := t.input(c, o.operands)
	if o.value("-d --delimiter") == "=" && o.value("-f --fields") == "1" && !o.has("--complement") || isGlimpse(strings.TrimPrefix(o.value("-c -b"), "1-"), input) {
		return foreign(input)
	}
	return shell.Derive(input)
}

// variables covers the commands that print variables.
func (t *tracer) variables(c *shell.Command) string {
	o := parse(c.Args[1:], "")
	if o.has("-f -F") {
		return unknown()
	}
	if len(o.operands) == 0 {
		t.does(c, ListVariables, "")
		return shell.Environment.Text("")
	}
	var out strings.Builder
	for _, name := range o.operands {
		value := c.Getenv(name)
		if !shell.Known(value) && secret.IsName(name) {
			value += shell.Secret.Text(name)
		}
		out.WriteString(value + "\n")
	}
	return out.String()
}

// codec covers the programs that encode and decode.
func (t *tracer) codec(c *shell.Command) string {
	name, args := Program(c), c.Args[1:]
	o := parse(args, "-w --wrap -o --output -in -out -l -s -c -g").abbreviated()
	decodes, files := o.has("-d -D --decode") || name == "uudecode", o.operands
	switch name {
	case "xxd":
		decodes = slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-r") })
	case "openssl":
		if first(args) == "s_client" && !in(c.Stdin, "\n Q\n") && c.Stdin != "" {
			t.emit(c, Effect{Kind: Send, Target: parse(args, "-connect").value("-connect")})
		}
		if in(first(args), "rsa ec pkey pkcs8") && !slices.ContainsFunc(args, func(arg string) bool { return in(arg, "-pubout -pubin -noout -out") }) {
			return shell.Derive(t.input(c, o.values("-in")))
		}
		if !in(first(args), "base64 enc") {
			t.makes(c, valuesAfter(args, "-out -keyout"), false)
			return foreign(c.Stdin)
		}
		decodes, files = slices.Contains(args, "-d"), o.values("-in")
	}
	out := shell.Derive(t.input(c, files))
	if decodes {
		if out += shell.Decoded.Text(""); name != "xxd" {
			t.does(c, Decode, "")
		}
	}
	if file := o.value("-o --output -out"); file != "" && name != "xxd" {
		t.write(c, file, out, false)
		return ""
	}
	return out
}

// printsSecret covers the commands whose whole purpose is to print a credential.
func printsSecret(c *shell.Command, name string) bool {
	args := c.Args[1:]
	switch name {
	case "gh":
		return first(args) == "auth" && (first(args[1:]) == "token" || hasOption(args, "--show-token") || hasOption(args, "-t"))
	case "gcloud":
		return Matches(args, []string{"auth", "print-*-token"})
	case "security":
		return Matches(args, []string{"find-*-password", "-w"}) || Matches(args, []string{"find-*-password", "-g"})
	}
	return false
}
