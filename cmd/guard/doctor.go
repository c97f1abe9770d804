package main

import (
	"flag"
	"fmt"
	"os"
	"slices"

	"guard/internal/colour"
	"guard/internal/hint"
	"guard/launcher"
	"guard/launcher/doctor"
	"guard/presets"
)

func init() {
	register(&command{
		name: "doctor", args: "[flags]", summary: "try each promise on this machine, and check your set-up",
		examples: []string{"guard doctor"}, run: doctorCommand,
	})
}

func doctorCommand(flags *flag.FlagSet, args []string) error {
	if len(args) == 3 && args[0] == "--probe" {
		return doctor.Probe(args[1], args[2])
	}
	req := policyFlags(flags)
	asJSON := flags.Bool("json", false, "print the findings as JSON")
	if err := parse(flags, args); err != nil {
		return err
	} else if flags.NArg() > 0 {
		return usagef("doctor takes no arguments")
	} else if err := needOutside("doctor"); err != nil {
		return err
	}
	findings, err := examine(*req)
	if err != nil {
		return err
	}
	if *asJSON {
		err = printJSON(findings)
	} else {
		printFindings(findings)
	}
	if err == nil && slices.ContainsFunc(findings, func(f doctor.Finding) bool { return f.State == doctor.Failed }) {
		return exitStatus(1)
	}
	return err
}

func examine(req presets.Request) (findings []doctor.Finding, err error) {
	if req.Dir, err = workingDir(); err != nil {
		return nil, err
	}
	dirs, err := presets.UserDirs(req.Env)
	if err != nil {
		return nil, err
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	host, err := launcher.Host()
	if err != nil {
		return nil, err
	}
	setup := doctor.Setup(req, host) // first, since the trial leaves the working directory
	promises, err := doctor.Promises(self, req.Env, dirs)
	return slices.Concat(promises, doctor.Host(host), setup), err
}

func printFindings(findings []doctor.Finding) {
	paint := colour.For(os.Stdout)
	marks := map[doctor.State]string{doctor.OK: paint.Good("ok    "), doctor.Note: paint.Warn("note  "), doctor.Failed: paint.Bad("FAILED")}
	for _, f := range findings {
		fmt.Printf("%s %s %s\n", marks[f.State], paint.Bold(hint.Line(f.Check)+":"), hint.Line(f.Detail))
		if f.Next != "" {
			fmt.Printf("       → %s\n", hint.Line(f.Next))
		}
	}
}
