// Package explain finds guard's part in a failure. The OS refuses with a bare "Permission denied"
// or "No such file", so the supervisor checks what the output names against the policy.
//
// The output comes from the sandbox and is only a claim. An answer reveals that a path or a variable
// which the sandbox named exists, and never what it holds.
package explain

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"guard/internal/hint"
	"guard/internal/journal"
	"guard/internal/wire"
	"guard/launcher/run"
	"guard/presets"
	"guard/presets/secret"
)

// maxCauses are given for one failure.
const maxCauses = 3

// Explainer explains the failures of one run.
type Explainer struct {
	run *run.Run

	mu sync.Mutex
	// told is the time of the last refusal by the sandbox or the proxy that the agent has heard of.
	told time.Time
	// programs are true once they are explained.
	programs map[string]bool
}

// New returns an Explainer.
func New(r *run.Run) *Explainer { return &Explainer{run: r, programs: map[string]bool{}} }

// Explain returns a paragraph for each cause, and records those that no other part of guard has seen.
func (e *Explainer) Explain(failure wire.Failure) []string {
	return e.word(e.add(e.recorded(cmp.Or(failure.Took, time.Minute)+2*time.Second), failure, ""))
}

// ExplainOnce is Explain for the output of a program that the agent started, such as an MCP server.
func (e *Explainer) ExplainOnce(program string, lines []string) []string {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.programs[program] || len(e.programs) > maxLines {
		return nil
	}
	causes := e.add(nil, wire.Failure{Dir: e.run.Policy.Project, Lines: lines}, " for "+program)
	e.programs[program] = len(causes) > 0
	return e.word(causes)
}

// add records the failure's causes that are not among those known, and returns all.
func (e *Explainer) add(causes []journal.Entry, failure wire.Failure, suffix string) []journal.Entry {
	for _, cause := range e.find(failure) {
		cause.Kind, cause.Source, cause.Subject = journal.Refused, "os", cause.Subject+suffix
		if len(causes) < maxCauses && !slices.ContainsFunc(causes, func(c journal.Entry) bool {
			return c.Subject == cause.Subject || c.Next == cause.Next && c.Next != askUser
		}) {
			e.run.Record(cause)
			causes = append(causes, cause)
		}
	}
	return causes
}

func (e *Explainer) word(causes []journal.Entry) (paragraphs []string) {
	for _, cause := range causes {
		next := cause.Next
		if strings.HasPrefix(next, "guard ") {
			next = fmt.Sprintf("If it is needed, ask the user to run `%s` in another terminal", next)
			if cause.Rule == "sandbox.path" || cause.Rule == "sandbox.env" {
				next += ", and to start guard again"
			}
			next += "."
		}
		paragraphs = append(paragraphs, e.run.Redact(fmt.Sprintf("guard: the sandbox refused %s (%s): %s. %s",
			cause.Subject, cause.Rule, strings.TrimSuffix(cause.Reason, "."), next)))
	}
	return paragraphs
}

// recorded returns the connections that were refused lately, and since it was last asked.
func (e *Explainer) recorded(lately time.Duration) (causes []journal.Entry) {
	e.mu.Lock()
	defer e.mu.Unlock()
	_, recent := e.run.Recorded()
	since := e.told
	for _, entry := range slices.Backward(recent) {
		if entry.Kind == journal.Refused && (entry.Source == "sandbox" || entry.Source == "proxy") && entry.Time.After(since) && time.Since(entry.Time) < lately {
			if entry.Time.After(e.told) {
				e.told = entry.Time
			}
			if len(causes) < maxCauses && !slices.ContainsFunc(causes, func(c journal.Entry) bool { return c.Next == entry.Next }) {
				causes = append(causes, entry)
			}
		}
	}
	return causes
}

var patterns = sync.OnceValue(func() (p struct{ path, port, variable, reference *regexp.Regexp }) {
	const start = `(?:~|\.\.)?/`
	p.path = regexp.MustCompile(`['"‘“` + "`" + `](` + start + `[^'"’”` + "`" + `]+)|: (` + start + `[^:]+): |(?:^|[\s=(\[,]|unix://|file://)(` + start + `[^\s:'",)\]]+)`)
	p.port = regexp.MustCompile(`(?i)(?:localhost|127\.0\.0\.1|::1)\W{1,3}(?:port )?(\d{2,5})\b`)
	p.variable = regexp.MustCompile(`\b[A-Z][A-Z0-9_]{2,}\b`)
	p.reference = regexp.MustCompile(`\$\{?([A-Za-z_]\w*)`)
	return p
})

