// Package hook judges a tool call against a policy. It has no side effect, and never runs what it judges.
//
// Package shell resolves a command, package effect says what it would do, and
// the rules here give each effect a verdict. The call is untrusted. The hook is
// a guide rail: what it cannot settle passes, and is left to the sandbox.
package hook

import (
	"cmp"
	"errors"
	"path/filepath"

	"guard/hook/effect"
	"guard/hook/script"
	"guard/hook/shell"
	"guard/internal/gitconfig"
	"guard/internal/gitfile"
	"guard/internal/hint"
	"guard/internal/undo/scope"
	"guard/presets"
	"guard/presets/secret"
)

// Result is a verdict with its grounds.
type Result struct {
	Verdict presets.Verdict
	Rule    string
	// Message begins "guard:" and ends with the next step. It is empty for a pass.
	Message string
	// Loss is what the call would destroy, for a snapshot.
	Loss scope.Scope
	// Outside says that the call touches a path that is not writable, so a further grant may change the verdict.
	Outside bool
}

// Judge judges calls under one policy.
type Judge struct {
	policy  *presets.Policy
	secrets *secret.Values
}

// New returns a Judge.
func New(policy *presets.Policy) *Judge { return &Judge{policy, secret.New(policy.Project)} }

// Redact takes the project's secrets out of text. It shares the judge's search for them.
func (j *Judge) Redact(text string) string { return j.secrets.Redact(text) }

// hearing is the state of judging one call.
type hearing struct {
	*Judge
	call    Call
	worst   finding        // the first with the strictest verdict
	quotes  []effect.Quote // the lines of code that worst is about
	loss    scope.Scope
	outside bool
	seen    map[string]string        // folders, with their symlinks resolved
	config  gitconfig.Config         // read on first use
	ignored []string                 // what the call adds to .gitignore
	listed  int                      // folder entries read in search of secret files
	indexes map[string]gitfile.Index // by work tree
	created []string                 // the secret files that the call makes from templates
}

// Judge returns the verdict on a call. Of its parts, the strictest wins.
func (j *Judge) Judge(call Call) Result {
	if !filepath.IsAbs(call.Dir) {
		call.Dir = filepath.Join(j.policy.Project, call.Dir)
	}
	h := &hearing{Judge: j, call: call, worst: finding{verdict: presets.Pass}, seen: map[string]string{}, indexes: map[string]gitfile.Index{}}
	h.toolRules()
	switch call.action {
	case runs:
		h.fault(effect.Trace(call.text, filepath.Clean(h.abs(cmp.Or(call.path, "."))), machine{h}, h.effect))
	case patches:
		h.fault(effect.TracePatch(call.text, call.Dir, machine{h}, h.effect))
	case reads:
		h.printFile(effect.Effect{}, h.abs(call.path))
		for _, glob := range call.files {
			h.printFile(effect.Effect{}, h.abs(call.path+"/"+glob))
		}
	case writes, edits:
		h.write(effect.Effect{Kind: effect.Write, Target: h.abs(call.path), Text: call.text, Keeps: call.action == edits})
	case fetches:
		for _, url := range call.urls {
			h.fetch(effect.Effect{Target: url})
		}
		h.travels(effect.Effect{}, call.text, "into a request")
	case sends:
		h.find(effect.Effect{}, "send.tool", "send data out")
		for _, file := range call.files {
			h.copiesSecret(effect.Effect{Text: shell.File.Text(h.abs(file))}, "out")
		}
		fallthrough
	case tells:
		j.secrets.Widen() // no proxy sees what these send
		h.travels(effect.Effect{}, call.text, "out")
	}
	if h.worst.verdict == presets.Pass {
		return Result{Verdict: presets.Pass}
	}
	return Result{h.worst.verdict, h.worst.rule, h.message(), h.loss, h.outside}
}

func (h *hearing) abs(path string) string {
	if path = presets.ExpandHome(path, h.policy.Dirs.Home); filepath.IsAbs(path) {
		return path
	}
	return h.call.Dir + "/" + path
}

// fault judges a command that could not be followed to its end.
func (h *hearing) fault(err error) {
	if _, ok := errors.AsType[*shell.LimitError](err); ok || errors.Is(err, script.ErrLimit) {
		h.find(effect.Effect{}, "shell.limit", "not be judged: "+err.Error())
	} else if err != nil {
		h.find(effect.Effect{}, "shell.syntax", "not parse: "+err.Error())
	}
}

// effect hands each effect to its rules.
func (h *hearing) effect(e effect.Effect) {
	switch e.Kind {
	case effect.Start:
		h.commandRules(e)
	case effect.Delete, effect.Move:
		h.delete(e)
	case effect.Write:
		h.write(e)
	case effect.Chmod:
		h.chmod(e)
	case effect.Print:
		h.print(e)
	case effect.ListVariables:
		if !e.Command.Remote {
			h.find(e, "secret.filtered", "list the whole environment")
		}

	case effect.Discard:
		h.discard(e, "git.discard")
	case effect.ResetHard:
		h.discard(e, "git.reset-hard")
	case effect.Push:
		h.push(e)
	case effect.Stage:
		h.stage(e)
	case effect.StageAll:
		h.find(e, "git.add-all", "stage everything")
	case effect.GitConfig:
		h.gitConfig(e)
	case effect.Configure:
		h.find(e, "guard.settings", "change guard's or the agent's settings")

	case effect.Publish:
		h.irreversible(e, "remote.publish", "publish a package, an image or a release")
	case effect.Destroy:
		h.irreversible(e, "remote.destroy", "destroy "+e.Text)

	case effect.Format:
		h.find(e, "system.disk", "format or repartition "+e.Target)
	case effect.Shutdown:
		h.find(e, "system.shutdown", "stop the machine, or all of the user's programs")
	case effect.ForkBomb:
		h.find(e, "system.fork-bomb", "start processes without end")

	case effect.RunHidden:
		h.find(e, "run.hidden", "run downloaded or decoded text")
	case effect.RunIndirect:
		h.find(e, "run.indirect", "run text, or a command whose name is not written out")
	case effect.Decode:
		h.find(e, "run.decode", "decode text")

	case effect.Send, effect.CodeSend:
		h.send(e)
	case effect.Fetch:
		h.fetch(e)
	case effect.CodeNetwork:
		h.find(e, "send.network-code", "use the network")
	}
}

// Check is Judge for a person's question: it also says no to a read that the hook would pass and the sandbox refuse.
func (j *Judge) Check(call Call) Result {
	result := j.Judge(call)
	if call.action != reads || !result.Verdict.Runs() {
		return result
	}
	h := &hearing{Judge: j, call: call}
	path := presets.Real(h.abs(call.path))
	if j.policy.Readable(path) || presets.Within(path, "/dev") || presets.Within(path, "/proc") {
		return result
	}
	refusal := presets.Refuse("read.outside", hint.Line(path)+" lies outside the readable paths, so the sandbox hides it", "", "--read", path)
	return Result{Verdict: presets.Deny, Rule: refusal.Rule, Message: "guard: " + refusal.Error() + ". " + refusal.Next}
}
