package edit

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/hint"
	"guard/presets"
)

// Request is what `guard allow` was asked for.
type Request struct {
	// Grants are as typed: a path is literal, and may be relative to Dir.
	Grants presets.Preset
	Dir    string
	// Preset gets the grants. With no grants it is turned on, and with no Preset they go to the project's own.
	Preset string
	// Command and Project say where the preset applies.
	Command, Project string
}

// Grant is one thing that a Proposal allows.
type Grant struct {
	// What is a phrase, such as "write ~/notes".
	What string
	// Risk is why it deserves a question, or "".
	Risk string
	// Live is set if running sandboxes get it too.
	Live bool
	// Note is what else the user should know.
	Note string
}

// Proposal is a Request, checked and ready to save.
type Proposal struct {
	Change
	Shown []Grant
}

// Empty reports whether a preset holds none of the grants that a flag can give.
func Empty(g *presets.Preset) bool {
	return len(g.Allow)+len(g.Read)+len(g.Sockets)+len(g.Hosts)+len(g.ReadHosts)+len(g.Ports)+len(g.Expose)+len(g.Env) == 0
}

// ForProject reports whether the request can be met only if a project is known.
func (r *Request) ForProject() bool { return r.Command == "" && (r.Preset == "" || Empty(&r.Grants)) }

// Propose works out the change. policy is that of the project, and env is the user's.
func Propose(req Request, policy *presets.Policy, library *presets.Library, env presets.Env) (*Proposal, error) {
	p := &proposer{Proposal: new(Proposal), req: req, policy: policy, env: env}
	if err := p.paths(); err != nil {
		return nil, err
	} else if err := p.network(); err != nil {
		return nil, err
	}
	for _, name := range req.Grants.Env {
		if variable, _, hasValue := strings.Cut(name, "="); hasValue { // and keep the value out of the message
			return nil, hint.Errorf("To give it a fixed value, use set-env in `guard presets edit`.", "--env takes a name alone, as in --env %s", variable)
		}
		p.Grants.Env = append(p.Grants.Env, name)
		p.Shown = append(p.Shown, Grant{What: "see $" + name, Risk: EnvRisk(env, name)})
	}
	return p.Proposal, p.place(library)
}

type proposer struct {
	*Proposal
	req    Request
	policy *presets.Policy
	env    presets.Env
}

func (p *proposer) paths() error {
	for _, kind := range []struct {
		verb   string
		access presets.Access
		typed  []presets.Path
		list   *[]presets.Path
	}{
		{"read and write", presets.Write, p.req.Grants.Allow, &p.Grants.Allow},
		{"read", presets.Read, p.req.Grants.Read, &p.Grants.Read},
		{"connect to", presets.None, p.req.Grants.Sockets, &p.Grants.Sockets},
	} {
		for _, typed := range kind.typed {
			path, planted := p.locate(typed.Path)
			short := p.policy.Dirs.Short(path)
			if OwnFile(p.policy, path) {
				return hint.Errorf("Work on it outside the sandbox.", "%s is guard's own, and no grant opens it", short)
			}
			grant := Grant{What: kind.verb + " " + short, Risk: SocketRisk(p.env, path)}
			info, missing := os.Stat(path)
			if kind.access != presets.None {
				if missing == nil && info.Mode()&os.ModeSocket != 0 {
					return hint.Errorf("Use `guard allow --socket "+hint.Word(path)+"`.", "%s is a socket", short)
				}
				grant.Risk = PathRisk(p.policy, p.env, path, kind.access)
			}
			if planted {
				grant.Risk = cmp.Or(grant.Risk, typed.Path+" leads there through a symlink that a sandbox could have made")
			}
			slash := ""
			if missing != nil && strings.HasSuffix(typed.Path, "/") {
				slash = "/" // marks a folder to make, whatever its name
			}
			if missing != nil && kind.access != presets.None && !presets.Creates(p.policy.Dirs, presets.Real(path)+slash, kind.access) {
				grant.Note = short + " does not exist. The grant takes effect once you have made it."
			}
			if limit, ok := p.policy.LimitOn(presets.Real(path)); ok && limit.From == presets.ProjectFile && limit.Access < kind.access {
				return hint.Errorf("Take it out of that file first.", "the project's %s limits %s, and it overrules your presets", limit.From, short)
			}
			*kind.list, p.Shown = append(*kind.list, Spell(p.policy.Dirs, path+slash)), append(p.Shown, grant)
		}
	}
	return nil
}

