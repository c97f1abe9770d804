package main

import (
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"guard/internal/hint"
	"guard/launcher/setup"
	"guard/presets"
)

func init() {
	register(&command{
		name: "completion", args: "bash | zsh | fish", summary: "print a shell's completion script, which `guard setup` installs",
		examples: []string{`eval "$(guard completion bash)"`},
		quick:    true, run: completionCommand,
	})
}

func completionCommand(flags *flag.FlagSet, args []string) error {
	forLine := flags.Bool("line", false, "print what can come next in $COMP_LINE; the scripts call this")
	if err := parse(flags, args[:min(len(args), 1)]); err != nil { // bash adds words of its own
		return err
	} else if !*forLine {
		if len(args) != 1 || !slices.Contains(setup.Shells[:], args[0]) {
			return usagef("name bash, zsh or fish")
		}
		fmt.Print(setup.Completion(args[0], "guard"))
		return nil
	}
	line := []rune(os.Getenv("COMP_LINE"))
	if point, err := strconv.Atoi(os.Getenv("COMP_POINT")); err == nil && point >= 0 && point < len(line) {
		line = line[:point]
	}
	words := strings.Fields(string(line) + "_") // so that the last word is there even if it is empty
	begun := strings.TrimSuffix(words[len(words)-1], "_")
	for _, word := range completions(words[min(1, len(words)-1):len(words)-1], begun) {
		if strings.HasPrefix(word, begun) && hint.Word(word) == word {
			fmt.Println(word)
		}
	}
	return nil
}

// completions returns what can follow the words after `guard`. With none, the shell offers files.
func completions(words []string, begun string) (found []string) {
	if len(words) == 0 || len(words) == 1 && words[0] == "help" {
		for _, c := range commands {
			found = append(found, c.name)
		}
		return found
	}
	name, last := words[0], strings.TrimLeft(words[len(words)-1], "-")
	i := slices.IndexFunc(commands, func(c *command) bool { return c.name == name })
	switch {
	case i < 0 || name == "claude" || slices.Contains(words, "--"):
	case strings.HasPrefix(begun, "-"):
		flags := flag.NewFlagSet(name, flag.ContinueOnError)
		flags.SetOutput(io.Discard)
		_ = commands[i].run(flags, []string{"--help"}) // defines the flags, and stops
		flags.VisitAll(func(f *flag.Flag) { found = append(found, "--"+f.Name) })
	case last == "preset" || name == "presets" && last == "show":
		if library, err := openLibrary(""); err == nil {
			return library.Names()
		}
		return presets.BuiltinNames()
	case last == "network":
		return []string{"read", "listed", "open"}
	case last == "shell" || last == "completion":
		return setup.Shells[:]
	case last == "presets":
		return presetsVerbs[:]
	case last == "undo":
		return []string{"last", "show"}
	case last == "run" || last == "command":
		return []string{"claude", "codex", "gemini"}
	}
	return found
}
