package main

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"

	"guard/internal/wire"
	"guard/launcher/agent/answer"
	"guard/presets"
)

func init() {
	register(&command{
		name: "hook", args: "[flags] < PAYLOAD", summary: "the hook that an agent calls before each tool call",
		examples: []string{`echo '{"tool_name":"Bash","tool_input":{"command":"git push"}}' | guard hook`},
		failure:  2, // every agent blocks a call on this status
		quick:    true, run: hookCommand,
	})
}

func hookCommand(flags *flag.FlagSet, args []string) error {
	req := policyFlags(flags)
	flags.StringVar(&req.Command, "agent", "claude", "the `NAME` of the agent that calls it")
	run := flags.String("run", runDir(), "the `FOLDER` of the run around it")
	open := flags.Bool("open", false, "in a run: stand in for the browser, to open the agent's login page")
	paste := flags.Bool("paste", false, "in a run: stand in for xclip and wl-paste, to paste an image")
	if err := parse(flags, args); err != nil {
		return err
	}
	if *run != runDir() { // a project's settings can change the hook's environment, but not its arguments
		if err := os.Setenv(wire.RunVariable, *run); err != nil {
			return err
		}
	}
	switch {
	case *open:
		_, err := wire.OpenLogin.Call(*run, flags.Arg(0))
		return err
	case *paste:
		return pasteImage(*run, flags.Args())
	case flags.NArg() > 0:
		return usagef("the payload goes on standard input")
	}
	h := answer.Hook{Agent: req.Command, Run: *run, Env: req.Env, Patience: answer.Patience, Policy: func(dir string) (*presets.Policy, error) {
		req := *req
		req.ForHook = true
		req.Dir = cmp.Or(req.Env["CLAUDE_PROJECT_DIR"], dir) // the payload's folder follows each cd
		return currentPolicy(req)
	}}
	out, err := h.Answer(os.Stdin)
	if len(out) > 0 {
		_, err = os.Stdout.Write(append(out, '\n'))
	}
	return err
}

// pasteImage answers the two questions that an agent puts to a clipboard program.
func pasteImage(run string, args []string) error {
	has := func(words ...string) bool {
		return slices.ContainsFunc(args, func(arg string) bool { return slices.Contains(words, strings.TrimPrefix(arg, "--type=")) })
	}
	if !has("TARGETS", "-l", "--list-types", "image/png") {
		return usagef("only a PNG image can be pasted")
	}
	image, err := wire.PasteImage.Call(run, wire.Empty{})
	if err == nil && has("image/png") {
		_, err = os.Stdout.Write(image)
	} else if err == nil {
		_, err = fmt.Println("image/png")
	}
	return err
}
