package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/held"
	"guard/internal/hint"
	"guard/internal/statefile"
	"guard/internal/wire"
	"guard/launcher/standin/outside"
)

// Held is a push that waits for `guard approve`, set against the remote as it is now.
type Held struct {
	id      string
	push    push
	mirror  mirror
	objects string
	// tips are the remote's ids of the refs to update, and leases the ids that may be overwritten.
	tips, leases map[string]string
}

// Open reads a held push and looks at the remote. adopt fills in what the approving process knows of the host.
func Open(item held.Item, adopt func(*outside.Host)) (*Held, error) {
	ctx := context.Background()
	waiting, err := outside.Held[push](item)
	if err != nil {
		return nil, err
	}
	adopt(&waiting.Host)
	g, err := newGit(ctx, waiting.Host)
	if err != nil {
		return nil, err
	}
	h := &Held{id: item.ID, push: waiting.Request, objects: filepath.Join(item.Dir, objectsDir), tips: map[string]string{}, leases: map[string]string{}}
	if h.mirror, err = (connection{g, h.push.Target}).mirror(ctx, h.push.Format); err != nil {
		return nil, err
	}
	listing, err := h.mirror.list(ctx)
	if err != nil {
		return nil, err
	}
	all := map[string]string{}
	for _, ref := range listing.Refs {
		all[ref.Name] = ref.ID
	}
	for _, u := range h.push.Updates {
		if tip := all[u.Ref]; tip != "" {
			h.tips[u.Ref] = tip
		}
		// Even a plain --force overwrites only the tip that was shown and saved.
		if u.Lease != "" {
			h.leases[u.Ref] = u.Lease
		} else if overwrites(u) {
			h.leases[u.Ref] = all[u.Ref]
		}
	}
	return h, h.mirror.update(ctx, slices.Sorted(maps.Keys(h.tips))...)
}

// Show prints exactly what would run, and the commits that each ref would gain and lose.
func (h *Held) Show(w io.Writer) error {
	options, refspecs := h.push.arguments(h.leases)
	command := slices.Concat([]string{"git", "push"}, options, []string{anonymous(h.push.Target.URL)}, refspecs)
	text := "This runs outside the sandbox, with your credentials:\n  " + hint.Line(outside.CommandLine(command...)) + "\n"
	for _, u := range h.push.Updates {
		text += hint.Line(u.Ref) + h.describe(u) + "\n"
		tip := h.tips[u.Ref]
		if u.New != "" {
			text += h.commits("gains", u.New, tip)
		}
		if tip != "" && overwrites(u) {
			text += h.commits("loses", tip, u.New)
		}
	}
	_, err := io.WriteString(w, text)
	return err
}

func (h *Held) describe(u wire.Update) string {
	tip := h.tips[u.Ref]
	switch {
	case u.Lease != "" && strings.Trim(u.Lease, "0") != strings.Trim(tip, "0"):
		return " has moved since the agent looked, so --force-with-lease will refuse it"
	case u.New == "":
		return " is deleted"
	case tip == "":
		return " is created"
	case overwrites(u):
		return " is forced"
	}
	return " is updated"
}

// commits lists the first few commits of from that except lacks. With no except, the remote's other branches count.
func (h *Held) commits(verb, from, except string) string {
	const most = 10
	args := []string{"rev-list", "--format=%h %s", fmt.Sprint("--max-count=", most+1), from, "--not"}
	if except != "" {
		args = append(args, except)
	} else if verb == "gains" {
		args = append(args, "--branches")
	}
	out, err := h.mirror.with("GIT_OBJECT_DIRECTORY", h.objects).output(context.Background(), nil, append(args, "--")...)
	if err != nil {
		return "  " + hint.Line(err.Error()) + "\n"
	}
	var lines []string
	for line := range strings.Lines(out) {
		if !strings.HasPrefix(line, "commit ") {
			lines = append(lines, "  "+verb+" "+hint.Line(strings.TrimSuffix(line, "\n"))+"\n")
		}
	}
	if len(lines) > most {
		lines[most] = "  " + verb + " more\n"
	}
	return strings.Join(lines, "")
}

// Apply saves each tip that would be overwritten, and pushes. With an error, the push is still to be done.
func (h *Held) Apply(stdout, stderr io.Writer) (int, error) {
	ctx := context.Background()
	if err := h.saveTips(ctx, stdout); err != nil {
		return 0, fmt.Errorf("nothing was pushed, since the remote's old tip could not be saved: %w", err)
	}
	result, err := h.mirror.send(ctx, h.objects, h.push, h.leases)
	if err != nil {
		return 0, err
	}
	fmt.Fprint(stderr, hint.Text(result.Messages))
	var done []wire.Update
	var rejections []error
	for _, u := range h.push.Updates {
		if reason, rejected := result.Rejected[u.Ref]; rejected {
			rejections = append(rejections, fmt.Errorf("%s was rejected: %s", u.Ref, reason))
		} else {
			done = append(done, u)
			fmt.Fprintln(stdout, "Pushed", hint.Line(u.Ref))
		}
	}
	if err := h.track(ctx, done); err != nil {
		fmt.Fprintln(stderr, "guard: the project's tracking refs are behind; `git fetch` updates them:", hint.Text(err.Error()))
	}
	return 0, errors.Join(rejections...)
}

func (h *Held) saveTips(ctx context.Context, stdout io.Writer) error {
	var commands, report string
	for i, u := range h.push.Updates {
		if tip := h.tips[u.Ref]; tip != "" && tip != u.New && overwrites(u) {
			name := fmt.Sprintf("refs/saved/%s/%d-%s", h.id, i, tip[:12])
			commands += fmt.Sprintf("update %s %s\n", name, tip)
			report += fmt.Sprintf("Saved the remote's old %s, %s. To get it:\n  %s\n", hint.Line(u.Ref), tip, outside.CommandLine("git", "fetch", h.mirror.dir, name))
		}
	}
	lock, err := statefile.Lock(h.mirror.dir)
	if err != nil {
		return err
	}
	defer lock.Close()
	if _, err := h.mirror.output(ctx, strings.NewReader(commands), "update-ref", "--stdin"); err != nil {
		return err
	}
	_, err = io.WriteString(stdout, report)
	return err
}

// track does in the project what git does after a push, for the pushed refs alone: a fetch would move
// the other tracking refs too, and so disarm their --force-with-lease. It runs confined, as git in the project must.
func (h *Held) track(ctx context.Context, done []wire.Update) error {
	var script strings.Builder
	for _, u := range done {
		switch {
		case u.Tracking == "":
		case u.New == "":
			fmt.Fprintln(&script, outside.CommandLine("git", "update-ref", "-d", u.Tracking))
		default:
			fmt.Fprintln(&script, outside.CommandLine("git", "update-ref", "-m", "update by push", u.Tracking, u.New))
			if branch, ok := strings.CutPrefix(u.Branch, "refs/heads/"); ok {
				fmt.Fprintln(&script, outside.CommandLine("git", "branch", "--quiet", "--set-upstream-to="+u.Tracking, "--", branch))
			}
		}
	}
	if script.Len() == 0 {
		return nil
	}
	host := h.mirror.host
	host.Attended = false
	cmd, err := host.Command(ctx, host.Env(), h.mirror.confine("--", "sh", "-e")...)
	if err != nil {
		return err
	}
	cmd.Dir, cmd.Stdin = host.Policy.Project, strings.NewReader(script.String())
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	return nil
}
