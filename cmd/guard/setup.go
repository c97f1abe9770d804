package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"

	"guard/internal/colour"
	"guard/internal/hint"
	"guard/launcher/setup"
)

func init() {
	register(&command{
		name: "setup", args: "[flags]", summary: "make `claude` start under guard, and write your presets file",
		examples: []string{"guard setup", "guard setup --yes --preset github --hook", "guard setup --remove"},
		run:      setupCommand,
	})
}

func setupCommand(flags *flag.FlagSet, args []string) error {
	opts := setup.Options{Env: environment()}
	flags.StringVar(&opts.Shell, "shell", "", "set up `SHELL` instead of your own: bash, zsh or fish")
	flags.BoolVar(&opts.Hook, "hook", false, "also put the hook in Claude Code's settings, for an editor that starts it")
	flags.Func("preset", "turn the preset `NAME` on for claude (repeatable)", func(name string) error {
		opts.Presets = append(opts.Presets, name)
		return nil
	})
	yes := flags.Bool("yes", false, "do not ask")
	dryRun := flags.Bool("dry-run", false, "show the changes and make none")
	remove := flags.Bool("remove", false, "undo it all")
	switch err := parse(flags, args); {
	case err != nil:
		return err
	case flags.NArg() > 0:
		return usagef("unexpected %q", flags.Arg(0))
	case opts.Shell != "" && !slices.Contains(setup.Shells[:], opts.Shell):
		return usagef("--shell takes bash, zsh or fish, not %q", opts.Shell)
	case *remove && (opts.Shell != "" || len(opts.Presets) > 0):
		return usagef("--remove undoes all of setup, so it takes no --shell or --preset")
	}
	if err := needOutside("setup"); err != nil {
		return err
	}
	makePlan := setup.Install
	if *remove {
		makePlan = setup.Remove
	} else if !*yes && !*dryRun && onTerminal() {
		opts.Presets = append(opts.Presets, askOffers(opts.Presets)...)
	}
	plan, err := makePlan(opts)
	if err != nil {
		return err
	}
	printSetup(plan)
	switch {
	case len(plan.Steps) == 0:
		fmt.Println("Nothing to change.")
		return nil
	case *dryRun:
		return nil
	case *yes:
	case !onTerminal():
		return hint.Errorf("Add --yes to make these changes.", "nothing was changed: there is no terminal to ask on")
	case !confirm("Make these changes?"):
		return errors.New("nothing was changed")
	}
	if err := applySetup(plan); err != nil {
		return err
	} else if *remove {
		fmt.Println("\nShells that are open keep the function until they end. Your snapshots stay in", hint.Line(plan.Dirs.Short(plan.Dirs.State))+".")
	} else {
		fmt.Println("\nOpen a new terminal and type `claude` in a project. `guard doctor` tries each protection.")
	}
	return nil
}

// askOffers asks a user who has no presets yet.
func askOffers(chosen []string) (accepted []string) {
	library, err := openLibrary("")
	if err != nil || len(library.User.Presets)+len(library.User.AutoPresets) > 0 {
		return nil // a fault is the plan's to report
	}
	for _, name := range setup.Offers {
		if !slices.Contains(chosen, name) && confirm(library.Describe(name)+"\nTurn the preset "+name+" on?") {
			accepted = append(accepted, name)
		}
		fmt.Fprintln(os.Stderr)
	}
	return accepted
}

func printSetup(plan *setup.Plan) {
	paint := colour.For(os.Stdout)
	for _, step := range plan.Steps {
		fmt.Printf("%s: %s\n", paint.Bold(hint.Line(plan.Dirs.Short(step.Path))), step.What)
		if step.New == nil {
			fmt.Println(paint.Bad("  - the whole file"))
		} else if !step.Quiet {
			printLinesOnlyIn(step.Old, step.New, "-", paint.Bad)
			printLinesOnlyIn(step.New, step.Old, "+", paint.Good)
		}
		fmt.Println()
	}
	for _, note := range plan.Notes {
		fmt.Println(paint.Warn("!"), hint.Line(note))
	}
}

// printLinesOnlyIn is half of a diff. It shows no line of the user's that merely gained a comma, since that may hold a secret.
func printLinesOnlyIn(text, other []byte, sign string, paint func(string) string) {
	key := func(line string) string { return strings.TrimRight(line, ",\r\n") }
	count := map[string]int{}
	for line := range strings.Lines(string(other)) {
		count[key(line)]++
	}
	for line := range strings.Lines(string(text)) {
		if count[key(line)]--; count[key(line)] < 0 {
			fmt.Println(paint("  " + sign + " " + hint.Text(strings.TrimRight(line, "\r\n"))))
		}
	}
}

// applySetup goes on past a file that cannot be changed, since the steps do not depend on each other.
func applySetup(plan *setup.Plan) (failed error) {
	paint := colour.For(os.Stdout)
	for _, step := range plan.Steps {
		path := hint.Line(plan.Dirs.Short(step.Path))
		switch backup, err := plan.Apply(step); {
		case err != nil:
			fmt.Println(paint.Bad("✗"), path)
			report(err)
			failed = exitStatus(1)
		case backup != "":
			fmt.Println(paint.Good("✓"), path, paint.Dim("(backup: "+hint.Line(plan.Dirs.Short(backup))+")"))
		default:
			fmt.Println(paint.Good("✓"), path)
		}
	}
	return failed
}
