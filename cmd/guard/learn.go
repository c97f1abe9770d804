package main

import (
	"flag"
	"fmt"
	"os"
	"slices"

	"guard/internal/hint"
	"guard/launcher"
	"guard/launcher/learn"
	"guard/launcher/run"
	"guard/presets"
	"guard/presets/edit"
)

func init() {
	register(&command{
		name: "learn", args: "--preset NAME [flags] [--] CMD [ARG…]", summary: "run a tool confined, and propose a preset for what it was refused",
		examples: []string{"guard learn --preset notes -- npx notes-mcp --self-test"}, quick: true, run: learnCommand,
	})
}

func learnCommand(flags *flag.FlagSet, args []string) error {
	req := runFlags(flags)
	yes := flags.Bool("yes", false, "save the proposal without asking")
	if err := parse(flags, args); err != nil {
		return err
	} else if len(req.Presets) == 0 || flags.NArg() == 0 {
		return usagef("name the preset to learn, and the command")
	} else if err := needOutside("learn"); err != nil {
		return err
	}
	library, err := openLibrary(req.Config)
	if err != nil {
		return err
	}
	// What the preset grants already applies, so each round gets the tool further.
	change := edit.Change{Preset: req.Presets[0]}
	if !slices.Contains(library.Names(), change.Preset) { // to turn on one that exists would grant all else that it holds
		req.Presets, change.On = req.Presets[1:], []presets.AutoPreset{{Command: "claude"}}
	} else if len(library.Uses(change.Preset)) == 0 {
		fmt.Fprintf(os.Stderr, "guard: that preset is off; `guard allow --preset %s` turns it on\n", hint.Line(hint.Word(change.Preset)))
	}
	if req.Dir, err = workingDir(); err != nil {
		return err
	}
	watcher := new(learn.Watcher)
	if _, err := launcher.Run(launcher.Options{Request: *req, Argv: flags.Args(), Parts: []func(*run.Run) error{watcher.Start}}); err != nil {
		return err
	}
	return offer(library.Path, change, watcher.Propose(), *yes)
}

func offer(file string, change edit.Change, proposal learn.Proposal, yes bool) error {
	for _, withheld := range proposal.Withheld {
		fmt.Fprintln(os.Stderr, "guard: not proposed:", hint.Line(withheld))
	}
	if edit.Empty(&proposal.Preset) {
		fmt.Fprintln(os.Stderr, "guard: there is nothing to propose")
		return nil
	}
	change.Grants = proposal.Preset
	text, err := edit.Add(file, nil, change)
	if err != nil {
		return err
	}
	fmt.Print(hint.Text(string(text)))
	if !yes && (!onTerminal() || !confirm("Add this to "+hint.Line(file)+"?")) {
		fmt.Fprintln(os.Stderr, "guard: nothing was saved; --yes saves it")
		return nil
	}
	if _, err := edit.Save(file, change); err != nil {
		return err
	}
	fmt.Fprintln(os.Stderr, "guard: saved. A tool often stops at its first refusal, so run this again until nothing is proposed.")
	return nil
}
