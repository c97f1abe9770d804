package shell

import (
	"errors"
	"fmt"
	"runtime"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// The stated limits. They keep time and memory linear in the size of the text.
const (
	MaxSize    = 1 << 20 // bytes of shell text
	MaxNesting = 100     // commands, substitutions and shells inside one another

	spareSteps  = 60_000   // commands followed beyond those that the text can spell out
	unrollSteps = 20_000   // after these, a loop's body is followed once, for an unknown item
	maxBytes    = 24 << 20 // text produced by expansions
	maxFrames   = 3000     // the parser's stack, far more than MaxNesting takes
)

// A LimitError says that text is past a stated limit.
type LimitError struct{ Limit string }

func (e *LimitError) Error() string { return "it is past the limit of " + e.Limit }

func tooDeep() error { return &LimitError{fmt.Sprintf("%d levels of nesting", MaxNesting)} }

func isLimit(err error) bool {
	_, ok := errors.AsType[*LimitError](err)
	return ok
}

// parse reads text as bash, or else as zsh, and returns the source that the
// positions refer to. With an error, it also returns the statements before it,
// which a shell would have run by then.
func (r *resolver) parse(text string) (stmts []*syntax.Stmt, source string, err error) {
	const maxRespellings = 64
	if len(text) > MaxSize {
		return nil, "", &LimitError{"1 MiB of shell text"}
	}
	source = text
	for try := 0; source != "" && try <= maxRespellings && try*len(text) <= 2*MaxSize; try++ {
		bash, bashFault := parseAs(syntax.LangBash, source)
		if bashFault == nil || isLimit(bashFault) {
			return bash, source, bashFault
		} else if try == 0 {
			stmts, err = bash, bashFault
		}
		zsh, zshFault := parseAs(syntax.LangZsh, source)
		if zshFault == nil {
			return zsh, source, nil
		}
		if !r.spend(2*len(source) + 16*near) {
			break
		}
		source = respell(source, 0, bashFault, zshFault)
	}
	return stmts, text, err
}

func parseAs(lang syntax.LangVariant, text string) (stmts []*syntax.Stmt, failure error) {
	defer func() {
		if recover() != nil { // the parser crashes on some broken delimiters of here-documents
			failure = errors.New("the parser cannot read it")
		}
	}()
	in := &shallowReader{rest: strings.NewReader(text)}
	for s, err := range syntax.NewParser(syntax.Variant(lang)).StmtsSeq(in) {
		if err != nil {
			failure = err
		} else if failure == nil {
			stmts = append(stmts, s)
		}
	}
	if in.deep {
		return nil, tooDeep()
	}
	return stmts, failure
}

// shallowReader feeds the parser, which has no limit on recursion, and cuts it
// off once its stack is too deep. Counting brackets beforehand would also
// count those in quotes and here-documents.
type shallowReader struct {
	rest *strings.Reader
	deep bool
}

func (r *shallowReader) Read(p []byte) (int, error) {
	var frame [1]uintptr
	if unread := int64(r.rest.Len()); unread > 0 && unread < r.rest.Size() && runtime.Callers(maxFrames, frame[:]) > 0 {
		r.deep = true
		return 0, tooDeep()
	}
	return r.rest.Read(p)
}
