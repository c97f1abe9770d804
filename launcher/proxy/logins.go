package proxy

import (
	"encoding/base64"
	"slices"
	"strings"

	"guard/presets"
)

// ConcealLogin implements run.Web.
func (p *Proxy) ConcealLogin(name, value string) {
	p.Conceal(name, value)
	p.logins = append(p.logins, value)
}

// checkAuthorization refuses the ways to log in with a secret that a search of the header's text would miss.
func (p *Proxy) checkAuthorization(header string, t target) *presets.Refusal {
	scheme, credential, _ := strings.Cut(strings.Join(strings.Fields(header), " "), " ")
	switch strings.ToLower(scheme) {
	case "basic":
		credential = strings.TrimRight(credential, "=")
		if strings.Trim(strings.ToLower(credential), "abcdefghijklmnopqrstuvwxyz0123456789+/") != "" { // some servers skip stray characters
			return refuseHost("net.secret", "its Basic authentication is not base64, so it cannot be checked for secrets", t)
		}
		pair, _ := base64.RawStdEncoding.DecodeString(credential) // it returns all before a last, odd digit
		_, credential, _ = strings.Cut(string(pair), ":")
	case "digest", "ntlm", "negotiate":
		if len(p.logins) > 0 {
			return refuseHost("net.secret", "it logs in with a hash, which may be that of the password in git's configuration", t)
		}
	}
	if slices.Contains(p.logins, credential) { // of any length
		return refuseHost("net.secret", "it logs in with the password in git's configuration", t)
	}
	return nil
}
