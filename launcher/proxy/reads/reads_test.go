package reads

import (
	"fmt"
	"strings"
	"testing"
)

func packets(lines ...string) (body string) {
	for _, line := range lines {
		body += fmt.Sprintf("%04x%s\n", len(line)+5, line)
	}
	return body + "0000"
}

func TestUploadPack(t *testing.T) {
	id := strings.Repeat("ab", 20)
	for body, want := range map[string]bool{
		"0000": true,
		packets("command=fetch", "agent=git/2.39", "thin-pack", "filter blob:none", "want "+id, "have "+id, "done"): true,
		packets("want "+id+" multi_ack side-band-64k", "deepen 1"):                                                  true,
		packets(id + " " + id + " refs/heads/main"):                                                                 false,
		packets("want "+id) + "PACK":                                                                                false,
		packets("have " + id + " and more"):                                                                         false,
		packets("want main"):                                                                                        false,
		packets("server-option=data"):                                                                               false,
		packets("command=push"):                                                                                     false,
		packets("agent=a\nb"):                                                                                       false,
		strings.Repeat(packets("ref-prefix "+strings.Repeat("x", 1000)), 70):                                        false,
		"0003": false, "00": false, "0020short": false, "+00a": false,
	} {
		if _, err := UploadPack.Check([]byte(body)); (err == nil) != want {
			t.Errorf("%.80q: %v", body, err)
		}
	}
}

func TestLFSBatch(t *testing.T) {
	objects := `"objects":[{"oid":"` + strings.Repeat("ab", 32) + `","size":1}]`
	for body, want := range map[string]string{
		`{"operation":"download","extra":"data",` + objects + `}`:       `{"operation":"download",` + objects + `}`,
		`{"operation":"upload","Operation":"download",` + objects + `}`: `{"operation":"download",` + objects + `}`,
		`{"operation":"upload",` + objects + `}`:                        "",
		`{"operation":"download","objects":[{"oid":"data"}]}`:           "",
		`{"operation":"download"} more`:                                 "",
	} {
		if got, _ := LFSBatch.Check([]byte(body)); string(got) != want {
			t.Errorf("%s became %s", body, got)
		}
	}
	for repo, want := range map[string]bool{"/o/r": true, "/org/My%20Project/_git/r": true, "/api/v4/x": false, "/o/../api/x": false, "/o/r%2Fx": false, "/o/r/-/x": false} {
		if IsLFSBatch(repo+".git/info/lfs/objects/batch") != want {
			t.Errorf("%s: want %v", repo, want)
		}
	}
}

func TestGraphQL(t *testing.T) {
	for document, want := range map[string]bool{
		`{ viewer { login } }`: true,
		`query mutation($a: [Int!] = [1], $b: In = {x: -1.5}) @skip(if: true) { mutation: a(b: "} mutation {\"") { ...F } }`: true,
		"# mutation {\r\nfragment F on T { a }\nquery Q { a(b: \"\"\"é\n}\"\"\") }":                                          true,
		`mutation { a }`:                         false,
		`query A { a } mutation B { b }`:         false,
		`{ a },mutation{b}`:                      false,
		`subscription { a }`:                     false,
		"# comment\rmutation { a }\n{ a }":       false,
		`{ a(b: """\""" """) } mutation { b } #`: false,
		`{ a(b: "\\") } mutation { b(c: "") }`:   false,
		"\ufeffmutation { a }":                   false,
		`query { a `:                             false,
		`{ a } }`:                                false,
		``:                                       false,
	} {
		if err := onlyQueries(document); (err == nil) != want {
			t.Errorf("%q: %v", document, err)
		}
	}
	for body, want := range map[string]string{
		`{"query":"mutation{a}","Query":"{a}","id":"stored"}`: `{"query":"{a}"}`,
		`[{"query":"{a}"}]`: "",
	} {
		if got, _ := GraphQL.Check([]byte(body)); string(got) != want {
			t.Errorf("%s became %s", body, got)
		}
	}
}
