package script

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// The budget, in steps of about one token. Within the soft one a function is
// followed anew at each call; past it, once more for all calls. Only a program
// built for the purpose reaches the hard one.
const (
	softSteps         = 200_000
	hardStepsPerToken = 32
	maxDepth          = 2000 // of the scan's own recursion
)

// A scan is the state of one call to Scan.
type scan struct {
	Program
	library library
	err     error

	cwd     *value
	env     *value            // variables that the program sets itself
	modules map[string]*value // by path; nil for one that does not exist
	files   int
	bytes   int

	conditional   int  // how many conditions the present code is under
	blind         int  // how many of those are calls that nothing was seen to make
	mayHaveLeft   bool // whether an earlier return, break or continue may skip the present code
	mayHaveExited bool
	replaced      []replaced // what the open branches have overwritten
	callbacks     []callback
	uncalled      []*function
	found         []found

	tokens, steps, depth int
}

type file struct {
	name     string
	language Language
	src      string
	tokens   []token
	main     bool
	sites    map[int]*site
	lines    []int // where each starts; filled in when first needed
}

// A position is a place in a file.
type position struct {
	file   *file
	offset int
}

type found struct {
	Finding
	position
}

type replaced struct {
	slot *slot
	old  *value
}

func newScan(p Program) *scan {
	s := &scan{Program: p, cwd: text(p.Dir), env: object(), modules: map[string]*value{}}
	if p.Language == Python {
		s.library = pythonLibrary()
	} else {
		s.library = jsLibrary()
	}
	return s
}

func (s *scan) run() {
	main := &file{name: s.Name, language: s.Language, src: s.Source, main: true}
	s.module(main)
	// Functions that nothing was seen to call may still be called, by a framework or by name. Those that
	// the file never mentions go first: they may call the others, and so give them their arguments.
	mentions := s.mentions(main)
	for _, mentioned := range [...]bool{false, true} {
		for i := 0; i < len(s.uncalled); i++ {
			if fn := s.uncalled[i]; !fn.site.followed && (mentioned || mentions[fn.name] < 2) {
				s.callBlind(fn, unknown)
				s.followCallbacks(0)
			}
		}
	}
}

// mentions counts how often the names of the uncalled functions are written.
func (s *scan) mentions(f *file) map[string]int {
	counts := map[string]int{}
	for _, fn := range s.uncalled {
		if !fn.site.followed {
			counts[fn.name] = 0
		}
	}
	for _, t := range f.tokens {
		if n, ok := counts[f.src[t.start:t.end]]; ok && t.kind == tName {
			counts[f.src[t.start:t.end]] = n + 1
		}
	}
	return counts
}

// parse returns a parser over the whole of f.
func (s *scan) parse(f *file, in *scope) parser {
	tokens, err := lex(f.language, f.src)
	if err != nil && f.main {
		s.err = err
	}
	f.tokens, f.sites = tokens, map[int]*site{}
	s.tokens += len(tokens)
	s.bytes += len(f.src)
	s.files++
	return parser{scan: s, file: f, scope: in, end: len(tokens)}
}

// pathOf returns the path of a file of the program; inline code lies in the working directory.
func (s *scan) pathOf(f *file) string {
	switch {
	case f.name == "":
		return path.Join(s.Dir, "-")
	case path.IsAbs(f.name):
		return f.name
	}
	return path.Join(s.Dir, f.name)
}

// module follows the top level of f and returns what it exports.
func (s *scan) module(f *file) *value {
	module, name := object(), s.pathOf(f)
	s.modules[name] = module
	p := s.parse(f, &scope{names: module.fields, frame: &frame{}})
	if f.language == Python {
		module.put("__file__", text(name))
		p.statements()
		return module
	}
	exports, commonJS := object(), object()
	commonJS.put("exports", exports)
	p.scope.parent = &scope{names: names{
		"module": {commonJS}, "exports": {exports}, "__filename": {text(name)}, "__dirname": {text(path.Dir(name))},
	}}
	if last := p.statements(); f.main && s.PrintsResult {
		prints(&call{scan: s, position: position{f, len(strings.TrimSpace(f.src))}, args: []*value{last}})
	}
	if assigned := commonJS.field("exports"); assigned != exports || len(exports.fields) > 0 {
		s.modules[name] = assigned
	}
	return s.modules[name]
}

