package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"guard/hook"
	"guard/internal/hint"
	"guard/launcher/agent"
	"guard/presets"
)

func init() {
	register(&command{
		name:     "check",
		args:     "[flags] 'COMMAND' | --url URL | --read PATH | --write PATH | --batch",
		summary:  "give the verdict on a command, URL or path, and run nothing",
		examples: []string{"guard check 'git push --force'", "guard check --preset strict 'rm -rf build'", "guard check --read ~/.ssh/id_ed25519"},
		failure:  2,
		quick:    true,
		run:      check,
	})
}

// judgement is a verdict as `guard check` prints it in JSON.
type judgement struct {
	Verdict string `json:"verdict"`
	Rule    string `json:"rule"`
	Reason  string `json:"reason"`
}

func judgementOf(r hook.Result) judgement { return judgement{r.Verdict.String(), r.Rule, r.Message} }

func check(flags *flag.FlagSet, args []string) error {
	req := policyFlags(flags)
	var calls []hook.Call
	subject := func(name, usage string, call func(dir, text string) hook.Call) {
		flags.Func(name, usage, func(text string) error {
			if calls = append(calls, call("", text)); text == "" {
				return errors.New("it is empty")
			}
			return nil
		})
	}
	subject("url", "judge fetching `URL`", hook.Fetch)
	subject("read", "judge reading `PATH`", hook.Read)
	subject("write", "judge writing `PATH`", hook.Write)
	batch := flags.Bool("batch", false, "judge a hook payload on each line of standard input, and answer each with a line of JSON")
	asJSON := flags.Bool("json", false, "print the verdict as JSON")
	words, err := parseMixed(flags, args)
	if err != nil {
		return err
	}
	if len(words) > 0 {
		calls = append(calls, hook.Command("", strings.Join(words, " ")))
	}
	if *batch && len(calls) == 0 {
		return checkBatch(*req, os.Stdin, os.Stdout)
	} else if *batch || len(calls) != 1 {
		return usagef("name one thing to check: a command in quotes, --url, --read, --write or --batch")
	}
	call := calls[0]
	if call.Dir, err = workingDir(); err != nil {
		return err
	}
	policy, err := judgingPolicy(*req)
	if err != nil {
		return err
	}
	result := hook.New(policy).Check(call)
	switch {
	case *asJSON:
		err = printJSON(judgementOf(result))
	case result.Message == "":
		fmt.Println(result.Verdict)
	default:
		fmt.Printf("%s %s\n%s\n", result.Verdict, hint.Line(result.Rule), result.Message)
	}
	if err == nil && !result.Verdict.Runs() {
		return exitStatus(1)
	}
	return err
}

// judgingPolicy is the policy of the run around this process, or the one that `guard run claude` would have.
func judgingPolicy(req presets.Request) (*presets.Policy, error) {
	policy, err := currentPolicy(req)
	if err == nil && runDir() == "" {
		agent.GrantNotes(policy, req.Env)
	}
	return policy, err
}

// checkBatch answers every line, so that answers and payloads stay side by side.
func checkBatch(req presets.Request, in io.Reader, out io.Writer) error {
	const maxProjects = 1024
	judges := map[string]*hook.Judge{}
	lines, buffered := bufio.NewReaderSize(in, 1<<16), bufio.NewWriter(out)
	answers := json.NewEncoder(buffered)
	answers.SetEscapeHTML(false)
	for {
		if lines.Buffered() == 0 { // whoever writes may be waiting for the answer
			if err := buffered.Flush(); err != nil {
				return err
			}
		}
		line, readErr := lines.ReadBytes('\n')
		if len(bytes.TrimSpace(line)) > 0 {
			call, err := hook.Parse(line)
			answer := judgement{"deny", "hook.payload", fmt.Sprintf("guard: %v. Give one hook payload on each line.", err)}
			if err == nil {
				if call.Dir, err = filepath.Abs(call.Dir); err != nil {
					return err
				}
				if len(judges) == maxProjects {
					clear(judges)
				}
				if req.Dir = call.Dir; judges[call.Dir] == nil {
					policy, err := judgingPolicy(req)
					if err != nil {
						return errors.Join(buffered.Flush(), err)
					}
					judges[call.Dir] = hook.New(policy)
				}
				answer = judgementOf(judges[call.Dir].Judge(call))
			}
			if err := answers.Encode(answer); err != nil {
				return err
			}
		}
		if errors.Is(readErr, io.EOF) {
			return buffered.Flush()
		} else if readErr != nil {
			return readErr
		}
	}
}
