package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"guard/internal/held"
	"guard/internal/hint"
	"guard/internal/journal"
	"guard/internal/statefile"
	"guard/launcher/seal"
	"guard/launcher/standin"
	"guard/presets/secret"
)

func init() {
	register(&command{
		name: "approve", args: "[flags] [ID]", summary: "from outside: list, then let through, a held change or request",
		examples: []string{"guard approve", "guard approve --show k3x9ab", "guard approve k3x9ab", "guard approve --reject k3x9ab"},
		run:      approveCommand,
	})
}

func approveCommand(flags *flag.FlagSet, args []string) error {
	asJSON := flags.Bool("json", false, "list as JSON")
	show := flags.Bool("show", false, "only show what approving would do")
	reject := flags.Bool("reject", false, "drop it instead")
	yes := flags.Bool("yes", false, "do not ask first on a terminal")
	ids, err := parseMixed(flags, args)
	switch {
	case err != nil:
		return err
	case len(ids) > 1 || len(ids) == 0 && (*show || *reject || *yes):
		return usagef("name one ID")
	case len(ids) == 1 && *asJSON || *show && *reject:
		return usagef("use only one of --json, --show and --reject, and --json with no ID")
	}
	if err := needOutside("approve"); err != nil {
		return err
	}
	project, state, err := projectHere()
	if err != nil {
		return err
	}
	store := held.In(state)
	if len(ids) == 0 {
		return listHeld(store, *asJSON)
	}
	item, lock, err := claim(store, ids[0])
	if err != nil {
		return err
	}
	defer lock.Close()
	if *reject {
		fmt.Println("Rejected:", hint.Line(item.Summary))
		return store.Remove(item)
	}
	request, err := openHeld(item, onTerminal())
	if err != nil {
		return stillHeld(item, err)
	}
	if err := request.Show(os.Stdout); err != nil || *show {
		return err
	}
	if onTerminal() && !*yes && !confirm("Approve?") {
		return stillHeld(item, errors.New("not approved"))
	}
	var shown strings.Builder
	code, err := request.Apply(io.MultiWriter(os.Stdout, &shown), os.Stderr)
	if err != nil {
		return stillHeld(item, err)
	}
	entry := journal.Entry{Kind: journal.Ran, Source: "approve", Subject: item.Summary, Reason: "approved by the user"}
	if item.Kind == held.Push { // where the old tips are
		entry.Reason += ". " + shown.String()
	}
	if err := errors.Join(store.Remove(item), journal.Append(state, entry, secret.New(project).Redact)); err != nil {
		return err
	}
	return exitStatus(code)
}

func listHeld(store held.Store, asJSON bool) error {
	items, err := store.List()
	switch {
	case err != nil:
		return err
	case asJSON:
		return printJSON(items)
	case len(items) == 0:
		fmt.Println("Nothing is held for this project.")
		return nil
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	for _, item := range items {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", item.ID, item.Time.Local().Format(time.DateTime), item.Kind, hint.Cut(hint.Line(item.Summary), 200))
	}
	table.Flush()
	fmt.Println("\n`guard approve ID` shows one and lets it through. --show only shows it, and --reject drops it.")
	return nil
}

// claim locks an item, so that two terminals cannot both run it.
func claim(store held.Store, id string) (held.Item, *os.File, error) {
	item, err := store.Get(id)
	if err != nil {
		return item, nil, err
	}
	lock, err := statefile.Lock(item.Dir)
	if err != nil {
		return item, nil, err
	}
	if item, err = store.Get(id); err != nil {
		lock.Close()
	}
	return item, lock, err
}

// change is a held item of the seal's.
type change struct{ held.Item }

func (c change) Show(w io.Writer) error            { return seal.Show(c.Item, w) }
func (c change) Apply(_, _ io.Writer) (int, error) { return 0, seal.Apply(c.Item) }

func openHeld(item held.Item, attended bool) (standin.Request, error) {
	if item.Kind == held.Change {
		return change{item}, nil
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return standin.Open(item, environment(), self, attended)
}

func stillHeld(item held.Item, err error) error {
	next := fmt.Sprintf("It is still held. `guard approve --reject %s` drops it.", item.ID)
	return &hint.Error{Cause: err, Next: strings.TrimSpace(hint.Next(err) + " " + next)}
}
