package main

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// subject is a whole process to time.
type subject struct {
	name string
	dir  string
	argv []string
	// env is added to the environment.
	env []string
	// inputs are files for standard input, taken in turn.
	inputs []string
	// every times a slow subject in one round of so many.
	every int
	// before runs untimed ahead of each round.
	before string
	times  []time.Duration
}

func (s *subject) run() time.Duration {
	if s.before != "" {
		shell(s.dir, s.before)
	}
	cmd := exec.Command(s.argv[0], s.argv[1:]...)
	cmd.Dir, cmd.Env = s.dir, append(os.Environ(), s.env...)
	if len(s.inputs) > 0 {
		input := must(os.Open(s.inputs[len(s.times)%len(s.inputs)]))
		defer input.Close()
		cmd.Stdin = input
	}
	time.Sleep(2 * time.Millisecond) // for what the kernel still has to clear up after the last subject
	start := time.Now()
	err := cmd.Run()
	took := time.Since(start)
	if err != nil {
		again := exec.Command(s.argv[0], s.argv[1:]...)
		again.Dir, again.Env = cmd.Dir, cmd.Env
		out, _ := again.CombinedOutput()
		panic(fmt.Sprintf("%s: %v\n%s", s.name, err, out))
	}
	return took
}

func (s *subject) percentile(p int) float64 {
	return float64(slices.Sorted(slices.Values(s.times))[len(s.times)*p/100]) / float64(time.Millisecond)
}

// compare times the subjects in shuffled, interleaved rounds, so that drift falls on all alike.
// It prints each against the first.
func compare(title string, rounds int, subjects ...*subject) {
	subjects = slices.DeleteFunc(subjects, func(s *subject) bool { return s == nil })
	for _, s := range subjects {
		s.run()
		s.run()
	}
	order := slices.Clone(subjects)
	for round := range rounds {
		rand.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
		for _, s := range order {
			if round%max(s.every, 1) == 0 {
				s.times = append(s.times, s.run())
			}
		}
	}
	fmt.Printf("\n| %s | median, ms | times the first | 99th percentile, ms |\n|---|--:|--:|--:|\n", title)
	for _, s := range subjects {
		tail := ""
		if len(s.times) >= 200 {
			tail = fmt.Sprintf("%.2f", s.percentile(99))
		}
		fmt.Printf("| %s | %.2f | %.2f | %s |\n", s.name, s.percentile(50), s.percentile(50)/subjects[0].percentile(50), tail)
	}
}

func shell(dir, script string) string {
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	if err != nil {
		panic(fmt.Sprintf("%s: %v\n%s", script, err, out))
	}
	return strings.TrimSpace(string(out))
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}
