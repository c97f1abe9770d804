package proxy

import (
	"errors"
	"testing"

	"guard/internal/guardtest"
	"guard/internal/sandbox"
	"guard/launcher/run"
)

type noBox struct{ sandbox.Box }

func (noBox) Host() sandbox.Host { return sandbox.Host{} }

// BenchmarkStart is the proxy's part of a launch, with the steps that it runs meanwhile.
func BenchmarkStart(b *testing.B) {
	w := guardtest.New(b)
	for b.Loop() {
		b.StopTimer()
		r := &run.Run{Folder: run.Folder{Dir: b.TempDir()}, Box: noBox{}, Policy: w.Policy(), UserEnv: w.Env, Env: map[string]string{}}
		b.StartTimer()
		guardtest.Check(b, errors.Join(Start(r), r.Settle()))
		b.StopTimer()
		guardtest.Check(b, r.Close())
		b.StartTimer()
	}
}
