package proxy

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"guard/launcher/proxy/swap"
	"guard/launcher/standin/outside"
	"guard/presets"
	"guard/presets/secret"
)

// minEnvSecret is the least length at which a variable's value is too unlikely to be a word in a URL.
const minEnvSecret = 12

// Secret implements run.Web.
func (p *Proxy) Secret(name, value string, hosts ...string) string {
	p.Conceal(name, value)
	return p.standIn(name, hosts, func() (string, error) { return value, nil })
}

// Conceal implements run.Web.
func (p *Proxy) Conceal(name, value string) {
	if swap.Distinct(value) {
		p.known.Add(name, value)
	}
}

// standIn makes a placeholder. It is no secret, since only this run can use the proxy,
// and it is the same in each run, since tools copy it into files that outlive one.
func (p *Proxy) standIn(name string, hosts []string, value func() (string, error)) string {
	p.placeholders[name]++
	placeholder := swap.Placeholder(fmt.Sprint(name, " ", p.placeholders[name]))
	p.Intercept(func(req *http.Request, next func(*http.Request) (*http.Response, error)) (*http.Response, error) {
		return swap.Send(req, next, placeholder, value)
	}, hosts...)
	return placeholder
}

// hideSecrets puts a placeholder in each variable under `secrets`, and notes the values of the user's other secret variables.
func (p *Proxy) hideSecrets() {
	r := p.run
	for name, value := range r.UserEnv {
		if len(value) >= minEnvSecret && secret.IsName(name) {
			p.Conceal("$"+name, value)
		}
	}
	hosts := map[string][]string{}
	for _, s := range r.Policy.Secrets {
		hosts[s.Name] = append(hosts[s.Name], s.Hosts...)
	}
	for name, hosts := range hosts {
		if value := r.UserEnv[name]; value != "" {
			r.Env[name] = p.Secret("$"+name, value, hosts...)
		} else if argv := r.Policy.SecretCommands[name]; argv != nil {
			r.Env[name] = p.standIn("$"+name, hosts, p.askOnce(name, argv))
		}
	}
}

// askOnce returns a function that runs a secret's command until it has given a value.
func (p *Proxy) askOnce(name string, argv []string) func() (string, error) {
	var mu sync.Mutex
	var value string
	return func() (_ string, err error) {
		mu.Lock()
		defer mu.Unlock()
		if value != "" {
			return value, nil
		}
		if value, err = p.ask(argv); err != nil {
			return "", &presets.Refusal{
				Rule: "net.no-secret", Reason: fmt.Sprintf("$%s is not set outside, and `%s` gave no value: %v", name, strings.Join(argv, " "), err),
				Next: "Ask the user to log in, in another terminal, and try again.",
			}
		}
		p.Conceal("$"+name, value)
		return value, nil
	}
}

// ask runs a command outside the sandbox, and returns its first line.
func (p *Proxy) ask(argv []string) (string, error) {
	ctx, cancel := context.WithTimeout(p.ended, time.Minute)
	defer cancel()
	host := outside.Of(p.run)
	cmd, err := host.Command(ctx, host.Env(), argv...)
	if err != nil {
		return "", err
	}
	out, err := cmd.Output()
	if err != nil {
		return "", err
	}
	line, _, _ := strings.Cut(string(out), "\n")
	if line = strings.TrimSpace(line); line == "" {
		return "", errors.New("it printed nothing")
	}
	return line, nil
}
