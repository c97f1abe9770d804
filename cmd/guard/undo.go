package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"guard/internal/hint"
	"guard/internal/undo"
	"guard/internal/undo/restore"
	"guard/internal/undo/scan"
	"guard/internal/undo/tree"
	"guard/launcher/standin/remote"
	"guard/presets"
)

func init() {
	register(&command{
		name:    "undo",
		args:    "[flags] [[show] ID|last [PATH…]]",
		summary: "list snapshots, or bring back what was deleted or discarded",
		examples: []string{
			"guard undo", "guard undo last", "guard undo show 3f2a9c1e", "guard undo 3f2a9c1e src/main.go",
			"guard undo --project ~/code/app last",
		},
		run: runUndo,
	})
}

func runUndo(flags *flag.FlagSet, args []string) error {
	var options restore.Options
	asJSON := flags.Bool("json", false, "list as JSON")
	dir := flags.String("project", "", "use the project in `DIR`, which may have been deleted")
	flags.BoolVar(&options.All, "all", false, "restore the whole snapshot, not only what its command touched")
	flags.BoolVar(&options.Armed, "armed", false, "also restore hooks and settings that the agent added and that would run by themselves")
	words, err := parseMixed(flags, args)
	if err != nil {
		return err
	}
	show := len(words) > 0 && words[0] == "show"
	if show {
		words = words[1:]
	}
	switch {
	case show && len(words) == 0:
		return usagef("show needs a snapshot's id, or `last`")
	case *asJSON && len(words) > 0:
		return usagef("--json is for the list, which takes no id")
	}
	if err := needOutside("undo"); err != nil {
		return err
	}
	dirs, err := presets.UserDirs(environment())
	if err != nil {
		return err
	}
	here, err := undoDir(*dir)
	if err != nil {
		return err
	}
	project, found := undo.Nearest(dirs, here)
	switch {
	case !found && len(words) == 0:
		return listSnapshots(nil, here, *asJSON)
	case !found:
		return hint.Errorf("Run it in the project's folder, or name that with --project.", "there are no snapshots of %s", hint.Line(here))
	}

	ctx := context.Background()
	if err := undo.Expire(ctx, project.Store(), time.Now()); err != nil {
		report(fmt.Errorf("cannot free the space of old snapshots: %w", err))
	}
	store, err := undo.Open(ctx, project.Store())
	if err != nil {
		return err
	}
	defer store.Close()
	list, err := store.List()
	if err != nil {
		return err
	}
	if len(words) == 0 || show {
		store.Unlock() // a pager must not hold up the agent's snapshots
	}
	if len(words) == 0 {
		return listSnapshots(list, project.Dir, *asJSON)
	}

	for _, path := range words[1:] {
		if !filepath.IsAbs(path) {
			path = filepath.Join(here, path)
		}
		options.Only = append(options.Only, undo.Locate(path))
	}
	restorer := restore.New(store, dirs)
	plan, err := choosePlan(restorer, list, words[0], options)
	if err != nil {
		return err
	} else if show {
		return showPlan(restorer, plan)
	}
	before, err := applyPlan(ctx, restorer, plan, dirs)
	if store.Unlock(); err == nil {
		printPlan(plan, "restored", "removed", 20)
	}
	if before != nil {
		fmt.Printf("What was overwritten is in snapshot %s.\n", before.ID)
	}
	if words[0] == "last" && err == nil {
		// The timer can strike in the middle of a deletion, and then the rest is one snapshot further back.
		if i := slices.Index(list, plan.Snapshot); plan.Snapshot.Kind == undo.Timer && i+1 < len(list) {
			if earlier, _ := restore.New(store, dirs).Last(list[i+1:i+2], options); earlier != nil && earlier.Recovers() {
				fmt.Printf("More was lost just before that. `guard undo last` again brings it back, from snapshot %s.\n", earlier.Snapshot.ID)
			}
		}
	}
	return err
}

// applyPlan restores, and sees to it that no remote in the snapshot becomes the user's own by that.
func applyPlan(ctx context.Context, r *restore.Restorer, plan *restore.Plan, dirs presets.Dirs) (before *undo.Snapshot, err error) {
	var applyErr error
	err = remote.Restoring(dirs, plan.Configs(), func() { before, applyErr = r.Apply(ctx, plan) })
	return before, errors.Join(applyErr, err)
}

// undoDir returns the folder that the user means, even if it has been deleted from under their shell.
func undoDir(flag string) (string, error) {
	if filepath.IsAbs(flag) {
		return presets.Real(flag), nil
	}
	dir, err := os.Getwd()
	if err != nil {
		if dir = environment()["PWD"]; !filepath.IsAbs(dir) {
			return "", hint.Errorf("Name the project with --project and its full path.", "the working directory was deleted")
		}
	}
	return presets.Real(filepath.Join(dir, flag)), nil
}

