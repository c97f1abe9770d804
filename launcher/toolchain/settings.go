package toolchain

import (
	"cmp"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"guard/launcher/toolchain/scrub"
	"guard/presets"
)

// settings is a file of a tool's settings, and how its copy reaches the tool.
type settings struct {
	// sources are joined. Each may begin with ~, or with $CONFIG, $CARGO or $GRADLE for the user's folder of that kind.
	sources []string
	format  scrub.Format
	// copy is its path in the project's cache, where the toolchains preset has the tool look.
	copy string
	// variable names the file: the user's outside, and the copy inside.
	variable string
	// fixed is set where the tool reads the user's own path whatever it is told, as a parent of the project for one.
	// Without a root folder of the sandbox's own that read is refused, so there a file with no credentials is opened.
	fixed bool
	// redirected is set where Yarn reads only that path.
	redirected bool
}

var settingsFiles = [...]settings{
	{sources: []string{"~/.npmrc"}, format: scrub.Assignments, copy: "config/.npmrc", variable: "NPM_CONFIG_USERCONFIG", redirected: true},
	{sources: []string{"$CONFIG/pnpm/rc", "~/Library/Preferences/pnpm/rc"}, format: scrub.Assignments, copy: pnpmSettings},
	{sources: []string{"~/.yarnrc"}, format: scrub.Yarnrc, copy: "config/yarnrc", redirected: true},
	{sources: []string{"~/.yarnrc.yml"}, format: scrub.YAML, copy: "config/yarnrc.yml", redirected: true},
	{sources: []string{"~/.bunfig.toml"}, format: scrub.TOML, copy: "config/.bunfig.toml"},
	{
		sources: []string{"/etc/pip.conf", "~/.pip/pip.conf", nativeConfig + "/pip/pip.conf", "$CONFIG/pip/pip.conf"},
		format:  scrub.INI, copy: "config/pip/pip.conf", variable: "PIP_CONFIG_FILE",
	},
	{sources: []string{"$CONFIG/uv/uv.toml"}, format: scrub.TOML, copy: "config/uv/uv.toml"},
	{sources: []string{"~/.condarc"}, format: scrub.YAML, copy: "config/conda/.condarc", variable: "CONDARC", fixed: true},
	{sources: []string{nativeConfig + "/go/env"}, format: scrub.Assignments, copy: goEnv, variable: "GOENV"},
	{sources: []string{"$CARGO/config.toml"}, format: scrub.TOML, copy: "cargo/config.toml", fixed: true},
	{sources: []string{"$CARGO/config"}, format: scrub.TOML, copy: "cargo/config", fixed: true},
	{sources: []string{"$CARGO/credentials.toml"}, format: scrub.TOML, copy: "cargo/credentials.toml"},
	{sources: []string{"~/.m2/settings.xml"}, format: scrub.Maven, copy: javaHome + "/.m2/settings.xml"},
	{sources: []string{"~/.m2/toolchains.xml"}, format: scrub.Maven, copy: javaHome + "/.m2/toolchains.xml"},
	{sources: []string{"$GRADLE/gradle.properties"}, format: scrub.Properties, copy: javaHome + "/.gradle/gradle.properties"},
	{sources: []string{"~/.bundle/config"}, format: scrub.YAML, copy: "bundle/config", variable: "BUNDLE_USER_CONFIG"},
	{sources: []string{"~/.gemrc"}, format: scrub.YAML, copy: "config/gem/gemrc", variable: "GEMRC", fixed: true},
	{sources: []string{"$CONFIG/mise/config.toml"}, format: scrub.TOML, copy: "config/mise/config.toml", fixed: true},
}

var netrc = settings{sources: []string{"~/.netrc"}, format: scrub.Netrc, copy: "config/netrc", variable: "NETRC"}

func (s *setup) copySettings() {
	for _, file := range settingsFiles {
		s.copyFile(file)
	}
}

func (s *setup) sourcePath(source string) string {
	switch base, rest, _ := strings.Cut(source, "/"); base {
	case "$CONFIG":
		return s.configHome() + "/" + rest
	case "$CACHE":
		return s.dir("XDG_CACHE_HOME", ".cache") + "/" + rest
	case "$CARGO":
		return s.dir("CARGO_HOME", ".cargo") + "/" + rest
	case "$GRADLE":
		return s.dir("GRADLE_USER_HOME", ".gradle") + "/" + rest
	}
	return s.expandHome(source)
}

func (s *setup) copyFile(file settings) {
	sources := file.sources
	if named := cmp.Or(s.UserEnv[file.variable], s.UserEnv[strings.ToLower(file.variable)]); filepath.IsAbs(named) {
		sources = []string{named}
	}
	var joined, path string
	for _, source := range slices.Compact(slices.Clone(sources)) {
		if text, ok := s.read(s.sourcePath(source)); ok {
			joined, path = joined+text+"\n", s.sourcePath(source)
		}
	}
	if path == "" {
		return
	}
	s.source = s.Policy.Dirs.Short(path)
	hidden := s.scrubber.Unmarked
	text, err := file.format(s.scrubber, joined)
	if err != nil { // which may quote a credential
		s.leftOut(path, errors.New("it does not parse, so its credentials cannot be taken out"))
		return
	}
	if file.variable != "" {
		delete(s.Env, strings.ToLower(file.variable))
		s.Env[file.variable] = s.inCache(file.copy)
	}
	if s.originals[file.copy] = joined; file.redirected {
		s.redirected[path] = s.inCache(file.copy)
	}
	if file.fixed && !s.privateRoot && !scrub.MayHoldCredential(joined) && s.scrubber.Unmarked == hidden && s.Policy.Grant(path, presets.Read, from) {
		if above, isCargo := strings.CutSuffix(filepath.Dir(path), "/.cargo"); isCargo && presets.Within(s.Policy.Project, above) {
			return // Cargo finds it there, and would add up the lists in the two
		}
	}
	s.copies[file.copy] = content{text: text}
}

// linkGrantedSettings lets tools find, below the sandbox's XDG_CONFIG_HOME, what presets grant below the user's.
func (s *setup) linkGrantedSettings() {
	p, own := s.Policy, presets.Real(s.configHome())
	if s.Env["DOCKER_CONFIG"] == s.inCache("docker") {
		s.copies["docker/cli-plugins"] = content{link: p.Dirs.Home + "/.docker/cli-plugins"}
	}
	if p.Readable(own) {
		if s.Env["XDG_CONFIG_HOME"] == s.inCache("config") {
			s.Env["XDG_CONFIG_HOME"] = own
		}
		return
	}
	link := func(path string) {
		rest, below := presets.Below(path, own)
		if !below || !p.Readable(presets.Real(path)) {
			return
		}
		for name := range s.copies {
			if presets.Within("/"+name, "/config/"+rest) || presets.Within("/config/"+rest, "/"+name) {
				return
			}
		}
		s.copies["config/"+rest] = content{link: path}
	}
	for _, rule := range p.Paths {
		link(rule.Path)
	}
	for _, l := range p.Links {
		link(l.Path)
	}
}
