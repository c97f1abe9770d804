package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"guard/internal/gitfile"
	"guard/internal/held"
	"guard/internal/hint"
	"guard/internal/journal"
	"guard/internal/wire"
	"guard/launcher/standin/outside"
	"guard/presets"
)

// maxPack is the most that one push may hand over.
const maxPack = 2 << 30

// objectsDir is the name of the folder with a push's objects.
const objectsDir = "objects"

// push is a request, bound to one of the user's remotes.
type push struct {
	Target target
	wire.PushRequest
}

func (s *server) listForPush(ctx context.Context, request wire.PushRequest) (wire.Listing, error) {
	// Refused now, a push does not wait for its pre-push hook first. A plain one may yet be a dry run.
	if !request.Plain {
		if err := s.checkOn(request); err != nil {
			return wire.Listing{}, err
		}
	}
	c, err := s.find(ctx, request.URL, forPush)
	if err != nil {
		return wire.Listing{}, err
	}
	return c.list(ctx)
}

func (s *server) push(ctx context.Context, request wire.PushRequest, conn *wire.Conn, send func(wire.PushResult) error) error {
	if err := validate(request); err != nil {
		return err
	}
	if err := s.checkOn(request); err != nil {
		return err
	}
	c, err := s.find(ctx, request.URL, forPush)
	if err != nil {
		return err
	}
	p, entry := push{c.target, request}, entryFor(request)
	if entry.Reason = p.whyHeld(s.host.Policy); s.host.Policy.Rehearse {
		return s.rehearse(entry, send)
	}
	m, err := c.mirror(ctx, request.Format)
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(s.run.Private, "push")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	objects := filepath.Join(scratch, objectsDir)
	if err := m.receive(ctx, conn, objects); err != nil {
		return err
	}
	if entry.Reason != "" {
		return outside.Hold(s.run, held.Push, entry, p, objects)
	}
	// The pack leaves out what the remote has, and git needs that too.
	if err := m.update(ctx); err != nil {
		return err
	}
	result, err := m.send(ctx, objects, p, nil)
	if err != nil {
		return err
	}
	if len(result.Rejected) > 0 {
		entry.Reason = fmt.Sprintf("%d of %d refs were rejected", len(result.Rejected), len(p.Updates))
	}
	s.run.Record(entry)
	return send(result)
}

// checkOn refuses unless the policy offers this way to push.
func (s *server) checkOn(request wire.PushRequest) error {
	policy := s.host.Policy
	passes := slices.ContainsFunc(policy.Rules, func(r presets.Rule) bool { return r.ID == "git.push" && r.Verdict.Runs() })
	switch {
	case policy.Pushing() == presets.Deny:
		const next = "Show the user the whole command and ask them to run it in another terminal, or to start guard with `--preset git-push`."
		return outside.Refuse(s.run, entryFor(request), hint.Errorf(next, "this run may not push"))
	case request.Plain && !passes:
		return outside.Refuse(s.run, entryFor(request), hint.Errorf("Run `guard push` with the same arguments.", "`git push` does not work in the sandbox"))
	}
	return nil
}

func (s *server) rehearse(entry journal.Entry, send func(wire.PushResult) error) error {
	why := entry.Reason
	entry.Rule, entry.Reason = "rehearse", "rehearsal: not run"
	s.run.Record(entry)
	if why != "" {
		return fmt.Errorf("this run is a rehearsal, so the push was only logged; a real run would hold it, since %s", why)
	}
	return send(wire.PushResult{Messages: "guard: this run is a rehearsal, so the push was logged and not run\n"})
}

