package main

import (
	"bytes"
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"guard/internal/hint"
	"guard/internal/userfile"
	"guard/launcher/setup"
	"guard/presets"
	"guard/presets/edit"
)

func init() {
	register(&command{
		name: "presets", args: "[list | show NAME | edit | check | path | schema]", summary: "list, show, edit and check presets",
		examples: []string{"guard presets", "guard presets show github", "guard presets edit", "guard presets check --config draft.yaml"},
		run:      presetsCommand,
	})
}

var presetsVerbs = [...]string{"list", "show", "edit", "check", "path", "schema"}

func presetsCommand(flags *flag.FlagSet, args []string) error {
	config := flags.String("config", "", "use `FILE` instead of your own presets")
	asJSON := flags.Bool("json", false, "print the list as JSON")
	words, err := parseMixed(flags, args)
	if err != nil {
		return err
	}
	dirs, err := presets.UserDirs(environment())
	if err != nil {
		return err
	}
	if len(words) == 0 {
		words = []string{"list"}
	} else if len(words) == 1 && !slices.Contains(presetsVerbs[:], words[0]) {
		words = []string{"show", words[0]}
	}
	switch verb := words[0]; {
	case verb == "show" && len(words) != 2:
		return usagef("name one preset to show")
	case verb != "show" && len(words) > 1:
		return usagef("unexpected %q", words[1])
	case verb == "schema":
		fmt.Print(presets.Schema)
		return nil
	case verb == "path":
		fmt.Println(hint.Line(cmp.Or(*config, edit.UserFile(dirs))))
		return nil
	case verb == "edit":
		return editPresets(dirs, cmp.Or(*config, edit.UserFile(dirs)))
	}
	library, err := presets.Open(dirs, *config)
	switch {
	case err != nil:
		return err
	case words[0] == "show":
		return showPreset(library, words[1])
	case words[0] == "list":
		return listPresets(library, *asJSON)
	}
	if err = library.CheckAll(); err == nil {
		fmt.Printf("%s: no faults in %d of your own presets\n", hint.Line(dirs.Short(library.Path)), len(library.User.Presets))
	}
	return err
}

func listPresets(library *presets.Library, asJSON bool) error {
	type row struct {
		Name        string `json:"name"`
		Builtin     bool   `json:"builtin"`
		Yours       bool   `json:"yours"`
		On          string `json:"on"`
		Description string `json:"description"`
	}
	var rows []row
	for _, name := range library.Names() {
		_, yours := library.User.Presets[name]
		rows = append(rows, row{name, presets.IsBuiltin(name), yours, describeUses(library.Uses(name)), library.Describe(name)})
	}
	if asJSON {
		return printJSON(rows)
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, heading := range []string{"On", "Off"} {
		fmt.Fprintf(table, "%s:\n", heading)
		for _, r := range rows {
			if r.Yours {
				r.Name += "*"
			}
			if heading == "On" && r.On != "" {
				fmt.Fprintf(table, "  %s\t%s\n", hint.Line(r.Name), hint.Line(r.On))
			} else if heading == "Off" && r.On == "" {
				fmt.Fprintf(table, "  %s\t%s\n", hint.Line(r.Name), hint.Line(r.Description))
			}
		}
	}
	fmt.Fprint(table, "\n* is in your file. `guard presets show NAME` prints one, and `guard allow --preset NAME` turns it on here.\n")
	return table.Flush()
}

// describeUses words when a preset is on, as in "for claude in ~/app". It is "" for never.
func describeUses(uses []presets.AutoPreset) string {
	var phrases []string
	for _, use := range uses {
		var words []string
		if command := strings.Trim(use.Command+" "+use.CommandPattern, " "); command != "" {
			words = append(words, "for", command)
		}
		if use.Project != "" {
			words = append(words, "in", use.Project)
		}
		if len(words) == 0 {
			return "in every run"
		} else if phrase := strings.Join(words, " "); !slices.Contains(phrases, phrase) {
			phrases = append(phrases, phrase)
		}
	}
	return strings.Join(phrases, ", ")
}

func showPreset(library *presets.Library, name string) error {
	if _, err := library.Parts(presets.Name{Name: name}); err != nil {
		return err
	}
	text, err := userfile.Read(library.Path)
	if err != nil {
		return err
	}
	own, err := edit.Source(text, name)
	if source := presets.BuiltinSource(name); source != nil {
		fmt.Printf("# built in\n%s", source)
	}
	if own != nil {
		fmt.Printf("# %s\n%s", hint.Line(library.Path), hint.Text(string(own)))
	}
	return err
}

// editPresets has the user edit a copy, so that no run ever reads a faulty file.
func editPresets(dirs presets.Dirs, path string) error {
	if err := needOutside("presets edit"); err != nil {
		return err
	}
	old, err := userfile.Read(path)
	if err != nil {
		return err
	}
	draft, err := setup.Draft(dirs, old)
	if err != nil {
		return err
	}
	kept := func(err error) error {
		return &hint.Error{Cause: err, Next: fmt.Sprintf("%s is as it was. Your text is in %s.", dirs.Short(path), draft)}
	}
	for {
		// As in git, the variable is a shell command, so it may hold arguments.
		editor := exec.Command("/bin/sh", "-c", cmp.Or(os.Getenv("VISUAL"), os.Getenv("EDITOR"), "vi")+` "$1"`, "editor", draft)
		editor.Stdin, editor.Stdout, editor.Stderr = os.Stdin, os.Stdout, os.Stderr
		if err := editor.Run(); err != nil {
			return kept(fmt.Errorf("the editor, which $VISUAL or $EDITOR names, failed: %w", err))
		}
		text, err := os.ReadFile(draft)
		if err != nil {
			return err
		} else if bytes.Equal(text, old) {
			fmt.Println("No change.")
			return os.RemoveAll(filepath.Dir(draft))
		}
		if err := edit.Check(path, text); err != nil {
			if !onTerminal() {
				return kept(err)
			} else if report(err); !confirm("Edit it again?") {
				return kept(errors.New("nothing was saved"))
			}
			continue
		}
		if err := userfile.Replace(path, old, text); err != nil {
			return kept(err)
		}
		fmt.Println("Saved", hint.Line(dirs.Short(path)))
		return os.RemoveAll(filepath.Dir(draft))
	}
}
