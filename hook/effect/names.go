package effect

import (
	"cmp"
	"path"
	"strings"

	"guard/hook/shell"
)

func (t *tracer) mktemp(c *shell.Command) string {
	o := parse(c.Args[1:], "-p --suffix")
	name := strings.TrimRight(cmp.Or(o.operand(0), "tmp."), "X") + anyItem() + o.value("--suffix")
	if len(o.operands) == 0 || o.has("-t -p --tmpdir") {
		name = cmp.Or(o.value("-p --tmpdir"), c.Getenv("TMPDIR")) + "/" + name
	}
	return name + "\n"
}

// installed is where a program is found.
func installed(name string) string { return anyItem() + "/" + name + "\n" }

func (t *tracer) holdsRepository(c *shell.Command, dir string) bool {
	_, exists := t.IsDir(c.Abs(cmp.Or(dir, ".") + "/.git"))
	return exists
}

// names covers the programs whose output ends up in paths.
func (t *tracer) names(c *shell.Command) string {
	o := parse(c.Args[1:], "")
	name := o.operand(0)
	switch program := Program(c); {
	case program == "ls" && o.has("-d") && !o.has("-l"):
		return strings.Join(o.operands, "\n") + "\n"
	case program == "ls" && o.has("-a -A --all --almost-all") && !o.has("-l -I --ignore") && t.holdsRepository(c, name):
		return shell.Listing.Text(".git") + "\n"
	case program == "ls" && len(o.operands) > 0 && !o.has("-l"):
		var out strings.Builder
		for _, name := range o.operands {
			if isDir, exists := t.IsDir(c.Abs(name)); isDir || !exists && !shell.IsPattern(name) {
				name = anyItem()
			}
			out.WriteString(name + "\n")
		}
		return out.String()
	case program == "which" && name != "":
		return installed(name)
	case name == "" || shell.Blind(name) && !strings.Contains(name, "/"):
	case program == "dirname":
		if dir, _ := path.Split(strings.TrimRight(name, "/")); dir != "" {
			return cmp.Or(strings.TrimRight(dir, "/"), "/") + "\n"
		}
		return path.Dir(name) + "\n"
	case program == "basename":
		return strings.TrimSuffix(path.Base(name), o.operand(1)) + "\n"
	case program == "realpath" && len(o.given) == 0, program == "readlink" && o.has("-f -e -m"):
		return path.Clean(c.Abs(name)) + "\n"
	}
	return anyItem() + "\n"
}
