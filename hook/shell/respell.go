package shell

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/syntax"
)

// A fault is text cut at the place where the parser gave up.
//
// Shells run some forms that the parser does not know. Each method here writes
// one of them in a way that it does know, or returns "". A wrong guess costs
// nothing, since the result counts only if all of it parses.
type fault struct {
	before, after, message string
	depth                  int // how many forms around this one wait for it
}

// respell rewrites the form that one of errs points at, or returns "".
func respell(text string, depth int, errs ...error) string {
	for _, rewrite := range []func(fault) string{
		fault.openDocument, fault.brackets, fault.shortFor, fault.shortIf, fault.afterBlock, fault.repeat, fault.subshells,
	} {
		for _, err := range errs {
			if f, ok := faultOf(text, depth, err); ok {
				if respelled := rewrite(f); respelled != "" {
					return respelled
				}
			}
		}
	}
	return ""
}

func faultOf(text string, depth int, err error) (fault, bool) {
	var pos syntax.Pos
	var message string
	if e, ok := errors.AsType[syntax.ParseError](err); ok {
		pos, message = e.Pos, e.Text
	} else if e, ok := errors.AsType[syntax.LangError](err); ok {
		pos, message = e.Pos, e.Feature
	}
	at := min(len(text), int(pos.Offset()))
	return fault{text[:at], text[at:], message, depth}, pos.IsValid()
}

const (
	near          = 1024 // how far from a fault the head of its form is looked for
	maxShortForms = 3    // inside one another
)

// behind matches the end of the text before the fault, and returns what precedes the match and its groups.
func (f fault) behind(re *regexp.Regexp) (before string, groups []string) {
	if groups = re.FindStringSubmatch(f.before[max(0, len(f.before)-near):]); groups == nil {
		return "", nil
	}
	return strings.TrimSuffix(f.before, groups[0]), groups
}

type headPatterns struct{ subscript, forLoop, condition, anonymous, repeat *regexp.Regexp }

// heads are compiled only when some text has failed to parse.
var heads = sync.OnceValue(func() headPatterns {
	return headPatterns{
		subscript: regexp.MustCompile(`([\w(\s]\[)([^\[\]"'\n]*)$`),
		forLoop:   regexp.MustCompile(`^for\s*(?:(\(\(.*?\)\))|(\w+(?: +\w+)*?)(?: +in\b([^;\n]*)| *\(((?:[^()]|\([^()]*\))*)\)))[;\s]*`),
		condition: regexp.MustCompile(`(?s)^(.*)\b(if|elif|while|until)(\s.*(?:\]\]|\)\))[ \t]+)$`),
		anonymous: regexp.MustCompile(`(?s)^((?:.*[;&|\n])?\s*)(\(\)\s*\{.*\}[ \t]+)$`),
		repeat:    regexp.MustCompile(`(?s)\brepeat +[^\s;]+[;\s]+((?:do\s|\{).*)?$`),
	}
})

// openDocument closes a here-document that the end of the text, or of a substitution, ends.
func (f fault) openDocument() string {
	quoted, ok := strings.CutPrefix(f.message, "unclosed here-document ")
	delimiter, err := strconv.Unquote(quoted)
	if !ok || err != nil {
		return ""
	}
	if body, rest, ok := strings.Cut(f.after, "\n"+delimiter+")"); ok && strings.Contains(f.before, "$(") {
		return f.before + body + "\n" + delimiter + "\n)" + rest
	}
	if end := "\n" + delimiter + "\n"; !strings.HasSuffix(f.after, end) {
		return f.before + strings.TrimSuffix(f.after, "\n") + end
	}
	return ""
}

// brackets covers those that hold no arithmetic: a glob, as in a=([ab].txt), or a key, as in ${m[src/a.ts]}.
func (f fault) brackets() string {
	if strings.HasPrefix(f.message, "`[x]` must be followed by") {
		return f.before + `""` + f.after
	}
	before, head := f.behind(heads().subscript)
	end := strings.IndexAny(f.after, "[]\"'\n")
	if head == nil || end < 0 || f.after[end] != ']' {
		return ""
	}
	key, rest := head[2]+f.after[:end], f.after[end:]
	if assigns := strings.HasPrefix(rest, "]=") || strings.HasPrefix(rest, "]+="); !assigns && strings.ContainsAny(head[1], "( \t\n") {
		return "" // a test, or a glob
	}
	return before + head[1] + `"` + key + `"` + rest
}

