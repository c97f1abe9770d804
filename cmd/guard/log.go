package main

import (
	"bufio"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"iter"
	"os"
	"slices"
	"strings"
	"time"

	"guard/internal/hint"
	"guard/internal/journal"
)

// usualEntries is how many the text form shows unasked.
const usualEntries = 30

func init() {
	register(&command{
		name: "log", args: "[flags]", summary: "what was refused, saved and held here, with the command that would allow it",
		examples: []string{"guard log", "guard log --last", "guard log --all --json"},
		run:      logCommand,
	})
}

func logCommand(flags *flag.FlagSet, args []string) error {
	asJSON := flags.Bool("json", false, "list as JSON, newest first; all of them unless --n is given")
	most := flags.Uint("n", 0, fmt.Sprintf("show the latest `N` entries (the default is %d)", usualEntries))
	all := flags.Bool("all", false, "show every entry")
	last := flags.Bool("last", false, "show only the latest run that has entries")
	if words, err := parseMixed(flags, args); err != nil {
		return err
	} else if len(words) > 0 {
		return usagef("guard log takes no argument such as %q", words[0])
	} else if *all && *most > 0 {
		return usagef("use only one of --all and --n")
	} else if err := needOutside("log"); err != nil {
		return err
	}
	project, state, err := projectHere()
	if err != nil {
		return err
	}
	entries := journal.Newest(state)
	if *last {
		entries = latestRun(entries)
	}
	out := bufio.NewWriter(os.Stdout)
	if *asJSON {
		err = printEntriesJSON(out, entries, int(*most))
	} else {
		if *most == 0 && !*all {
			*most = usualEntries
		}
		err = printEntries(out, entries, int(*most), project)
	}
	if err != nil {
		return err
	}
	return out.Flush()
}

type entrySeq = iter.Seq2[journal.Entry, error]

// latestRun filters rather than stops, since the entries of runs that overlap are mixed.
func latestRun(entries entrySeq) entrySeq {
	return func(yield func(journal.Entry, error) bool) {
		run := ""
		for e, err := range entries {
			if run == "" {
				run = e.Run
			}
			if (err != nil || run != "" && e.Run == run) && !yield(e, err) {
				return
			}
		}
	}
}

// printEntriesJSON streams, an entry a line. A most of 0 means all.
func printEntriesJSON(out io.Writer, entries entrySeq, most int) error {
	fmt.Fprint(out, "[")
	count := 0
	for e, err := range entries {
		if err != nil {
			return err
		}
		line, err := json.Marshal(e)
		if err != nil {
			return err
		} else if count > 0 {
			fmt.Fprint(out, ",")
		}
		fmt.Fprintf(out, "\n%s", line)
		if count++; count == most {
			break
		}
	}
	_, err := fmt.Fprint(out, "\n]\n")
	return err
}

// printEntries puts the newest last, next to the prompt, and folds the repeats of an entry into one.
func printEntries(out io.Writer, entries entrySeq, most int, project string) error {
	const mostFolded = 10_000 // so that a flood of one entry does not have the whole journal read
	type row struct {
		journal.Entry
		times int
	}
	var rows []row
	for e, err := range entries {
		if err != nil {
			return err
		}
		if len(rows) > 0 {
			latest, again := &rows[len(rows)-1], e
			if again.Time = latest.Time; again == latest.Entry && (most == 0 || latest.times < mostFolded) {
				latest.times++
				continue
			} else if len(rows) == most || again == latest.Entry {
				fmt.Fprintln(out, "Older entries are left out: see `guard log --all`.")
				break
			}
		}
		rows = append(rows, row{e, 1})
	}
	if len(rows) == 0 {
		fmt.Fprintf(out, "Nothing was refused, saved or held in %s.\n", hint.Line(project))
	}
	for _, r := range slices.Backward(rows) {
		fmt.Fprintf(out, "%s  %-7s  %s", r.Time.Local().Format(time.DateTime), hint.Line(string(r.Kind)), hint.Line(r.Subject))
		if r.times > 1 {
			fmt.Fprintf(out, "  (%d times)", r.times)
		}
		fmt.Fprintln(out)
		if why := strings.Trim(r.Rule+": "+r.Reason, ": "); why != "" {
			fmt.Fprintf(out, "    %s\n", hint.Line(why))
		}
		if r.Next != "" {
			fmt.Fprintf(out, "    → %s\n", hint.Line(r.Next))
		}
	}
	return nil
}
