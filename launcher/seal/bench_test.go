package seal

import (
	"fmt"
	"os"
	"testing"
	"time"

	"guard/internal/guardtest"
	"guard/internal/sandbox"
	"guard/launcher/run"
)

// BenchmarkRun is the seal's share of a short run: the launch alone, then with the check at exit.
func BenchmarkRun(b *testing.B) {
	for _, files := range []int{0, 100, 20000} {
		w := guardtest.New(b)
		for i := range files {
			w.Write(fmt.Sprintf("src/%d/%d/%d", i/500, i/10, i), fmt.Sprint(i%100))
		}
		if files == 100 {
			w.Repo()
		}
		time.Sleep(50 * time.Millisecond)
		policy := w.Policy()
		guardtest.Check(b, Plan(policy))
		folder, err := run.NewFolder(policy.Dirs)
		guardtest.Check(b, err)
		launch := func() *checker {
			c := newChecker(newState(policy, w.Env, sandbox.Host{DeniesInside: true, PrivateTemp: true}), folder)
			c.survey.Quick()
			guardtest.Check(b, c.links.afterSurvey(c.survey.Marked(), b.Logf))
			guardtest.Check(b, c.adopt())
			return c
		}
		guardtest.Check(b, launch().finish())
		for _, part := range []struct {
			name string
			end  func(*checker) error
		}{{"launch", (*checker).close}, {"whole", (*checker).finish}} {
			b.Run(fmt.Sprintf("%d-files/%s", files, part.name), func(b *testing.B) {
				for b.Loop() {
					guardtest.Check(b, part.end(launch()))
					guardtest.Check(b, os.Remove(statePath(folder)))
				}
			})
		}
	}
}
