// Package toolchain gives tools their settings without the user's tokens, and what the user has already downloaded.
//
// It trusts the user's variables, and those of the user's files that no sandbox can write.
// It trusts nothing in the project or in the project's cache, and follows no link there.
package toolchain

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"guard/internal/hint"
	"guard/internal/nofollow"
	"guard/launcher/proxy/swap"
	"guard/launcher/run"
	"guard/launcher/toolchain/scrub"
	"guard/presets"
)

// from names this part in the policy.
const from = "toolchains"

const maxSettings = 1 << 20

type setup struct {
	*run.Run
	scrubber    *scrub.Scrubber
	toolFolders []string
	// privateRoot is set where the sandbox has a root folder of its own, in which a closed path does not exist.
	privateRoot bool
	// source names the file or variable that is being scrubbed.
	source string
	// copies are what the project's cache is to hold, by their paths in it.
	copies map[string]content
	// originals are the user's texts, by the same paths.
	originals map[string]string
	// redirected are the copies that Yarn is led to, by the user's paths.
	redirected map[string]string
}

func newSetup(r *run.Run, privateRoot bool) *setup {
	s := &setup{Run: r, privateRoot: privateRoot, toolFolders: r.UserEnv.ToolFolders(),
		copies: map[string]content{}, originals: map[string]string{}, redirected: map[string]string{}}
	s.scrubber = scrub.New(s)
	return s
}

// decide reads the user's settings, and adds to the policy what they need. It writes nothing.
func (s *setup) decide() {
	withheld := s.scrubVariables()
	s.copySettings()
	s.copyGitConfig()
	s.offerGoModules()
	s.coverMavensOwnSettings()
	s.passCredentials(withheld)
	s.linkGrantedSettings()
	s.linkDownloads()
	s.setUpPython()
	s.listMirrors()
}

// Plan adds to a policy what Start would, for a host with or without a root folder of the sandbox's own.
func Plan(policy *presets.Policy, env presets.Env, privateRoot bool) {
	r := &run.Run{Policy: policy, UserEnv: env, Env: policy.Environ(env), Web: noProxy{}, Detours: map[presets.Port]netip.AddrPort{}}
	newSetup(r, privateRoot).decide()
}

// noProxy has what decide needs of a proxy.
type noProxy struct{ run.Web }

func (noProxy) Addr() netip.AddrPort                      { return netip.AddrPort{} }
func (noProxy) Trust(string)                              {}
func (noProxy) Intercept(run.Interceptor, ...string)      {}
func (noProxy) Secret(name, _ string, _ ...string) string { return swap.Placeholder(name) }

// Start joins a run.
func Start(r *run.Run) error {
	s := newSetup(r, r.Box.Host().PrivateTemp)
	s.decide()
	s.setUpNode()
	s.setUpJava()
	s.wrapConda()
	if path := s.Env["PATH"]; path != "" { // for what go, cargo and uv install inside
		s.Env["PATH"] = path + ":" + s.inCache("bin")
	}
	if err := errors.Join(s.keepCache(), place(r.Policy.Dirs, s.copies)); err != nil {
		return hint.Errorf("Free some space, or remove "+hint.Word(r.Policy.Dirs.ProjectCache)+", which holds only caches.", "cannot give tools their settings: %w", err)
	}
	s.seedCrates()
	return nil
}

// later does work that need not hold up the launch, if the run lasts that long. The run's end waits for it, and tells it to stop.
func (s *setup) later(delay time.Duration, work func(stop func() bool)) {
	var ended atomic.Bool
	done := make(chan struct{})
	timer := time.AfterFunc(delay, func() {
		defer close(done)
		work(ended.Load)
	})
	s.Defer(func() error {
		if ended.Store(true); !timer.Stop() {
			<-done
		}
		return nil
	})
}

// dir returns the folder that one of the user's variables names, or else one in home.
func (s *setup) dir(variable, fallback string) string {
	return s.UserEnv.Folder(variable, s.Policy.Dirs.Home+"/"+fallback)
}

func (s *setup) configHome() string { return s.dir("XDG_CONFIG_HOME", ".config") }

func (s *setup) inCache(name string) string { return s.Policy.Dirs.ProjectCache + "/" + name }

// setDefault leaves a variable that the user's presets have let in or set.
func (s *setup) setDefault(name, value string) { s.Env[name] = cmp.Or(s.Env[name], value) }

// find returns a program on the user's PATH, or "".
func (s *setup) find(program string) string {
	for _, dir := range s.toolFolders {
		if path := dir + "/" + program; unix.Access(path, unix.X_OK) == nil {
			return path
		}
	}
	return ""
}

// believes reports whether a path exists, no sandbox can change it, and the user has not hidden it.
func (s *setup) believes(path string) bool {
	_, ok := s.resolve(path)
	return ok
}

// resolve is believes, and returns the path without its links too.
func (s *setup) resolve(path string) (string, bool) {
	if !filepath.IsAbs(path) || unix.Access(path, unix.R_OK) != nil {
		return "", false
	}
	target, ok := s.Policy.Locate(path) // it refuses a link that a sandbox could have planted
	if !ok {
		return "", false
	}
	limit, limited := s.Policy.LimitOn(target)
	return target, !s.Policy.Writable(target) && !s.Policy.Writable(filepath.Dir(target)) &&
		(!limited || limit.Access != presets.None || limit.From == "base")
}

// read returns one of the user's files, if it can be believed.
func (s *setup) read(path string) (string, bool) {
	target, ok := s.resolve(path)
	if !ok {
		return "", false
	}
	text, err := nofollow.ReadFile(target, maxSettings)
	if errors.Is(err, unix.EFBIG) {
		s.leftOut(path, fmt.Errorf("it is larger than %d bytes", maxSettings))
	}
	return strings.TrimPrefix(text, "\ufeff"), err == nil
}

func (s *setup) leftOut(path string, cause error) {
	s.Say("left out %s: %v", s.Policy.Dirs.Short(path), cause)
}

func (s *setup) expandHome(path string) string { return presets.ExpandHome(path, s.Policy.Dirs.Home) }
