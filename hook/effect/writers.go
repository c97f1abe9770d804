package effect

import (
	"strings"

	"guard/hook/shell"
)

// A writer is a program that changes the files that it is given, or makes the one that an option names.
type writer struct {
	names  string
	verbs  string // subcommands of which one must come first, if any
	with   string // options of which one must be given, if any
	unless string // options with which it only looks
	valued string
	output string // options that name what it builds; without any, it changes its operands
	keys   bool   // what it builds are keys
}

var writers = [...]writer{
	{names: "prettier", with: "-w --write", valued: "--config --ignore-path --plugin --cache-location"},
	{names: "eslint stylelint", with: "--fix", valued: "-c --config --ignore-path --cache-location --rulesdir"},
	{names: "gofmt gofumpt goimports shfmt", with: "-w", valued: "-r -local"},
	{names: "clang-format autopep8 yapf", with: "-i --in-place"},
	{names: "black isort rustfmt", unless: "--check --check-only --diff", valued: "--config --config-path --settings-path"},
	{names: "dos2unix unix2dos", unless: "-i --info -n"},

	{names: "ssh-keygen", with: "-t -N", valued: "-t -f -N -C -b", output: "-f", keys: true},
	{names: "go", verbs: "build test", output: "-o"},
	{names: "cc c++ gcc g++ clang clang++ gfortran nvcc ld as nasm swiftc ghc rustc", output: "-o --out-dir"},
	{names: "tsc esbuild swc babel", output: "--outDir --outFile --outdir --outfile --out-dir --out-file"},
	{names: "pandoc dot mmdc", output: "-o --output"},
}

func (t *tracer) writes(c *shell.Command, name string) {
	args := c.Args[1:]
	for i := range writers {
		w := &writers[i]
		if !in(name, w.names) || w.verbs != "" && !in(first(args), w.verbs) {
			continue
		}
		switch o := parse(args, w.valued); {
		case w.with != "" && !o.has(w.with), o.has(w.unless):
		case w.output != "":
			t.makes(c, valuesAfter(args, w.output), !w.keys)
		default:
			t.makes(c, o.operands, false)
		}
	}
}

// makes reports writes of unknown text. It is not stored: a script that is formatted does what it did.
func (t *tracer) makes(c *shell.Command, files []string, built bool) {
	for _, file := range files {
		if file != "" && file != "-" {
			t.emit(c, Effect{Kind: Write, Target: t.path(c, file, true), Text: unknown(), Keeps: true, Built: built})
		}
	}
}

// valuesAfter returns the values of options that are words of their own. It is
// for programs in whose options one dash starts no cluster, as in -count.
func valuesAfter(args []string, names string) (values []string) {
	for i, arg := range args {
		if name, value, joined := strings.Cut(arg, "="); joined && in(name, names) {
			values = append(values, value)
		} else if in(arg, names) {
			values = append(values, first(args[i+1:]))
		}
	}
	return values
}
