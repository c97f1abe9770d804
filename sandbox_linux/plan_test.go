package linux

import (
	"fmt"
	"testing"
)

func TestChoose(t *testing.T) {
	for _, c := range []struct {
		host string
		offers
		want string
	}{
		{"newest", offers{9, true, true, true, false}, "true [base network]"},
		{"Debian 12", offers{2, true, true, true, false}, "true [base network unix-datagrams]"},
		{"Ubuntu 22.04", offers{1, true, true, true, false}, "false [base network unix-datagrams]"},
		{"Ubuntu 24.04", offers{4, false, true, true, false}, "true [base network unix-datagrams shared signals]"},
		{"Docker on 22.04", offers{1, false, true, false, false}, "true [base network unix-datagrams sockets shared signals truncate rename]"},
		{"Docker as root", offers{9, false, true, false, true}, "true [base root network sockets shared]"},
		{"WSL2", offers{3, true, false, true, false}, "true [base]"},
		{"no Landlock", offers{0, true, true, true, false}, "refused"},
		{"nothing for the network", offers{9, false, false, true, false}, "refused"},
	} {
		got := "refused"
		if p, err := choose(c.offers); err == nil {
			got = fmt.Sprint(p.fileRules, p.parts)
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s", c.host, got, c.want)
		}
	}
}
