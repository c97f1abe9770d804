package effect

import (
	"regexp"
	"slices"
	"strings"

	"guard/hook/shell"
	"guard/presets/secret"
)

func (t *tracer) grep(c *shell.Command) string {
	valued := "-e -f -d -m -A -B -C --regexp --file --max-count --include --exclude --exclude-dir --context --after-context --before-context"
	names := "-l --files-with-matches --files-without-match --files"
	if Program(c) != "rg" {
		names += " -L"
	} else {
		valued += " -E -g -t -T -r -j -M --glob --iglob --type --type-not --replace --max-depth --max-columns --sort --color"
	}
	o := parse(c.Args[1:], valued)
	patterns, files := o.values("-e --regexp"), o.operands
	if !o.has("-e --regexp -f --file --files") {
		patterns, files = files[:min(1, len(files))], from(files, 1)
	}
	if o.has(names) {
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
	if walks := o.has("-r -R --recursive") && Program(c) != "rg" || len(o.values("-u")) > 1 || o.has("--hidden") && o.has("-u --no-ignore"); walks &&
		!o.has("--include --exclude -g --glob -t --type -o") {
		input += t.matchedSecrets(c, o, patterns, files)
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
	return someLines(sift(c, o, patterns, input))
}

// sift drops the known lines that grep is certain to leave out.
func sift(c *shell.Command, o options, patterns []string, input string) string {
	if !slices.ContainsFunc(shell.Lines(input), shell.Known) || o.has("-A -B -C -f --context") || !c.Spend(len(input)) {
		return input
	}
	var kept strings.Builder
	matches := matcher(o, patterns)
	for line := range strings.Lines(input) {
		if matches == nil || !shell.Known(line) || matches(strings.TrimSuffix(line, "\n")) {
			kept.WriteString(line)
		}
	}
	return kept.String()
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

// matcher returns grep's test of a line, or nil if the patterns cannot be read.
func matcher(o options, patterns []string) func(line string) bool {
	pattern := strings.NewReplacer(`\|`, "|", `\(`, "(", `\)`, ")", `\<`, `\b`, `\>`, `\b`).Replace(strings.Join(patterns, "|"))
	if o.has("-i --ignore-case") {
		pattern = "(?i)" + pattern
	}
	if len(pattern) > 1024 {
		return nil
	}
	re, err := regexp.Compile(pattern)
	if err != nil {
		return nil
	}
	return func(line string) bool { return re.MatchString(line) != o.has("-v --invert-match") }
}

// letsSecretsThrough reports whether grep would print a variable with a secret's name.
func (t *tracer) letsSecretsThrough(o options, patterns []string) bool {
	names := strings.FieldsFunc(strings.Join(patterns, "|"), func(r rune) bool { return strings.ContainsRune(`^$|()=.*\`, r) })
	matches := matcher(o, patterns)
	return matches == nil || !o.has("-v --invert-match") && slices.ContainsFunc(names, secret.IsName) ||
		slices.ContainsFunc(slices.Concat(strings.Fields(commonSecrets), t.SecretNames()), func(name string) bool { return matches(name + "=x") })
}

// matchedSecrets returns the .env files from which a search of folders would print a secret.
func (t *tracer) matchedSecrets(c *shell.Command, o options, patterns, dirs []string) (found string) {
	if len(dirs) == 0 {
		dirs = []string{"."}
	}
	for _, dir := range dirs[:min(len(dirs), 8)] {
		for file, lines := range t.SecretLines(c.Abs(dir)) {
			if matches := matcher(o, patterns); matches != nil && !c.Remote && slices.ContainsFunc(lines, matches) {
				found += shell.Excerpt.Text(file)
			}
		}
	}
	return found
}
