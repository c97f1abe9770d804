package effect

import (
	"regexp"
	"slices"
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
	case "sort", "shuf":
		return filter{valued: "-k -t -o -S -T -n --key --output", output: "-o --output", lines: true}, name == "sort"
	case "uniq", "tac", "less", "more", "most", "bat", "batcat", "view", "pv":
		return filter{lines: true}, true
	case "nl", "rev", "strings", "od", "hexdump", "hd", "fold", "fmt", "column", "paste", "pr", "expand", "comm", "join", "iconv", "zcat", "envsubst":
		return filter{}, true
	case "gzip", "gunzip", "bzip2", "xz", "zstd":
		return filter{quiet: "-t -l"}, true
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
	if Program(c) == "sort" {
		f.valued = strings.Replace(f.valued, " -n", "", 1)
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
	case f.lines:
		return someLines(input)
	case Program(c) == "rev" && shell.Known(input):
		return shell.Decoded.Text("")
	}
	return shell.Derive(input)
}

// someLines stands for some of the lines of input. Known lines stay, since any of them may come through.
func someLines(input string) string {
	if input == "" {
		return unknown()
	}
	return shell.Fill(input, func(h shell.Hole) string {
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
	if o.value("-d --delimiter") == "=" && o.value("-f --fields") == "1" && !o.has("--complement") {
		return foreign(input)
	}
	return shell.Derive(input)
}

func (t *tracer) grep(c *shell.Command) string {
	valued := "-e -f -m -A -B -C --regexp --file --max-count --include --exclude --exclude-dir --context --after-context --before-context"
	if Program(c) == "rg" {
		valued += " -g -t -T -r -j -M -d --glob --iglob --type --type-not --replace --max-depth --max-columns --sort --color"
	}
	o := parse(c.Args[1:], valued)
	patterns, files := o.values("-e --regexp"), o.operands
	if !o.has("-e --regexp -f --file --files") {
		patterns, files = files[:min(1, len(files))], from(files, 1)
	}
	if o.has("-l -L --files-with-matches --files-without-match --files") {
		if len(files) == 0 {
			files = []string{"."}
		}
		return below(files, "")
	}
	if o.has("-q -c --quiet --silent --count") {
		return unknown()
	}
	input := t.input(c, files)
	for _, glob := range o.values("--include -g --glob --iglob") {
		if strings.HasPrefix(glob, ".env") {
			input += shell.Excerpt.Text(c.Abs(glob))
		}
	}
	if o.has("-o --only-matching") && !slices.ContainsFunc(patterns, reachesValue) || !o.has("-v --invert-match -A -B -C -f --context") && namesSettings(patterns) {
		return foreign(input)
	}
	if has(input, shell.Environment) && !o.has("-A -B -C -f --context") && !t.letsSecretsThrough(o, patterns) {
		return foreign(input)
	}
	if !o.has("-v --invert-match") && shell.Known(input) {
		return unknown()
	}
	return someLines(input)
}

// reachesValue reports whether a match of pattern can go past the = of NAME=value.
func reachesValue(pattern string) bool {
	pattern = strings.NewReplacer("[^=]", "N", "[^#=]", "N", "[^=#]", "N", "(?==)", "").Replace(pattern)
	name, value, _ := strings.Cut(pattern, "=")
	anchored := strings.HasPrefix(name, "^") || strings.HasSuffix(pattern, "=")
	return value != "" || strings.Contains(name, ".") || strings.Contains(name, "[^") || strings.Contains(name, `\S`) ||
		!anchored && strings.ContainsAny(name, "*+{")
}

// namesSettings reports whether the patterns pick lines by whole names that hold no secret, as ^PORT= does.
func namesSettings(patterns []string) bool {
	for _, pattern := range patterns {
		names, anchored := strings.CutPrefix(pattern, "^")
		names, whole := strings.CutSuffix(names, "=")
		if grouped := strings.HasPrefix(names, "(") && strings.HasSuffix(names, ")"); !anchored || !whole || strings.Contains(names, "|") != grouped {
			return false
		}
		for name := range strings.SplitSeq(strings.Trim(names, "()"), "|") {
			mayHoldPassword := slices.ContainsFunc(strings.Split(name, "_"), func(word string) bool { return in(word, "URL URI DSN CONNECTION KEY WEBHOOK") })
			if name == "" || strings.Trim(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") != "" || secret.IsName(name) || mayHoldPassword {
				return false
			}
		}
	}
	return len(patterns) > 0
}

// commonSecrets stand in for the variables that a shell may have been given since the hook started.
const commonSecrets = "AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN GITHUB_TOKEN GH_TOKEN NPM_TOKEN ANTHROPIC_API_KEY OPENAI_API_KEY STRIPE_SECRET_KEY " +
	"DB_PASSWORD AUTH_TOKEN PRIVATE_KEY CREDENTIALS"

// letsSecretsThrough reports whether grep would print a variable with a secret's name.
func (t *tracer) letsSecretsThrough(o options, patterns []string) bool {
	pattern := strings.NewReplacer(`\|`, "|", `\(`, "(", `\)`, ")", `\<`, `\b`, `\>`, `\b`).Replace(strings.Join(patterns, "|"))
	inverted := o.has("-v --invert-match")
	names := strings.FieldsFunc(pattern, func(r rune) bool { return strings.ContainsRune(`^$|()=.*\`, r) })
	if !inverted && slices.ContainsFunc(names, secret.IsName) || len(pattern) > 1024 {
		return true
	}
	if o.has("-i --ignore-case") {
		pattern = "(?i)" + pattern
	}
	re, err := regexp.Compile(pattern)
	return err != nil || slices.ContainsFunc(slices.Concat(strings.Fields(commonSecrets), t.SecretNames()), func(name string) bool {
		return re.MatchString(name+"=x") != inverted
	})
}

// variables covers the commands that print variables.
func (t *tracer) variables(c *shell.Command) string {
	o := parse(c.Args[1:], "")
	if o.has("-f -F") {
		return unknown()
	}
	if len(o.operands) == 0 {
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
		if !in(first(args), "base64 enc") {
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
