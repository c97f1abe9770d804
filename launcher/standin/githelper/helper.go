// Package githelper is the sandbox's end of fetching and pushing: a remote helper, as in
// gitremote-helpers(7), that passes git's requests to the supervisor. Git itself reads the arguments,
// runs the hooks and updates the tracking refs. All of this runs inside, so it enforces nothing.
package githelper

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"

	"guard/internal/wire"
)

// helper is one conversation with git.
type helper struct {
	runDir, name, url string
	in                *bufio.Reader
	out               io.Writer
	// report shows the user an error of the supervisor's.
	report func(error)
	// local is set for a path that is not the user's remote, which git's own programs then serve, inside.
	local bool
	pusher
}

// Serve answers git on the standard streams, for the remote with the given name and URL.
func Serve(runDir, name, url string, report func(error)) error {
	h := &helper{runDir: runDir, name: name, url: strings.TrimPrefix(url, transport+"::"), in: bufio.NewReader(os.Stdin), out: os.Stdout, report: report}
	h.mode = os.Getenv(modeVariable)
	// A remote that was pointed elsewhere works as it would with no helper.
	scheme, _, hasScheme := strings.Cut(h.url, ":")
	if web, local := scheme == "https" || scheme == "http", !hasScheme || scheme == "file"; h.mode == "" && (web || local) {
		own, err := wire.IsOwnRemote.Call(runDir, h.url)
		if err != nil {
			report(err)
		}
		if !own && web {
			return passOn("remote-"+scheme, name, h.url)
		}
		h.local = !own
	}
	return h.converse()
}

func (h *helper) line() (string, error) {
	line, err := h.in.ReadString('\n')
	return strings.TrimSuffix(line, "\n"), err
}

func (h *helper) converse() error {
	for {
		line, err := h.line()
		if errors.Is(err, io.EOF) || err == nil && line == "" {
			return nil
		} else if err != nil {
			return err
		}
		switch command, rest, _ := strings.Cut(line, " "); {
		case command == "capabilities":
			fmt.Fprint(h.out, "connect\npush\noption\nobject-format\n\n")
		case command == "option":
			fmt.Fprintln(h.out, h.option(rest))
		case command == "connect" && h.local:
			fmt.Fprintln(h.out)
			// Git sends nothing more until the server has spoken, so the buffer is empty.
			return passOn(strings.TrimPrefix(rest, "git-"), strings.TrimPrefix(h.url, "file://"))
		case line == "connect git-upload-pack":
			return h.fetch()
		case command == "connect":
			fmt.Fprintln(h.out, "fallback")
		case command == "list":
			err = h.list()
		case command == "push":
			err = h.push(rest)
		default:
			err = fmt.Errorf("guard only fetches and pushes, and git asked for %q", line)
		}
		if err != nil {
			return err
		}
	}
}

func (h *helper) fetch() error {
	conn, err := wire.UploadPack.Open(h.runDir, h.url)
	if err != nil {
		return err
	}
	defer conn.Close()
	if _, err := wire.UploadPack.Receive(conn); err != nil {
		return err
	}
	fmt.Fprintln(h.out)
	go func() {
		_, _ = h.in.WriteTo(conn) // the other direction reports a broken connection
		_ = conn.CloseWrite()
	}()
	_, err = conn.WriteTo(h.out)
	return err
}

// passOn leaves the conversation to one of git's own programs.
func passOn(args ...string) error {
	cmd := exec.Command("git", args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	return cmd.Run()
}

// git returns what a git command prints.
func git(stdin string, args ...string) (string, error) {
	cmd := exec.Command("git", args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), os.Stderr
	out, err := cmd.Output()
	return strings.TrimSuffix(string(out), "\n"), err
}
