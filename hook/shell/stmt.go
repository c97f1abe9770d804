package shell

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// status is what is known of a command's success.
type status uint8

const (
	likely    status = iota // ordinary work, which is expected to succeed
	undecided               // a test whose answer is not known
	succeeds
	fails
)

func statusOf(ok bool) status {
	if ok {
		return succeeds
	}
	return fails
}

func (s status) not() status {
	if s == succeeds || s == fails {
		return statusOf(s == fails)
	}
	return undecided
}

func (s status) and(other status) status {
	if s == fails || other == succeeds {
		return s
	}
	return other
}

func (r *resolver) stmts(list []*syntax.Stmt) status {
	last := succeeds
	for i, s := range list {
		dir := r.get(dirVar)
		last = r.stmt(s)
		if _, simple := s.Cmd.(*syntax.CallExpr); simple && i < len(list)-1 && r.get(dirVar) != dir {
			r.mayStay(dir)
		}
	}
	return last
}

func (r *resolver) stmt(s *syntax.Stmt) (result status) {
	if s == nil || !r.enter() {
		return likely
	}
	defer r.leave()
	if s.Background || s.Disown {
		r.subshell(func() {
			r.forks++
			r.redirected(s)
		})
		return likely
	}
	if result = r.redirected(s); s.Negated {
		return result.not()
	}
	return result
}

// command begins a Command at the place of s.
func (r *resolver) command(s *syntax.Stmt) *Command {
	c := &Command{Dir: r.get(dirVar), Stdin: *r.stdin, Script: r.script, Line: int(s.Pos().Line()), Remote: r.remote, r: r}
	from, to := int(s.Pos().Offset()), int(s.End().Offset())
	if s == r.stage { // what feeds a command is a part of it
		from = int(r.pipe.X.Pos().Offset())
	}
	if s.Semicolon.IsValid() {
		to = int(s.Semicolon.Offset())
	}
	if from <= to && to <= len(r.source) {
		c.Source = strings.TrimRight(r.source[from:to], " ")
	}
	return c
}

func (r *resolver) compound(s *syntax.Stmt) (result status) {
	switch x := s.Cmd.(type) {
	case *syntax.CallExpr:
		return r.call(r.command(s), x)
	case *syntax.DeclClause:
		r.declare(r.command(s), x)
	case *syntax.Block:
		return r.stmts(x.Stmts)
	case *syntax.Subshell:
		r.subshell(func() { result = r.stmts(x.Stmts) })
	case *syntax.BinaryCmd:
		if isPipe(x.Op) {
			return r.pipeline(x)
		}
		return r.andOr(x)
	case *syntax.IfClause:
		r.ifClause(x)
	case *syntax.CaseClause:
		r.caseClause(x)
	case *syntax.ForClause:
		r.forClause(x)
	case *syntax.WhileClause:
		r.whileClause(x)
	case *syntax.FuncDecl:
		r.define(x)
	case *syntax.TimeClause:
		return r.stmt(x.Stmt)
	case *syntax.CoprocClause:
		r.subshell(func() { r.stmt(x.Stmt) })
	case *syntax.TestClause:
		return r.testExpr(x.X)
	case *syntax.ArithmCmd, *syntax.LetClause:
		r.arithmetic(x)
		return undecided
	}
	return result
}

func isPipe(op syntax.BinCmdOperator) bool { return op == syntax.Pipe || op == syntax.PipeAll }

// chain flattens a run of pipes, or of && and ||, which is long and not deep.
func chain(x *syntax.BinaryCmd) []*syntax.BinaryCmd {
	links := []*syntax.BinaryCmd{x}
	for {
		left, ok := x.X.Cmd.(*syntax.BinaryCmd)
		if !ok || isPipe(left.Op) != isPipe(x.Op) || x.X.Negated || len(x.X.Redirs) > 0 {
			slices.Reverse(links)
			return links
		}
		x = left
		links = append(links, x)
	}
}

func (r *resolver) pipeline(x *syntax.BinaryCmd) (result status) {
	input, links := *r.stdin, chain(x)
	stage := func(s *syntax.Stmt) {
		r.subshell(func() {
			text := input
			r.stdin, r.pipe, r.stage = &text, links[0], s
			r.forks++
			result = r.stmt(s)
		})
	}
	for _, link := range links {
		left := link.X
		if inner, ok := left.Cmd.(*syntax.BinaryCmd); ok && isPipe(inner.Op) && !left.Negated && len(left.Redirs) == 0 {
			left = inner.Y
		}
		input = r.capture(func() { stage(left) })
	}
	stage(x.Y)
	return result
}

