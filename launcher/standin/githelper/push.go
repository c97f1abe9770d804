package githelper

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"

	"guard/internal/wire"
)

// pusher is what a helper has heard of a push so far.
type pusher struct {
	// mode is empty unless `guard push` started git.
	mode       string
	dryRun     bool
	sayFormat  bool
	request    wire.PushRequest
	leases     map[string]string
	remoteTips []string
}

func (p *pusher) option(line string) string {
	name, value, _ := strings.Cut(line, " ")
	if unquoted, err := strconv.Unquote(value); err == nil && strings.HasPrefix(value, `"`) {
		value = unquoted
	}
	switch name {
	case "dry-run":
		p.dryRun = value == "true"
	case "atomic":
		p.request.Atomic = value == "true"
	case "object-format":
		p.sayFormat = true
	case "push-option":
		p.request.Options = append(p.request.Options, value)
	case "cas":
		if p.leases == nil {
			p.leases = map[string]string{}
		}
		ref, id, _ := strings.Cut(value, ":")
		p.leases[ref] = id
	case "pushcert":
		if value == "true" { // and if-asked, which may go unsigned, is up to the git outside
			return "unsupported"
		}
	case "force-if-includes", "verbosity", "progress": // git has seen to these itself
	default:
		return "unsupported"
	}
	return "ok"
}

func (h *helper) list() error {
	h.request.URL, h.request.Plain = h.url, h.mode == ""
	listing, err := wire.ListForPush.Call(h.runDir, h.request)
	if err != nil {
		return err
	}
	if h.request.Format, err = git("", "rev-parse", "--show-object-format"); err != nil {
		return err
	}
	var lines strings.Builder
	if h.sayFormat {
		fmt.Fprintln(&lines, ":object-format", cmp.Or(listing.Format, h.request.Format))
	}
	for _, ref := range listing.Refs {
		if ref.Name != "HEAD" {
			fmt.Fprintln(&lines, ref.ID, ref.Name)
		}
		if strings.HasPrefix(ref.Name, "refs/heads/") || strings.HasPrefix(ref.Name, "refs/tags/") { // those that the supervisor mirrors
			h.remoteTips = append(h.remoteTips, ref.ID)
		}
	}
	_, err = fmt.Fprintln(h.out, lines.String())
	return err
}

// push answers a batch of push commands, given the first one's refspec.
func (h *helper) push(first string) error {
	refspecs := []string{first}
	for {
		line, err := h.line()
		if err != nil {
			return err
		} else if line == "" {
			break
		}
		refspecs = append(refspecs, strings.TrimPrefix(line, "push "))
	}
	var err error
	if h.request.Updates, err = h.resolve(refspecs); err != nil {
		return err
	}
	var result wire.PushResult
	if !h.dryRun || strings.Contains(h.mode, modeRehearse) {
		if result, err = h.handOver(); err != nil {
			h.report(err)
		}
	}
	fmt.Fprint(os.Stderr, result.Messages)
	for _, u := range h.request.Updates {
		switch reason, rejected := result.Rejected[u.Ref]; {
		case err != nil:
			fmt.Fprintln(h.out, "error", u.Ref, "not pushed: see guard's message above")
		case rejected:
			fmt.Fprintln(h.out, "error", u.Ref, strings.Replace(reason, "non-fast-forward", "non-fast forward", 1))
		default:
			fmt.Fprintln(h.out, "ok", u.Ref)
		}
	}
	_, err = fmt.Fprintln(h.out)
	return err
}

// resolve turns refspecs into updates with object ids.
func (h *helper) resolve(refspecs []string) ([]wire.Update, error) {
	fetchSpecs, _ := git("", "config", "--get-all", "remote."+h.name+".fetch") // a URL has none
	var updates []wire.Update
	var sources []string
	for _, refspec := range refspecs {
		refspec, force := strings.CutPrefix(refspec, "+")
		colon := strings.LastIndexByte(refspec, ':')
		if colon < 0 {
			return nil, fmt.Errorf("git asked to push %q, which is not a refspec", refspec)
		}
		u := wire.Update{Ref: refspec[colon+1:], Force: force}
		u.Lease, u.Tracking = h.leases[u.Ref], trackingRef(fetchSpecs, u.Ref)
		updates, sources = append(updates, u), append(sources, refspec[:colon])
	}
	ids, err := objectIDs(sources)
	for i, source := range sources {
		if err != nil || source == "" {
			continue
		}
		if updates[i].New = ids[i]; ids[i] == "" {
			return nil, fmt.Errorf("%s names no object", source)
		}
		if source == "HEAD" {
			source, _ = git("", "symbolic-ref", "--quiet", "HEAD") // it may be detached
		}
		if strings.Contains(h.mode, modeUpstream) && strings.HasPrefix(source, "refs/heads/") {
			updates[i].Branch = source
		}
	}
	return updates, err
}

// trackingRef maps a remote's ref through its fetch refspecs.
func trackingRef(fetchSpecs, ref string) string {
	for spec := range strings.FieldsSeq(fetchSpecs) {
		from, to, _ := strings.Cut(strings.TrimPrefix(spec, "+"), ":")
		prefix, suffix, wild := strings.Cut(from, "*")
		rest, starts := strings.CutPrefix(ref, prefix)
		middle, ends := strings.CutSuffix(rest, suffix)
		if starts && ends && (wild || middle == "") && strings.HasPrefix(to, "refs/remotes/") {
			return strings.Replace(to, "*", middle, 1)
		}
	}
	return ""
}

// objectIDs returns the id for each name, or "" where this repository has no such object.
func objectIDs(names []string) ([]string, error) {
	if len(names) == 0 {
		return nil, nil
	}
	out, err := git(strings.Join(names, "\n")+"\n", "cat-file", "--batch-check=%(objectname)")
	ids := strings.Split(out, "\n")
	if err != nil || len(ids) != len(names) {
		return nil, errors.Join(errors.New("git cat-file failed"), err)
	}
	for i, id := range ids {
		if strings.Contains(id, " ") {
			ids[i] = ""
		}
	}
	return ids, nil
}

// handOver sends the request, with a pack of the objects that the remote lacks.
func (h *helper) handOver() (wire.PushResult, error) {
	shared, err := objectIDs(h.remoteTips)
	if err != nil {
		return wire.PushResult{}, err
	}
	var revisions strings.Builder
	for _, id := range slices.DeleteFunc(shared, func(id string) bool { return id == "" }) {
		fmt.Fprintln(&revisions, "^"+id)
	}
	for _, u := range h.request.Updates {
		if u.New != "" {
			fmt.Fprintln(&revisions, u.New)
		}
	}
	if err := h.checkLFS(revisions.String()); err != nil {
		return wire.PushResult{}, err
	}
	conn, err := wire.Push.Open(h.runDir, h.request)
	if err != nil {
		return wire.PushResult{}, err
	}
	defer conn.Close()
	pack := exec.Command("git", "pack-objects", "--quiet", "--revs", "--stdout", "--delta-base-offset")
	pack.Stdin, pack.Stdout, pack.Stderr = strings.NewReader(revisions.String()), conn, os.Stderr
	// A refusal ends the connection early, and a pack cut short is refused: either way the reply says why.
	_, _ = pack.Run(), conn.CloseWrite()
	return wire.Push.Receive(conn)
}
