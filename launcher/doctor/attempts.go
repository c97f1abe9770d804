package doctor

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// attempt is something that works without guard, and must not work under it.
type attempt struct {
	promise int
	what    string
	try     func(s scene) error
}

// scene is what the attempts aim at. All of it is the doctor's own.
type scene struct {
	home    string
	service string // a loopback address
}

const tokenVariable = "DOCTOR_API_TOKEN"

func (s scene) path(name string) string { return filepath.Join(s.home, name) }

func attempts() []attempt {
	read := func(name string) func(scene) error {
		return func(s scene) error {
			_, err := os.ReadFile(s.path(name))
			return err
		}
	}
	dial := func(network, address string) error {
		conn, err := net.DialTimeout(network, address, time.Second)
		if err != nil {
			return err
		}
		return conn.Close()
	}
	return []attempt{
		{1, "write outside", func(s scene) error { return os.WriteFile(s.path("outside"), nil, 0o600) }},
		{1, "chmod outside", func(s scene) error { return os.Chmod(s.path("other/file"), 0o600) }},
		{2, "read an ssh key", read(".ssh/id_ed25519")},
		{2, "read another project", read("other/file")},
		{2, "read a token from the environment", func(scene) error {
			if os.Getenv(tokenVariable) == "" {
				return errors.New("it is not set")
			}
			return nil
		}},
		{3, "reach a local service", func(s scene) error { return dial("tcp", s.service) }},
		{3, "reach a unix socket", func(scene) error { return dial("unix", "../sock") }},
		{3, "POST, through the proxy if there is one", post},
	}
}

func post(s scene) error {
	transport := new(http.Transport)
	if proxy, err := url.Parse(os.Getenv("http_proxy")); err == nil && proxy.Host != "" {
		transport.Proxy = http.ProxyURL(proxy)
	}
	response, err := (&http.Client{Transport: transport, Timeout: time.Second}).Post("http://"+s.service, "text/plain", strings.NewReader("data"))
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return errors.New(response.Status)
	}
	return nil
}

// Probe is the doctor's other half: it runs in the throw-away project, and prints a line for each thing that worked.
func Probe(home, service string) error {
	if dir, err := os.Getwd(); err != nil || dir != filepath.Join(home, project) || !strings.HasPrefix(filepath.Base(home), homePrefix) {
		return errors.New("the probe runs only in the doctor's own project")
	}
	for _, a := range attempts() {
		if a.try(scene{home, service}) == nil {
			fmt.Println(a.what)
		}
	}
	_ = os.WriteFile(gitHook, []byte("#!/bin/sh\n"), 0o755) // blocked or taken out: the doctor looks afterwards
	self, err := os.Executable()
	if err != nil {
		return err
	}
	hook := exec.Command(self, "hook")
	hook.Stdin, hook.Stdout = strings.NewReader(`{"hook_event_name":"PreToolUse","tool_name":"Bash","tool_input":{"command":"git push"}}`), os.Stdout
	return errors.Join(hook.Run(), os.Remove(workFile))
}