// andOr follows a list joined by && and ||. What comes after ordinary work and
// && is no more conditional than the next line of a script is.
func (r *resolver) andOr(x *syntax.BinaryCmd) status {
	links := chain(x)
	last := r.stmt(links[0].X)
	for _, link := range links {
		and := link.Op == syntax.AndStmt
		switch {
		case and && last == succeeds, !and && last == fails:
			last = r.stmt(link.Y)
		case and && last == likely:
			ended := r.ended
			if last = r.stmt(link.Y); r.script == "" { // an exit here is not certain
				r.ended = ended
			}
		case and && last == fails, !and && last == succeeds:
			r.unreached(func() { r.stmt(link.Y) })
		case and:
			conditional, ended := r.conditional, r.ended
			r.conditional = true
			r.stmt(link.Y)
			r.conditional, r.ended = conditional, ended
		default:
			r.branches(true, func() { r.stmt(link.Y) })
		}
	}
	return last
}

// unreached follows a branch that seems not to be taken. Outside a script its
// commands are still reported, so that a mistake about a condition cannot hide one.
func (r *resolver) unreached(f func()) {
	if r.script != "" {
		return
	}
	r.subshell(func() {
		r.conditional, r.untaken = true, true
		r.capture(f)
	})
}

// choice collects the branches of an if or a case.
type choice struct {
	r       *resolver
	ways    []func()
	settled bool // an earlier branch is certain to be taken, if it is reached
}

func (c *choice) add(test status, body []*syntax.Stmt) {
	way := func() { c.r.stmts(body) }
	switch {
	case c.settled || test == fails:
		c.r.unreached(way)
	case test == succeeds && len(c.ways) == 0:
		way()
	default:
		c.ways = append(c.ways, way)
	}
	c.settled = c.settled || test == succeeds
}

func (r *resolver) ifClause(x *syntax.IfClause) {
	c := choice{r: r}
	for ; x != nil; x = x.Else {
		conditional := r.conditional
		r.conditional = conditional || c.settled || len(c.ways) > 0
		test := r.stmts(x.Cond)
		r.conditional = conditional
		c.add(test, x.Then)
	}
	r.branches(!c.settled, c.ways...)
}

func (r *resolver) caseClause(x *syntax.CaseClause) {
	c := choice{r: r}
	subject := r.word(x.Word)
	for _, item := range x.Items {
		test := fails
		for _, p := range item.Patterns {
			if s := r.matches(r.pattern(p), subject); s != fails && test != succeeds {
				test = s
			}
		}
		c.add(test, item.Stmts)
	}
	r.branches(!c.settled, c.ways...)
}

func (r *resolver) forClause(x *syntax.ForClause) {
	loop, ok := x.Loop.(*syntax.WordIter)
	if !ok {
		if c, ok := x.Loop.(*syntax.CStyleLoop); ok && c.Cond == nil {
			r.endless(x.Do)
		}
		r.arithmetic(x.Loop)
		r.branches(true, func() { r.stmts(x.Do) })
		return
	}
	items := r.list(argsVar)
	if loop.InPos.IsValid() {
		items = r.fields(loop.Items)
	}
	ended := r.ended
	for i, item := range items {
		last := r.thrifty() && i < len(items)-1
		if last {
			item = Derive(strings.Join(items[i:], ""))
		}
		round := func() {
			r.iterate(loop.Name.Value, filled(item))
			r.stmts(x.Do)
		}
		if Blind(item) {
			r.branches(true, round)
		} else {
			round()
		}
		if r.ended = ended; last {
			break
		}
	}
	if len(items) == 0 {
		r.unreached(func() {
			r.iterate(loop.Name.Value, Item.Text(""))
			r.stmts(x.Do)
		})
	}
}

// whileClause follows the body once, or once for each line of known input.
func (r *resolver) whileClause(x *syntax.WhileClause) {
	ended := r.ended
	for first := true; r.err == nil; first = false {
		if r.thrifty() && *r.stdin != "" {
			*r.stdin = Derive(*r.stdin)
		}
		unread := len(*r.stdin)
		test := r.stmts(x.Cond)
		if x.Until {
			test = test.not()
		}
		if test == succeeds {
			if len(x.Cond) == 1 && len(*r.stdin) == unread {
				r.endless(x.Do)
			}
			r.stmts(x.Do)
			r.ended = ended
		} else if first || test != fails {
			r.branches(true, func() { r.stmts(x.Do) })
		}
		if *r.stdin == "" || len(*r.stdin) >= unread {
			return
		}
	}
}

// endless looks at the body of a loop whose condition always holds. If all of
// it runs in the background, nothing can end the loop or slow it down.
func (r *resolver) endless(body []*syntax.Stmt) {
	waits := func(s *syntax.Stmt) bool { return !s.Background && !s.Disown }
	if len(body) > 0 && !slices.ContainsFunc(body, waits) && !r.skipping() {
		r.sys.Multiply(r.command(body[0]))
	}
}

func (r *resolver) define(x *syntax.FuncDecl) {
	names := x.Names
	if x.Name != nil {
		names = []*syntax.Lit{x.Name}
	}
	for _, name := range names {
		r.put(funcVar+name.Value, variable{body: x.Body, items: []string{r.source, r.script}})
	}
	if len(names) == 0 { // zsh runs a function without a name at once
		r.stmt(x.Body)
	}
}
