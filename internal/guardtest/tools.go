package guardtest

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"guard/presets"
)

// ModuleRoot returns the folder that holds go.mod.
func ModuleRoot(t testing.TB) string {
	t.Helper()
	out, err := exec.Command("go", "env", "GOMOD").Output()
	Check(t, err)
	return filepath.Dir(strings.TrimSpace(string(out)))
}

// ToolsFolder is where `make tools` installs. It lies outside a checkout that a sandbox or an ordinary user could not reach.
func ToolsFolder(t testing.TB) string { return presets.Real(filepath.Join(ModuleRoot(t), ".tools")) }

// Tool finds a program that a test needs: among those that `make tools` put in .tools, or on PATH.
// Without it the test is skipped, which is a failure in CI.
func Tool(t testing.TB, name string) string {
	t.Helper()
	tools := ToolsFolder(t)
	for _, candidate := range []string{tools + "/node_modules/.bin/" + name, tools + "/conda/bin/" + name, name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	Skip(t, name+" is not installed; `make tools` installs what the tests need")
	return ""
}

// Skip skips a test that this machine cannot run. In CI it fails instead.
func Skip(t testing.TB, reason string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatal(reason)
	}
	t.Skip(reason)
}

// Seed fixes the seed of rapid's property tests, unless -rapid.seed names one, and keeps their failure files out of the tree.
func Seed(t testing.TB) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		Check(t, flag.Set("rapid.seed", "1"))
	}
	Check(t, flag.Set("rapid.nofailfile", "true"))
}
