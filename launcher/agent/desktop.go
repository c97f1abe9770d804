package agent

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"guard/internal/hint"
	"guard/internal/journal"
	"guard/internal/wire"
	"guard/launcher/run"
	"guard/launcher/standin/outside"
)

// The sandbox decides how often to ask, and what the clipboard holds is not ours to choose.
const (
	maxLogins   = 5
	maxLoginURL = 2048
	maxImage    = 11 << 20
)

// serveDesktop has the supervisor do the two things that an agent needs of the desktop, so that the
// sandbox needs no access to it. The agent reaches each through a stand-in for the usual program.
func (c *config) serveDesktop(r *run.Run) error {
	var opened atomic.Int32
	wire.Handle(&r.Calls, wire.OpenLogin, func(_ context.Context, page string) (wire.Empty, error) {
		const next = "Show the address to the user, who can open it."
		if !isLogin(page, c.logins) || opened.Add(1) > maxLogins {
			const reason = "only the agent's login page is opened in the user's browser"
			r.Record(journal.Entry{Kind: journal.Refused, Source: from, Rule: "browser.open", Subject: page, Reason: reason, Next: next})
			return wire.Empty{}, hint.Errorf(next, reason)
		}
		browser, err := desktopCommand(context.Background(), r, []string{r.UserEnv["BROWSER"], page}, []string{urlOpener, page})
		if err == nil {
			if err = browser.Start(); err == nil {
				go browser.Wait() //nolint:errcheck // a browser may outlive the run
			}
		}
		return wire.Empty{}, err
	})
	r.Env["BROWSER"] = filepath.Join(r.Dir, "open-login")
	err := standInProgram(r, r.Env["BROWSER"], "--open")
	if !r.Policy.PasteImages {
		return err
	}
	wire.Handle(&r.Calls, wire.PasteImage, func(ctx context.Context, _ wire.Empty) ([]byte, error) { return pasteImage(ctx, r) })
	dir := filepath.Join(r.Dir, "clipboard")
	r.Env["PATH"] = dir + ":" + r.Env["PATH"]
	return errors.Join(err, os.Mkdir(dir, 0o700), standInProgram(r, dir+"/xclip", "--paste"), standInProgram(r, dir+"/wl-paste", "--paste"))
}

func standInProgram(r *run.Run, path, flag string) error {
	script := fmt.Sprintf("#!/bin/sh\nexec %s hook --run %s %s -- \"$@\"\n", hint.Word(r.Policy.Self), hint.Word(r.Dir), flag)
	return os.WriteFile(path, []byte(script), 0o700)
}

// isLogin accepts one of the pages, if the login returns to this machine or to the page's own maker.
func isLogin(page string, logins []string) bool {
	base, query, _ := strings.Cut(page, "?")
	values, err := url.ParseQuery(query)
	if err != nil || len(page) > maxLoginURL || !slices.Contains(logins, base) || len(values["redirect_uri"]) != 1 ||
		strings.ContainsFunc(query, func(r rune) bool { return r <= ' ' || r > '~' || strings.ContainsRune("#\"'`$\\", r) }) {
		return false
	}
	back, ok := parseEndpoint(values.Get("redirect_uri"))
	return ok && (back.local || slices.ContainsFunc(logins, func(login string) bool { e, _ := parseEndpoint(login); return e == back }))
}

func pasteImage(ctx context.Context, r *run.Run) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	readers := [][]string{{"wl-paste", "--type", "image/png"}, {"xclip", "-selection", "clipboard", "-t", "image/png", "-o"}}
	if r.UserEnv["WAYLAND_DISPLAY"] == "" {
		readers = readers[1:]
	}
	reader, err := desktopCommand(ctx, r, readers...)
	if err != nil {
		return nil, err
	}
	// xclip answers with the text, if that is all there is.
	image, _ := reader.Output()
	if !strings.HasPrefix(string(image), "\x89PNG\r\n\x1a\n") || len(image) > maxImage {
		return nil, fmt.Errorf("the clipboard holds no PNG image of at most %d MB", maxImage>>20)
	}
	return image, nil
}

// desktopCommand prepares the first of the commands whose program exists outside.
func desktopCommand(ctx context.Context, r *run.Run, choices ...[]string) (cmd *exec.Cmd, err error) {
	host := outside.Of(r)
	for _, argv := range choices {
		if cmd, err = host.Command(ctx, host.Env(), argv...); err == nil {
			break
		}
	}
	return cmd, err
}
