//go:build generate

// Gen compiles the table with libseccomp, into a file for each part and architecture.
package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"

	seccomp "github.com/seccomp/libseccomp-golang"
)

type arch struct {
	name  string
	token seccomp.ScmpArch
}

func main() {
	for _, a := range []arch{{"amd64", seccomp.ArchAMD64}, {"arm64", seccomp.ArchARM64}} {
		for part, rows := range table() {
			if err := compile(a, rows, filepath.Join("compiled", a.name, string(part)+".bpf")); err != nil {
				log.Fatalf("%s, %s: %v", a.name, part, err)
			}
		}
	}
}

func compile(a arch, rows []row, path string) error {
	f, err := seccomp.NewFilter(seccomp.ActAllow)
	if err != nil {
		return err
	}
	defer f.Release()
	if err := f.RemoveArch(seccomp.ArchNative); err != nil {
		return err
	}
	if err := f.AddArch(a.token); err != nil {
		return err
	}
	// Another table of system calls, such as i386's, would go round every row.
	if err := f.SetBadArchAction(seccomp.ActKillProcess); err != nil {
		return err
	}
	for _, r := range rows {
		for _, name := range r.calls {
			if err := add(f, a, name, r); err != nil {
				return fmt.Errorf("%s (%s): %w", name, r.why, err)
			}
		}
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	out, err := os.Create(path)
	if err != nil {
		return err
	}
	defer out.Close()
	return f.ExportBPF(out)
}

func add(f *seccomp.ScmpFilter, a arch, name string, r row) error {
	if number, err := seccomp.GetSyscallFromNameByArch(name, a.token); err != nil || number < 0 {
		return err // a negative number is a call that this architecture lacks
	}
	call, err := seccomp.GetSyscallFromName(name)
	if err != nil {
		return err
	}
	if len(r.when) == 0 {
		return f.AddRule(call, r.action)
	}
	for _, all := range r.when {
		if err := f.AddRuleConditional(call, r.action, all); err != nil {
			return err
		}
	}
	return nil
}

// cases is met when all the conditions of any one element are.
type cases [][]seccomp.ScmpCondition

func (c cases) and(other cases) cases {
	var both cases
	for _, a := range c {
		for _, b := range other {
			both = append(both, append(a[:len(a):len(a)], b...))
		}
	}
	return both
}

func (c cases) or(other cases) cases { return append(c[:len(c):len(c)], other...) }

func masked(arg uint, mask uint64, values ...uint64) cases {
	var c cases
	for _, value := range values {
		c = append(c, []seccomp.ScmpCondition{{Argument: arg, Op: seccomp.CompareMaskedEqual, Operand1: mask, Operand2: value}})
	}
	return c
}

// is looks at the low 32 bits, as the kernel does for an int. Otherwise a high bit would hide the value.
func is(arg uint, values ...uint64) cases { return masked(arg, 0xffffffff, values...) }

func has(arg uint, flag uint64) cases { return masked(arg, flag, flag) }

func above(arg uint, value uint64) cases {
	return cases{{{Argument: arg, Op: seccomp.CompareGreater, Operand1: value}}}
}

// noneOf matches every value but those given, in rising order.
func noneOf(arg uint, values ...uint64) cases {
	c, next := above(arg, values[len(values)-1]), uint64(0)
	for _, value := range values {
		for ; next < value; next++ {
			c = c.or(cases{{{Argument: arg, Op: seccomp.CompareEqual, Operand1: next}}})
		}
		next++
	}
	return c
}