func choosePlan(r *restore.Restorer, list []*undo.Snapshot, id string, options restore.Options) (*restore.Plan, error) {
	const next = "`guard undo` lists the snapshots."
	if id == "last" {
		plan, err := r.Last(list, options)
		if plan == nil && err == nil {
			err = hint.Errorf(next, "nothing has been lost since any snapshot")
		}
		return plan, err
	}
	// As in git, the start of an id will do.
	matches := slices.DeleteFunc(slices.Clone(list), func(s *undo.Snapshot) bool { return len(id) < 4 || !strings.HasPrefix(s.ID, id) })
	if len(matches) == 0 {
		return nil, hint.Errorf(next, "this project has no snapshot %q", id)
	} else if len(matches) > 1 {
		return nil, hint.Errorf(next, "%d snapshots begin with %q", len(matches), id)
	}
	return r.Plan(matches[0], options)
}

func listSnapshots(list []*undo.Snapshot, dir string, asJSON bool) error {
	if asJSON {
		type row struct {
			ID      string          `json:"id"`
			Time    time.Time       `json:"time"`
			Kind    undo.Kind       `json:"kind"`
			Cause   string          `json:"cause"`
			Size    int64           `json:"size"`
			Added   int64           `json:"added"`
			Omitted []scan.Omission `json:"omitted,omitempty"`
		}
		rows := []row{}
		for _, s := range list {
			rows = append(rows, row{s.ID, s.Time, s.Kind, s.Cause, s.Size(), s.Added, s.Omitted})
		}
		return printJSON(rows)
	}
	if len(list) == 0 {
		fmt.Printf("There are no snapshots of %s.\n", hint.Line(dir))
		return nil
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tTIME\tSIZE\tADDED\tCAUSE")
	for _, s := range list {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\n", s.ID, s.Time.Local().Format(time.DateTime), undo.Bytes(s.Size()), undo.Bytes(s.Added), snapshotCause(s))
	}
	return table.Flush()
}

func snapshotCause(s *undo.Snapshot) string {
	cause := hint.Cut(hint.Line(s.Cause), 70)
	switch s.Kind {
	case undo.Start:
		cause = "start of " + cause
	case undo.Prompt:
		cause = strings.TrimSuffix("prompt: "+cause, ": ")
	case undo.Timer:
		cause = "timer"
	case undo.Save, undo.Undo:
		cause = "before " + cause
	}
	if len(s.Omitted) > 0 {
		cause += " (incomplete)"
	}
	return cause
}

func showPlan(r *restore.Restorer, plan *restore.Plan) error {
	printPlan(plan, "would restore", "would remove", len(plan.Steps))
	for _, step := range plan.Steps {
		if step.Git && step.Label != plan.Snapshot.Short(step.Path) {
			continue
		}
		text, err := r.Diff(plan, step)
		if err != nil {
			return err
		} else if text != "" {
			fmt.Print("\n", hint.Text(text))
		}
	}
	return nil
}

// printPlan lists the steps, with at most the given number of files among them.
func printPlan(plan *restore.Plan, restored, removed string, most int) {
	snap := plan.Snapshot
	fmt.Printf("Snapshot %s, %s, %s:\n", snap.ID, snap.Time.Local().Format(time.DateTime), snapshotCause(snap))
	var files, others []string
	for _, step := range plan.Steps {
		switch {
		case step.Label != "":
			others = append(others, restored+" "+step.Label)
		case step.Git || step.Want.Kind == tree.Dir:
		case step.Want.Kind == tree.None:
			files = append(files, removed+" "+snap.Short(step.Path)+", which the command had checked out")
		default:
			files = append(files, restored+" "+snap.Short(step.Path))
		}
	}
	if len(files) > most {
		files = append(files[:most], fmt.Sprintf("and %d more files", len(files)-most))
	}
	lines := slices.Concat(files, others)
	if len(plan.Steps) == 0 {
		lines = []string{"nothing to restore"}
	} else if len(lines) == 0 {
		lines = []string{restored + " folders and git's own records only"}
	}
	for _, line := range lines {
		fmt.Println(" ", hint.Line(line))
	}
	for _, note := range plan.Notes {
		fmt.Println(hint.Line(note))
	}
	if gaps := snap.Gaps(); gaps != "" {
		fmt.Println("The", hint.Line(gaps)+".")
	}
	if plan.Others > 0 {
		fmt.Printf("Files changed since by something else stay as they are (%d). `guard undo --all %s` restores those too.\n", plan.Others, snap.ID)
	}
}
