package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"guard/internal/guardtest"
)

// TestScripts runs testdata/script. A script's $WORK is its home, and it starts in the project ~/app.
func TestScripts(t *testing.T) {
	w, docs := guardtest.New(t), guardtest.ModuleRoot(t)+"/docs/"
	bin := filepath.Dir(guardtest.Guard(t))
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script", WorkdirRoot: w.Root, RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Vars = append(env.Vars, w.Env.List()...)
			env.Setenv("HOME", env.WorkDir)
			env.Setenv("PATH", env.WorkDir+"/bin:"+bin+":"+w.Env["PATH"])
			env.Cd = env.WorkDir + "/app"
			programs, _ := filepath.Glob(env.WorkDir + "/bin/*")
			errs := []error{os.MkdirAll(env.Cd, 0o755)}
			for _, program := range programs {
				errs = append(errs, os.Chmod(program, 0o755))
			}
			return errors.Join(errs...)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			// exits STATUS CMD ARG… is exec for a command that must fail in one way.
			"exits": func(ts *testscript.TestScript, _ bool, args []string) {
				err := ts.Exec(args[1], args[2:]...)
				if exit, ok := errors.AsType[*exec.ExitError](err); !ok || strconv.Itoa(exit.ExitCode()) != args[0] {
					ts.Fatalf("want status %s, got %v", args[0], err)
				}
			},
			// example PAGE LANGUAGE N FILE writes a page's Nth code block in that language, from 0.
			"example": func(ts *testscript.TestScript, _ bool, args []string) {
				n, err := strconv.Atoi(args[2])
				ts.Check(errors.Join(err, os.MkdirAll(filepath.Dir(ts.MkAbs(args[3])), 0o755)))
				ts.Check(os.WriteFile(ts.MkAbs(args[3]), []byte(codeBlocks(ts.ReadFile(docs+args[0]), args[1])[n]), 0o644))
			},
		},
	})
}
