package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"guard/internal/guardtest"
)

// The layers of docs/architecture.md. What a package reaches through internal counts too.
func TestImportsRunOneWay(t *testing.T) {
	mayImport := map[string][]string{
		"presets":        {},
		"hook":           {"presets"},
		"sandbox_linux":  {"presets"},
		"sandbox_darwin": {"presets"},
		"launcher":       {"presets", "hook", "sandbox_linux", "sandbox_darwin"},
	}
	top := func(pkg string) string { return strings.Split(pkg, "/")[1] }
	for _, system := range []string{"linux", "darwin"} {
		list := exec.Command("go", "list", "-deps", "-f", `{{.ImportPath}} {{join .Deps " "}}`, "guard/cmd/guard")
		list.Env = append(list.Environ(), "GOOS="+system, "CGO_ENABLED=0")
		out, err := list.Output()
		guardtest.Check(t, err)
		for line := range strings.Lines(string(out)) {
			packages := slices.DeleteFunc(strings.Fields(line), func(pkg string) bool { return !strings.HasPrefix(pkg, "guard/") })
			if len(packages) == 0 || top(packages[0]) == "internal" || top(packages[0]) == "cmd" {
				continue
			}
			pkg := packages[0]
			for _, dep := range packages[1:] {
				if top(dep) != top(pkg) && top(dep) != "internal" && !slices.Contains(mayImport[top(pkg)], top(dep)) {
					t.Errorf("on %s, %s depends on %s", system, pkg, dep)
				}
			}
		}
	}
}