// validate sees to it that no part of a request means more to git than it says.
func validate(request wire.PushRequest) error {
	digits := map[string]int{"sha1": 40, "sha256": 64}[request.Format]
	isID := func(id string) bool {
		return id == "" || len(id) == digits && gitfile.IsID(id)
	}
	isRef := func(name, prefix string) bool {
		return strings.HasPrefix(name, prefix) && !strings.ContainsFunc(name, unicode.IsControl) && !strings.ContainsAny(name, ` ~^:?*[\`)
	}
	if digits == 0 || len(request.Updates) == 0 {
		return errors.New("the push names no ref, or no hash function")
	}
	seen := map[string]bool{}
	for _, u := range request.Updates {
		switch {
		case !isRef(u.Ref, "refs/") || seen[u.Ref]:
			return fmt.Errorf("%q is not the full name of a ref, or is named twice", u.Ref)
		case !isID(u.New) || !isID(u.Lease) || u.New == strings.Repeat("0", digits): // to git, zeros delete
			return fmt.Errorf("the update of %s has a malformed object id", u.Ref)
		case u.Tracking != "" && !isRef(u.Tracking, "refs/remotes/") || u.Branch != "" && !isRef(u.Branch, "refs/heads/"):
			return fmt.Errorf("the update of %s has a malformed local ref", u.Ref)
		}
		seen[u.Ref] = true
	}
	return nil
}

// overwrites reports whether an update could take commits off the remote.
func overwrites(u wire.Update) bool { return u.Force || u.Lease != "" || u.New == "" }

func (p push) whyHeld(policy *presets.Policy) string {
	if i := slices.IndexFunc(p.Updates, overwrites); i >= 0 && p.Updates[i].New == "" {
		return "it would delete " + p.Updates[i].Ref
	} else if i >= 0 {
		return "it would force " + p.Updates[i].Ref
	} else if policy.Pushing() == presets.Ask {
		return "each push needs the user's approval"
	}
	return ""
}

func entryFor(request wire.PushRequest) journal.Entry {
	words := []string{"git", "push", anonymous(request.URL)}
	for _, u := range request.Updates {
		refspec := u.New[:min(len(u.New), 12)] + ":" + u.Ref
		if overwrites(u) && u.New != "" {
			refspec = "+" + refspec
		}
		words = append(words, refspec)
	}
	return journal.Entry{Kind: journal.Ran, Source: "git", Rule: "git.push", Subject: outside.CommandLine(words...)}
}

// receive checks a pack into a folder of its own, so that the mirror never holds what a sandbox made.
func (m mirror) receive(ctx context.Context, pack io.Reader, objects string) error {
	if err := errors.Join(os.MkdirAll(objects+"/pack", 0o700), os.Mkdir(objects+"/info", 0o700)); err != nil {
		return err
	}
	if err := os.WriteFile(objects+"/info/alternates", []byte(m.dir+"/objects\n"), 0o600); err != nil {
		return err
	}
	_, err := m.with("GIT_OBJECT_DIRECTORY", objects).output(ctx, pack, "index-pack", "--stdin", fmt.Sprint("--max-input-size=", int64(maxPack)))
	return err
}

// arguments spells a push for git. Only a ref in leases is forced, and only from the id given there.
func (p push) arguments(leases map[string]string) (options, refspecs []string) {
	if p.Atomic {
		options = append(options, "--atomic")
	}
	for _, option := range p.Options {
		options = append(options, "--push-option="+option)
	}
	for _, u := range p.Updates {
		if old, forced := leases[u.Ref]; forced {
			options = append(options, "--force-with-lease="+u.Ref+":"+old)
		}
		refspecs = append(refspecs, u.New+":"+u.Ref)
	}
	return options, refspecs
}

// send pushes from the mirror. An error means that the remote gave no verdict on any ref.
func (m mirror) send(ctx context.Context, objects string, p push, leases map[string]string) (wire.PushResult, error) {
	options, refspecs := p.arguments(leases)
	// The user's global settings must not add to what was asked for.
	options = append(options, "--porcelain", "--no-follow-tags", "--recurse-submodules=no", "--no-force-if-includes")
	m.git = m.with("GIT_OBJECT_DIRECTORY", objects)
	var report strings.Builder
	messages, err := m.talk(ctx, &report, "push", options, refspecs...)
	result, reported := wire.PushResult{Rejected: map[string]string{}}, false
	for _, u := range p.Updates {
		result.Rejected[u.Ref] = "the remote gave no answer"
	}
	for line := range strings.Lines(report.String()) {
		fields := strings.SplitN(strings.TrimSuffix(line, "\n"), "\t", 3)
		if len(fields) < 3 {
			continue
		}
		_, ref, _ := strings.Cut(fields[1], ":")
		if reported = true; fields[0] != "!" {
			delete(result.Rejected, ref)
		} else if _, reason, ok := strings.Cut(fields[2], " ("); ok {
			result.Rejected[ref] = strings.TrimSuffix(reason, ")")
		}
	}
	if !reported && err != nil {
		return result, err
	}
	// The git inside gives its own summary and advice.
	for line := range strings.Lines(messages) {
		if !strings.HasPrefix(line, "hint:") && !strings.HasPrefix(line, "error: failed to push") {
			result.Messages += line
		}
	}
	return result, nil
}