// shortFor covers zsh's `for f (a b) cmd`, `for f in a b; cmd` and `for k v in …`.
func (f fault) shortFor() string {
	if strings.HasPrefix(f.message, "for loops with braces") {
		at := max(0, strings.LastIndex(f.before, "for "))
		f.before, f.after = f.before[:at], f.before[at:]+f.after
	} else if !strings.HasPrefix(f.message, "`for foo") {
		return ""
	}
	m := heads().forLoop.FindStringSubmatch(f.after[:min(len(f.after), near)])
	if m == nil {
		return ""
	}
	head, body, others := "for "+m[1], f.after[len(m[0]):], ""
	if names := strings.Fields(m[2]); len(names) > 0 {
		head += names[0] + " in " + strings.ReplaceAll(m[3]+m[4], "\n", " ")
		for _, name := range names[1:] { // each name is followed for every item
			others += " " + name + "=$" + names[0] + ";"
		}
	}
	head = f.before + head + "; do" + others
	if rest, ok := cutKeyword(body, "do"); ok {
		return head + rest
	}
	return f.enclose(head+" ", body, closedBy("done"))
}

// shortIf covers zsh's `if [[ … ]] { … } else { … }`, and the same with while.
func (f fault) shortIf() string {
	before, head := f.behind(heads().condition)
	if head == nil || !strings.HasPrefix(f.message, "statements must be separated") {
		return ""
	}
	if before += head[1] + head[2] + head[3]; head[2] == "while" || head[2] == "until" {
		return f.enclose(before+"; do ", f.after, closedBy("done"))
	}
	return f.enclose(before+"; then ", f.after, func(form, rest string) string {
		if _, ok := cutKeyword(rest, "elif"); ok {
			return form + "\n" + rest
		}
		if otherwise, ok := cutKeyword(rest, "else"); ok {
			return f.enclose(form+"\nelse", otherwise, closedBy("fi"))
		}
		return closedBy("fi")(form, rest)
	})
}

// afterBlock covers zsh's `{ … } always { … }` and `() { … } ARG…`.
func (f fault) afterBlock() string {
	if !strings.HasPrefix(f.message, "statements must be separated") || !strings.HasSuffix(strings.TrimRight(f.before, " \t"), "}") {
		return ""
	}
	if rest, ok := cutKeyword(f.after, "always"); ok {
		return f.before + ";" + rest
	}
	if before, head := f.behind(heads().anonymous); head != nil {
		return before + head[1] + "anonymous" + head[2] + "; anonymous " + f.after
	}
	return ""
}

// repeat turns zsh's `repeat N` before a block into a loop of one round.
func (f fault) repeat() string {
	if before, head := f.behind(heads().repeat); head != nil {
		return before + "for _ in 1; " + head[1] + f.after
	}
	return ""
}

// subshells separates the parentheses that failed to parse as arithmetic: bash
// falls back to a subshell there, as in $((a); (b)).
func (f fault) subshells() string {
	text := f.before + f.after
	at := strings.LastIndex(text[:min(len(text), len(f.before)+len("$(("))], "((")
	if at < 0 {
		return ""
	}
	return text[:at] + "( (" + text[at+2:]
}

// enclose puts head before the first statement of body, which ends the text,
// and lets end rewrite what follows that statement. If the statement does not
// parse yet, it is respelled instead, and the form around it waits for the next try.
func (f fault) enclose(head, body string, end func(form, rest string) string) string {
	stmts, err := parseAs(syntax.LangZsh, body[:min(len(body), 4*near)])
	if len(stmts) == 0 {
		if f.depth == maxShortForms {
			return ""
		}
		if inner := respell(body, f.depth+1, err); inner != "" {
			return strings.TrimSuffix(f.before+f.after, body) + inner
		}
		return ""
	}
	at := stmts[0].End().Offset()
	if s := stmts[0]; s.Semicolon.IsValid() && !s.Background && !s.Disown {
		at = s.Semicolon.Offset()
	}
	return end(head+body[:at], body[at:])
}

// closedBy ends a form with a keyword.
func closedBy(keyword string) func(form, rest string) string {
	return func(form, rest string) string { return form + "\n" + keyword + rest }
}

func cutKeyword(text, word string) (rest string, ok bool) {
	rest, ok = strings.CutPrefix(strings.TrimLeft(text, " \t"), word)
	return rest, ok && strings.IndexAny(rest, " \t\n{") == 0
}
