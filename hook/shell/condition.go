package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// test decides the comparisons of `[` whose words are known.
func test(args []string) status {
	if n := len(args); n > 0 && args[n-1] == "]" {
		args = args[:n-1]
	}
	switch {
	case !Known(strings.Join(args, " ")):
	case len(args) == 2 && (args[0] == "-n" || args[0] == "-z"):
		return statusOf((args[1] == "") == (args[0] == "-z"))
	case len(args) == 3 && (args[1] == "=" || args[1] == "==" || args[1] == "!="):
		return statusOf((args[0] == args[2]) == (args[1] != "!="))
	}
	return undecided
}

// testExpr follows the inside of [[ ]].
func (r *resolver) testExpr(x syntax.TestExpr) status {
	switch x := x.(type) {
	case *syntax.UnaryTest:
		if w, ok := x.X.(*syntax.Word); ok {
			defer r.checked(w)
			return test([]string{x.Op.String(), r.word(w)})
		}
	case *syntax.BinaryTest:
		left, isWord := x.X.(*syntax.Word)
		right, bothWords := x.Y.(*syntax.Word)
		switch {
		case isWord && bothWords && (x.Op == syntax.TsMatch || x.Op == syntax.TsMatchShort):
			return r.compare(left, right)
		case isWord && bothWords && x.Op == syntax.TsNoMatch:
			return r.compare(left, right).not()
		case x.Op == syntax.AndTest:
			return r.testExpr(x.X).and(r.testExpr(x.Y))
		case x.Op == syntax.OrTest:
			return r.testExpr(x.X).not().and(r.testExpr(x.Y).not()).not()
		}
	}
	r.words(x, func(w *syntax.Word) {
		r.word(w)
		r.checked(w)
	})
	return undecided
}

func (r *resolver) compare(left, pattern *syntax.Word) status {
	defer r.checked(left)
	subject := r.word(left)
	return r.matches(r.pattern(pattern), subject)
}

// checked notes that a test has looked at a variable. Whoever wrote the test
// has thought of its being empty.
func (r *resolver) checked(w *syntax.Word) {
	parts := w.Parts
	if len(parts) != 1 {
		return
	}
	if q, ok := parts[0].(*syntax.DblQuoted); ok && len(q.Parts) == 1 {
		parts = q.Parts
	}
	if p, ok := parts[0].(*syntax.ParamExp); ok && p.Param != nil && syntax.ValidName(p.Param.Value) {
		if items := r.list(p.Param.Value); len(items) == 1 && filled(items[0]) != items[0] {
			r.set(p.Param.Value, filled(items[0]))
		}
	}
}

// arithmetic follows the substitutions in an expression, and forgets the
// variables that it may change.
func (r *resolver) arithmetic(x syntax.Node) {
	r.words(x, func(w *syntax.Word) {
		if name := w.Lit(); syntax.ValidName(name) {
			r.set(name, Item.Text(""))
		} else {
			r.word(w)
		}
	})
}

// words visits the outermost words of an expression.
func (r *resolver) words(x syntax.Node, visit func(*syntax.Word)) {
	for todo := []syntax.Node{x}; len(todo) > 0; {
		node := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		if w, ok := node.(*syntax.Word); ok {
			visit(w)
			continue
		}
		// One level at a time: a long sum is a deep tree.
		syntax.Walk(node, func(child syntax.Node) bool {
			if child != nil && child != node {
				todo = append(todo, child)
			}
			return child == node
		})
	}
}
