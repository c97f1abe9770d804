package presets

import (
	"net/url"
	"strings"
	"testing"
)

func TestHostPattern(t *testing.T) {
	for text, want := range map[string]string{
		"Example.COM.": "example.com", "*.Example.com:0443": "*.example.com:443", "my_host": "my_host", "10.0.0.1:80": "10.0.0.1:80",
		"::1": "::1", "2001:db8::": "2001:db8::", "[2001:DB8:0::1]": "2001:db8::1", "[::1]:8080": "[::1]:8080", "::ffff:10.0.0.1": "10.0.0.1",
		"": "", "*": "", "*example.com": "", "a.*.com": "", "*.10.0.0.1": "", ".example.com": "", "a..com": "", "example.com:": "",
		"example.com:0": "", "example.com:https": "", "example.com/path": "", "https://example.com": "", "me@example.com": "", "a b": "",
		"bücher.example": "", "\u212aelvin.example": "", "2130706433": "", "0x7f.1": "", "1.0x7f": "", "010.0.0.1": "", "fe80::1%eth0": "",
	} {
		if got, err := HostPattern(text); (err == nil) != (want != "") || err == nil && got != want {
			t.Errorf("%q: got %q and %v, want %q", text, got, err, want)
		}
	}
}

func TestMatchHost(t *testing.T) {
	for _, c := range []struct {
		pattern, host string
		port          Port
		want          bool
	}{
		{"example.com", "EXAMPLE.com.", 8443, true}, {"example.com", "a.example.com", 443, false},
		{"*.example.com", "a.b.example.com", 443, true}, {"*.example.com", "example.com", 443, false},
		{"*.example.com", "badexample.com", 443, false}, {"*.example.com", "evil.test/.example.com", 443, false},
		{"example.com:443", "example.com", 80, false}, {"example.com:443", "example.com", 0, true},
		{"[2001:db8::1]:443", "[2001:db8:0::1]", 443, true}, {"2001:db8::1", "2001:db8::1", 22, true}, {"", "", 443, false},
	} {
		if MatchHost(c.pattern, c.host, c.port) != c.want {
			t.Errorf("%v", c)
		}
	}
}

func TestCheckURL(t *testing.T) {
	p := &Policy{NetworkPolicy: NetworkPolicy{Hosts: []Listed[string]{{"listed.test:443", "flag"}}}}
	long := "/?a=" + strings.Repeat("x", 101)
	for address, want := range map[string]string{
		"https://a.test/?a=" + strings.Repeat("x", 100) + "&b=" + strings.Repeat("x", 95): "",
		"https://a.test/?a=" + strings.Repeat("x", 100) + "&b=" + strings.Repeat("x", 96): "url.query",
		"https://a.test/?q=" + strings.Repeat("%20x", 40):                                 "",
		"https://a.test/#" + strings.Repeat("x", 2000):                                    "",
		"https://a.test/" + strings.Repeat("x", MaxPath):                                  "url.path",
		"https://a.test" + long: "url.query", "https://listed.test" + long: "", "http://listed.test" + long: "url.query",
		"http://localhost:3000" + long: "", "https://listed.test@a.test" + long: "url.query",
	} {
		u, _ := url.Parse(address)
		if got := p.CheckURL(u); (got == nil) != (want == "") || got != nil && got.Rule != want {
			t.Errorf("%.60s: got %v, want %q", address, got, want)
		}
	}
}
