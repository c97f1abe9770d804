package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"guard/internal/colour"
	"guard/internal/hint"
	"guard/internal/wire"
	"guard/launcher/run"
	"guard/presets"
	"guard/presets/edit"
)

func init() {
	register(&command{
		name: "allow", args: "[flags] [PATH…]", summary: "add a grant to your presets, for this project or in a named preset",
		examples: []string{"guard allow ~/notes", "guard allow --read ~/docs --port 5432", "guard allow --preset tracker --host api.example.com",
			"guard allow --preset playwright --command claude"},
		run: allowCommand,
	})
}

func allowCommand(flags *flag.FlagSet, args []string) error {
	var req edit.Request
	grantFlags(flags, &req.Grants)
	flags.Func("preset", "put the grants in the preset `NAME`; with no grants, turn it on", func(name string) error {
		if req.Preset != "" || strings.TrimSpace(name) == "" {
			return errors.New("name one preset")
		}
		req.Preset = name
		return nil
	})
	flags.StringVar(&req.Command, "command", "", "apply to the command `NAME`, in every project")
	flags.StringVar(&req.Project, "project", "", "apply to the project in `DIR` instead of this one")
	config := flags.String("config", "", "change `FILE` instead of your own presets")
	yes := flags.Bool("yes", false, "do not ask before a grant that gives much away")
	paths, err := parseMixed(flags, args)
	for _, path := range paths {
		if err == nil && flags.Set("allow", path) != nil {
			err = usagef("the path is empty")
		}
	}
	if err != nil {
		return err
	} else if edit.Empty(&req.Grants) && req.Preset == "" {
		return usagef("name a path, or a grant such as --host NAME")
	} else if err := needOutside("allow"); err != nil {
		return err
	}
	policy, err := locateRequest(&req, *config)
	if err != nil {
		return err
	}
	library, err := presets.Open(policy.Dirs, *config)
	if err != nil {
		return err
	}
	proposal, err := edit.Propose(req, policy, library, environment())
	if err != nil {
		return err
	} else if err := confirmRisks(proposal.Shown, *yes); err != nil {
		return err
	}
	// The grants stay as they were shown. Their preset is chosen again, since another edit may have taken its name.
	changed, err := edit.SaveWith(library.Path, func(now *presets.Library) ([]edit.Change, error) {
		again, err := edit.Propose(req, policy, now, environment())
		if err != nil {
			return nil, err
		}
		library, proposal.Preset, proposal.On = now, again.Preset, again.On
		return []edit.Change{proposal.Change}, nil
	})
	if err == nil {
		printAllowed(proposal, library, policy.Dirs, changed)
	}
	return err
}

// locateRequest fills in the request's folders, and returns the policy of its project.
func locateRequest(req *edit.Request, config string) (*presets.Policy, error) {
	dirs, err := presets.UserDirs(environment())
	if err != nil {
		return nil, err
	} else if req.Dir, err = workingDir(); err != nil {
		return nil, err
	}
	resolve := func(dir string) (*presets.Policy, error) {
		return presets.Resolve(presets.Request{Dir: dir, Env: environment(), Command: "claude", Config: config, Judging: true})
	}
	if req.Command != "" {
		req.Command = filepath.Base(req.Command)
	}
	switch here := presets.Real(req.Dir); {
	case req.Project != "":
		if !filepath.IsAbs(req.Project) {
			req.Project = here + "/" + req.Project
		}
		req.Project = presets.Real(req.Project)
		if info, err := os.Stat(req.Project); err != nil || !info.IsDir() {
			return nil, fmt.Errorf("--project: %s is not a folder", req.Project)
		}
	case !req.ForProject():
		return resolve(here)
	case presets.Within(dirs.Home, here): // where another terminal opens
		running := runningProjects(dirs)
		if len(running) != 1 {
			return nil, hint.Errorf("Run it in the project's folder, or add --project DIR, or --command claude for every project.", "%s is not a project", here)
		}
		req.Project = running[0]
	default:
		policy, err := resolve(here)
		if err != nil {
			return nil, err
		}
		req.Project = here
		if nearest := dirs.NearestProject(here); nearest != "" && policy.Repo.WorkTree != "" && presets.Within(nearest, policy.Repo.WorkTree) {
			req.Project = nearest
		}
	}
	return resolve(req.Project)
}

func runningProjects(dirs presets.Dirs) (projects []string) {
	for _, folder := range run.Folders(dirs) {
		if policy, err := presets.Load(wire.PolicyPath(folder.Dir)); err == nil && !slices.Contains(projects, policy.Project) {
			projects = append(projects, policy.Project)
		}
	}
	return projects
}

func confirmRisks(grants []edit.Grant, yes bool) error {
	risky := false
	for _, grant := range grants {
		if grant.Risk != "" {
			risky = true
			fmt.Fprintln(os.Stderr, "guard:", colour.For(os.Stderr).Warn(hint.Line("this lets the sandbox "+grant.What+", and "+grant.Risk)))
		}
	}
	switch {
	case !risky || yes:
	case !onTerminal():
		return hint.Errorf("Name something narrower, or add --yes if you mean it.", "nothing was changed: there is no terminal to ask on")
	case !confirm("Allow it?"):
		return errors.New("nothing was changed")
	}
	return nil
}

func printAllowed(proposal *edit.Proposal, library *presets.Library, dirs presets.Dirs, changed bool) {
	paint, lead := colour.For(os.Stdout), "Allowed:"
	if !changed {
		lead = "Already allowed:"
	}
	for _, grant := range proposal.Shown {
		fmt.Println(paint.Good(lead), hint.Line(grant.What))
		if grant.Note != "" {
			fmt.Println(" ", paint.Warn(hint.Line(grant.Note)))
		}
	}
	uses := append(library.Uses(proposal.Preset), proposal.On...)
	if len(uses) == 0 {
		fmt.Println(hint.Line(fmt.Sprintf("Saved in %s. The preset %s is off; `guard allow --preset %s` turns it on.",
			dirs.Short(library.Path), proposal.Preset, hint.Word(proposal.Preset))))
		return
	}
	fmt.Println(hint.Line(fmt.Sprintf("The preset %s, in %s, is on %s.", proposal.Preset, dirs.Short(library.Path), describeUses(uses))))
	if slices.ContainsFunc(proposal.Shown, func(g edit.Grant) bool { return !g.Live }) {
		fmt.Println("It takes effect at the next start. `claude --continue` resumes a conversation.")
	} else {
		fmt.Println("It takes effect now, in running sandboxes too.")
	}
}
