package edit

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"guard/presets"
	"guard/presets/armed"
	"guard/presets/secret"
)

// Each function here returns why a grant gives much more away than it seems to, or "" if it does not.

// PathRisk judges read or write access to an absolute path. env is the user's.
func PathRisk(policy *presets.Policy, env presets.Env, name string, access presets.Access) string {
	target := presets.Real(name)
	holds := func(dir string) bool { return filepath.IsAbs(dir) && policy.Within(presets.Real(dir), target) }
	atHome := func(dir string) bool { return holds(filepath.Join(policy.Dirs.Home, dir)) }
	limit, limited := policy.LimitOn(target)
	_, runsLater := armed.Match(target, policy.Dirs.Home)
	switch {
	case holds(policy.Dirs.Home):
		return "it holds your whole home folder: every project, and every secret that guard does not know by name"
	case limited && limit.Access == presets.None && !policy.Readable(target), secret.IsFile(filepath.Base(target)):
		return "it may hold your keys, tokens or logins"
	case slices.ContainsFunc([]string{".config", ".local/share", ".local/state", "Library/Application Support"}, atHome):
		return "it holds the settings and logins of many programs"
	case slices.ContainsFunc(loginFolders[:], func(dir string) bool {
		return atHome(dir) || policy.Within(target, presets.Real(filepath.Join(policy.Dirs.Home, dir)))
	}):
		return "it holds a browser's or a mail program's logins"
	case slices.ContainsFunc([]string{"/proc", "/dev", "/run", "/var/run"}, holds):
		return "it leads to your other programs and to this machine's devices"
	case access != presets.Write || policy.Writable(target):
		return ""
	case slices.ContainsFunc(filepath.SplitList(env["PATH"]), func(dir string) bool {
		return holds(dir) || filepath.IsAbs(dir) && filepath.Dir(target) == presets.Real(dir)
	}):
		return "your PATH leads there, so what is written runs later outside the sandbox"
	case limited || runsLater || holds("/etc") || slices.ContainsFunc(startFolders[:], func(dir string) bool {
		return policy.Within(target, presets.Real(filepath.Join(policy.Dirs.Home, dir)))
	}):
		return "what is written there can run later outside the sandbox"
	}
	return ""
}

// Places below home that presets do not hide by name.
var (
	loginFolders = [...]string{".mozilla", ".thunderbird", ".config/google-chrome", ".config/chromium", ".config/BraveSoftware",
		"Library/Application Support/Google/Chrome", "Library/Application Support/Firefox"}
	startFolders = [...]string{".config/autostart", ".config/systemd", ".config/fish", ".config/git", ".gitconfig", ".bash_login",
		".bash_aliases", ".oh-my-zsh", ".vimrc", ".vim", ".config/nvim", ".tmux.conf"}
)

// PresetRisk judges all that a preset would add to a policy.
func PresetRisk(policy *presets.Policy, env presets.Env, name string) (string, error) {
	req := presets.Request{Dir: policy.Project, Env: env, Command: policy.Command, Presets: []string{name}, Judging: true}
	if _, err := os.Stat(policy.ConfigFile); err == nil {
		req.Config = policy.ConfigFile
	}
	with, err := presets.Resolve(req)
	if err != nil {
		return "", err
	}
	var risks []string
	note := func(from, what, risk string) {
		if risk != "" && !slices.Contains(policy.Presets, from) && slices.Contains(with.Presets, from) {
			risks = append(risks, "that grants "+what+": "+risk)
		}
	}
	for _, rule := range with.Paths {
		if !rule.Limit {
			note(rule.From, policy.Dirs.Short(rule.Path), PathRisk(policy, env, rule.Path, rule.Access))
		}
	}
	for _, socket := range with.Sockets {
		note(socket.From, policy.Dirs.Short(socket.Value), SocketRisk(env, socket.Value))
	}
	for _, port := range with.Ports {
		note(port.From, fmt.Sprint("port ", port.Value), PortRisk(port.Value))
	}
	for _, host := range with.Hosts {
		note(host.From, host.Value, HostRisk(host.Value))
	}
	for _, rule := range with.Env {
		if !rule.Harmless {
			note(rule.From, "$"+rule.Pattern, EnvRisk(env, rule.Pattern))
		}
	}
	if with.Network == presets.NetworkOpen && policy.Network != presets.NetworkOpen {
		note(name, "an open network", "anything can be sent anywhere")
	}
	if with.Keychain && !policy.Keychain {
		note(name, "the keychain", "it holds your passwords")
	}
	return cmp.Or(risks...), nil
}

// OwnFile reports whether a path lies among guard's own files, which no grant opens for writing.
func OwnFile(policy *presets.Policy, name string) bool {
	own := []string{policy.Dirs.Config, policy.Dirs.State, policy.Dirs.Cache, presets.Real(policy.ConfigFile)}
	return slices.ContainsFunc(own, func(dir string) bool { return policy.Within(presets.Real(name), dir) })
}

// SocketRisk judges a unix socket at an absolute path.
func SocketRisk(env presets.Env, name string) string {
	target := presets.Real(name)
	has := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(name+"\n"+target, word) })
	}
	switch {
	case has("docker", "podman", "containerd", "crio", "colima", "orbstack", "lxd", "incus", "libvirt", "buildkit"):
		return "whoever can start a container or a virtual machine can reach all your files"
	case has("/ssh", "gpg-agent", "keyring", "1password") || env["SSH_AUTH_SOCK"] != "" && target == presets.Real(env["SSH_AUTH_SOCK"]):
		return "it signs and logs in with your keys"
	case has("/bus", "dbus", "systemd", "/tmux-", "/screen", ".X11-unix", "wayland-", "vscode-ipc", "nvim", "emacs"):
		return "the program that listens there runs commands outside the sandbox"
	}
	return ""
}

// PortRisk judges a port on this machine.
func PortRisk(port presets.Port) string {
	switch port {
	case 2375, 2376:
		return "it is Docker's port, and whoever can start a container can reach all your files"
	case 9222, 9229:
		return "it is a debugger's port, which runs code outside the sandbox"
	}
	return ""
}

// HostRisk judges a pattern of hosts that may be sent anything.
func HostRisk(pattern string) string {
	if below, wild := strings.CutPrefix(pattern, "*."); wild && !strings.Contains(below, ".") {
		return "anyone can own a host below ." + below
	}
	return ""
}

// EnvRisk judges a variable's name, or a pattern of them. A secret that is named in full is the user's own choice.
func EnvRisk(env presets.Env, pattern string) string {
	var secrets []string
	for name := range env {
		if match, _ := path.Match(pattern, name); match && name != pattern && secret.IsName(name) {
			secrets = append(secrets, name)
		}
	}
	switch {
	case strings.Trim(pattern, "*?_") == "":
		return "it lets in your whole environment"
	case len(secrets) > 0:
		return fmt.Sprintf("it lets in secrets such as $%s", slices.Min(secrets))
	}
	return ""
}