func (e *Explainer) find(failure wire.Failure) (causes []journal.Entry) {
	var names []string
	for _, line := range failure.Lines[:min(len(failure.Lines), maxLines)] {
		line = line[:min(len(line), maxLine)]
		sign := signOf(line)
		if sign == denied || sign == absent {
			for _, match := range patterns().path.FindAllStringSubmatch(line, maxCauses) {
				causes = append(causes, e.path(cmp.Or(match[1:]...), failure.Dir, sign)...)
			}
		}
		if match := patterns().port.FindStringSubmatch(line); match != nil && sign == denied {
			causes = append(causes, e.port(match[1])...)
		}
		names = append(names, patterns().variable.FindAllString(line, maxLines)...)
	}
	for _, match := range patterns().reference.FindAllStringSubmatch(failure.Command, maxLines) {
		names = append(names, match[1])
	}
	for _, name := range names {
		causes = append(causes, e.variable(name)...)
	}
	return causes
}

const askUser = "Show the user the whole command, and ask them to run it in another terminal."

func (e *Explainer) path(text, dir string, sign sign) []journal.Entry {
	policy := e.run.Policy
	if text = presets.ExpandHome(text, policy.Dirs.Home); !filepath.IsAbs(text) {
		text = filepath.Join("/", dir, text)
	}
	path := presets.Real(text)
	if policy.Writable(path) || presets.Within(path, "/proc") || presets.Within(path, "/dev") {
		return nil
	}
	// grant is the path, or else the first part of it that a program would have had to make.
	grant := path
	info, err := os.Lstat(path)
	for err != nil && !exists(filepath.Dir(grant)) {
		grant = filepath.Dir(grant)
	}
	parent := filepath.Dir(grant)
	cause := journal.Entry{Rule: "sandbox.path", Subject: policy.Dirs.Short(path), Reason: "it is outside the project"}
	flag := ""
	switch {
	case err == nil && info.Mode()&os.ModeSocket != 0 && !presets.Has(policy.Sockets, path):
		flag, cause.Reason = "--socket ", "it is a socket outside the sandbox"
	case err == nil && !policy.Readable(path) && unix.Access(path, unix.R_OK) == nil:
		if flag = "--read "; sign == denied && info.IsDir() && strings.HasPrefix(filepath.Base(path), ".") {
			flag = "" // a tool's own folder
		}
	case err == nil && sign == denied && unix.Access(path, unix.W_OK) == nil:
		cause.Reason = "it is read-only"
	case err != nil && unix.Access(parent, unix.W_OK) == nil && (sign == denied || e.unseen(parent)):
		if e.unseen(parent) && !slices.Contains([]string{".config", ".cache", "share", "state"}, filepath.Base(parent)) {
			grant = parent
		}
	default:
		return nil // it would fail without guard too
	}
	cause.Next = "guard allow " + flag + shortWord(policy, grant)
	if flag == "--socket " && (strings.Contains(path, "docker") || strings.Contains(path, "podman")) {
		cause.Reason = "whoever can start a container can reach all the user's files, so guard cannot keep its promises with Docker"
		cause.Next = "guard run --preset docker " + policy.Command
		return []journal.Entry{cause}
	}
	if limit, limited := policy.LimitOn(path); limited || secret.IsFile(filepath.Base(path)) || policy.Within(policy.Dirs.Home, grant) {
		if cause.Next = askUser; limited && limit.Access == presets.None {
			cause.Reason = "it may hold the user's secrets"
		}
	}
	return []journal.Entry{cause}
}

// unseen reports whether the sandbox has nothing of a folder.
func (e *Explainer) unseen(dir string) bool {
	policy := e.run.Policy
	return !policy.Readable(dir) && !slices.ContainsFunc(policy.Paths, func(rule presets.PathRule) bool {
		return !rule.Limit && policy.Within(rule.Path, dir)
	})
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// shortWord keeps the ~ out of the quotes, where a shell would not expand it.
func shortWord(policy *presets.Policy, path string) string {
	if rest, ok := strings.CutPrefix(policy.Dirs.Short(path), "~/"); ok {
		return "~/" + hint.Word(rest)
	}
	return hint.Word(path)
}

// port is for a sandbox that refuses without telling the supervisor.
func (e *Explainer) port(text string) []journal.Entry {
	var port presets.Port
	if port.Set(text) != nil || presets.Has(e.run.Live().Ports, port) {
		return nil
	}
	return []journal.Entry{{Rule: "sandbox.port", Subject: "localhost:" + text, Reason: "the user's local services are closed", Next: "guard allow --port " + text}}
}

func (e *Explainer) variable(name string) []journal.Entry {
	_, inside := e.run.Env[name]
	if inside || e.run.UserEnv[name] == "" || slices.Contains([]string{"_", "OLDPWD", "SHLVL", "ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN"}, name) {
		return nil
	}
	return []journal.Entry{{Rule: "sandbox.env", Subject: "$" + name, Reason: "the user has set it, and it is not let in", Next: "guard allow --env " + hint.Word(name)}}
}
