package standin_test

import (
	"errors"
	"os"
	"testing"

	"guard/internal/guardtest"
	"guard/internal/sandbox"
	"guard/launcher/run"
	"guard/launcher/standin"
	"guard/presets"
)

// hostOnly is a sandbox that only describes its host.
type hostOnly struct{ sandbox.Box }

func (hostOnly) Host() sandbox.Host { return sandbox.Host{PrivateTemp: true} }

// BenchmarkStart is what the stand-ins add to a run in a small repository with one remote, at its start and its end.
func BenchmarkStart(b *testing.B) {
	w := withOrigin(guardtest.New(b))
	policy := w.Policy()
	folder, err := run.NewFolder(policy.Dirs)
	guardtest.Check(b, err)
	for b.Loop() {
		r := &run.Run{Folder: folder, Policy: policy, Box: hostOnly{}, UserEnv: w.Env, Env: presets.Env{}}
		guardtest.Check(b, standin.Start(r))
		guardtest.Check(b, errors.Join(r.Settle(), r.Close(), os.Remove(folder.Dir+"/remotes0.gitconfig")))
	}
}