// locate makes a path absolute. It keeps the user's own symlinks, which programs inside will use too.
// A run would drop a grant through a link in a writable folder, so that one is resolved.
func (p *proposer) locate(typed string) (path string, planted bool) {
	if typed = presets.ExpandHome(typed, p.policy.Dirs.Home); !filepath.IsAbs(typed) {
		typed = presets.Real(p.req.Dir) + "/" + typed
	}
	if planted = p.policy.MayBePlanted(typed); planted || slices.Contains(strings.Split(typed, "/"), "..") {
		return presets.Real(typed), planted
	}
	return filepath.Clean(typed), false
}

func (p *proposer) network() error {
	typed := &p.req.Grants
	for i, text := range slices.Concat(typed.Hosts, typed.ReadHosts) {
		host, err := presets.HostPattern(text)
		if err != nil {
			return err
		}
		if i < len(typed.Hosts) {
			p.Grants.Hosts, p.Shown = append(p.Grants.Hosts, host), append(p.Shown, Grant{What: "send anything to " + host, Risk: HostRisk(host), Live: true})
		} else {
			p.Grants.ReadHosts, p.Shown = append(p.Grants.ReadHosts, host), append(p.Shown, Grant{What: "read from " + host, Live: true})
		}
	}
	p.Grants.Ports, p.Grants.Expose = typed.Ports, typed.Expose
	for _, port := range typed.Ports {
		p.Shown = append(p.Shown, Grant{What: fmt.Sprintf("connect to port %d on this machine", port), Risk: PortRisk(port), Live: true})
	}
	for _, port := range typed.Expose {
		p.Shown = append(p.Shown, Grant{What: fmt.Sprintf("serve other machines on port %d", port), Live: true})
	}
	return nil
}

// place chooses the preset, and where it is turned on.
func (p *proposer) place(library *presets.Library) error {
	req := &p.req
	where := presets.AutoPreset{Command: req.Command}
	if req.Project != "" {
		where.Project = Spell(p.policy.Dirs, req.Project).Path
	}
	_, unknown := library.Parts(presets.Name{Name: req.Preset})
	switch p.Preset = req.Preset; {
	case Empty(&req.Grants) && unknown != nil:
		return unknown
	case req.Preset == "":
		p.Preset = ownPreset(library, where, req.Project)
	case unknown != nil && where.Command+where.Project == "":
		where.Command = "claude"
	case unknown != nil:
	case where.Command+where.Project == "": // turning it on would grant all else that it holds
		return nil
	default:
		risk, err := PresetRisk(p.policy, p.env, req.Preset)
		if err != nil {
			return err
		}
		p.Shown = append(p.Shown, Grant{What: "use the preset " + req.Preset, Risk: risk, Note: library.Describe(req.Preset)})
	}
	if !slices.ContainsFunc(library.Uses(p.Preset), func(a presets.AutoPreset) bool { return same(a, where) }) {
		p.On = []presets.AutoPreset{where}
	}
	return nil
}

// ownPreset returns a name that applies just there: the one from last time, or a new one.
func ownPreset(library *presets.Library, where presets.AutoPreset, project string) string {
	stem := "command-" + where.Command
	if project != "" {
		stem = strings.TrimSuffix("project-"+filepath.Base(project)+"-"+where.Command, "-")
	}
	for name, n := stem, 2; ; name, n = fmt.Sprint(stem, "-", n), n+1 {
		_, taken := library.User.Presets[name]
		if uses := library.Uses(name); !taken || len(uses) == 1 && same(uses[0], where) {
			return name
		}
	}
}

func same(a, b presets.AutoPreset) bool {
	return a.Command == b.Command && a.CommandPattern == b.CommandPattern && a.Project == b.Project
}