// load returns the first of these files that is the project's own, as a module, or nil.
func (s *scan) load(paths ...string) *value {
	for _, name := range paths {
		module, tried := s.modules[name]
		language, ok := LanguageOf(name)
		if !tried && ok && s.Read != nil && s.files <= maxImports && len(s.modules) < 40*maxImports {
			s.modules[name] = nil
			if src, ok := s.Read(name); ok && s.bytes+len(src) <= MaxSize {
				module = s.module(&file{name: name, language: language, src: src})
			}
		}
		if module != nil {
			return module
		}
	}
	return nil
}

func (s *scan) pastSoftBudget() bool { return s.steps > softSteps+4*s.tokens }

func (s *scan) spend(steps int) {
	if s.steps += steps; s.steps > 8*softSteps+hardStepsPerToken*s.tokens && s.err == nil {
		s.err = fmt.Errorf("%w: too intricate to follow", ErrLimit)
	}
}

// branch follows code that may not run. Afterwards a name that it set may hold either value.
func (s *scan) branch(follow func()) { s.branchOn(unknown, follow) }

// branchOn is branch for a condition's value. If that is unset, as an argument
// that was left out is, the code's findings count but its assignments do not.
func (s *scan) branchOn(condition *value, follow func()) {
	mark := len(s.replaced)
	s.conditional++
	follow()
	s.conditional--
	for _, r := range slices.Backward(s.replaced[mark:]) {
		r.slot.v = choose(condition, r.slot.v, r.old)
	}
	s.replaced = s.replaced[:mark]
}

// leavable follows the body of a function or a loop, which a return, break or continue can leave.
func (s *scan) leavable(follow func()) {
	before := s.mayHaveLeft
	follow()
	s.mayHaveLeft = before
}

// set gives a name or a field its value.
func (s *scan) set(in names, name string, v *value) {
	v.christen(name)
	old := in[name]
	if old == nil {
		old = &slot{none}
		in[name] = old
	}
	if s.conditional > 0 {
		s.replaced = append(s.replaced, replaced{old, old.v})
	}
	old.v = v
}

// demote marks the findings since mark as conditional, for a condition that is written after its code.
func (s *scan) demote(mark int) {
	s.spend(len(s.found) - mark)
	for i := mark; i < len(s.found); i++ {
		s.found[i].Unconditional = false
	}
}

// findings drops repeats and adds the lines.
func (s *scan) findings() []Finding {
	type key struct {
		position
		kind              Kind
		target, dir, from Text
		argv              string
	}
	var out []Finding
	seen := map[key]int{}
	for _, f := range s.found {
		k := key{f.position, f.Kind, f.Target, f.Dir, f.From, ""}
		if f.Argv != nil {
			k.argv = fmt.Sprintf("%q", f.Argv)
		}
		if i, ok := seen[k]; ok {
			out[i].Unconditional = out[i].Unconditional || f.Unconditional
			continue
		}
		seen[k] = len(out)
		f.File = f.file.name
		f.Line, f.Text = f.line()
		out = append(out, f.Finding)
	}
	return out
}

// line returns the number and text of the line at p. A long line is cut
// between words, so that a secret in it is whole, and can be redacted, or is gone.
func (p position) line() (int, string) {
	const before, after, breaks = 80, 160, " \t\"'`(),;"
	f := p.file
	if f.lines == nil {
		f.lines = []int{0}
		for line := range strings.Lines(f.src) {
			f.lines = append(f.lines, f.lines[len(f.lines)-1]+len(line))
		}
	}
	number, _ := slices.BinarySearch(f.lines, min(p.offset+1, len(f.src)))
	number = max(number, 1)
	start, end := f.lines[number-1], f.lines[number]
	head, tail := f.src[start:p.offset], f.src[p.offset:end]
	if len(head) > before {
		head = head[len(head)-before:]
		head = "…" + strings.TrimLeftFunc(head, func(r rune) bool { return !strings.ContainsRune(breaks, r) })
	}
	if len(tail) > after {
		tail = tail[:strings.LastIndexAny(tail[:after], breaks)+1] + "…"
	}
	return number, strings.TrimSpace(strings.TrimPrefix(head+tail, "\ufeff"))
}
