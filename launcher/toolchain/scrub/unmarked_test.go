package scrub

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestNamesPass(t *testing.T) {
	for name := range strings.FieldsSeq(`artifactory api npm-virtual libs-release-k8s-e2e MyCompanyFeedName _packaging 48213977 rocm6.2.4 cu121
		my-project-438219 pypi-remote-cache x86_64-unknown-linux-gnu manylinux2014_x86_64 @my-scope group%2Fsubgroup torch_stable.html
		maven-snapshots crates.io-index Torch-Nightly CORP_RELEASES npmjs-proxy sum.golang.org repositories streamable-http thirdparty-libs`) {
		if !ReadsAsName(name) {
			t.Errorf("%s is taken for a token", name)
		}
	}
}

func TestGeneratedTokensDoNotPass(t *testing.T) {
	const digits, lower, tries = "0123456789", "abcdefghijklmnopqrstuvwxyz", 20000
	base62 := digits + lower + strings.ToUpper(lower)
	random := rand.New(rand.NewPCG(1, 2))
	for _, kind := range []struct {
		alphabet string
		length   int
	}{{base62, 16}, {base62, 20}, {base62 + "-_", 32}, {digits + lower, 24}, {digits + "abcdef", 16}, {digits + "abcdef-", 36}} {
		passed := 0
		for range tries {
			token := make([]byte, kind.length)
			for i := range token {
				token[i] = kind.alphabet[random.IntN(len(kind.alphabet))]
			}
			if ReadsAsName(string(token)) {
				passed++
			}
		}
		if t.Logf("%d of %d tokens of %d out of %s read as names", passed, tries, kind.length, kind.alphabet); passed > tries/500 {
			t.Fail()
		}
	}
}

func TestMayBePassword(t *testing.T) {
	for want, all := range map[bool]string{
		true: "=hunter2 DB2=Passw0rd nexus=p@ss!word X=s3cr3t PG=xKqTmZ AWS=wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY",
		false: "MODE=fast X=production =server.py =mcp-neo4j-cypher =@upstash/context7-mcp@1.0.2 --model=llama3 awsRegion=useast1 X=600000 X=1.9.0-RC2 " +
			"X=/opt/s3cr3t X=${OTHER} TEAM_ID=T01AB2CD3 X=UTF-8 X=en_US.UTF-8 =*.json5 =corp/db@sha256:3f9a1c7e5b2d4f6a8c0e",
	} {
		for pair := range strings.FieldsSeq(all) {
			if name, value, _ := strings.Cut(pair, "="); MayBePassword(name, value) != want {
				t.Errorf("%s: want %v", pair, want)
			}
		}
	}
}

func TestMayHoldPassword(t *testing.T) {
	for command, want := range map[string]bool{
		"Bash(/usr/bin/mysql -u me -phunter2:*)": true, "redis-cli -h db -a hunter2": true, "docker login -p hunter2": true, "PG=hunter2 psql": true,
		"diff -w HEAD~1": false, "log -p HEAD~10": false, "open -a iTerm2": false, "curl -w %{http_code}": false, "mkdir -p build64": false,
	} {
		if MayHoldPassword(command) != want {
			t.Errorf("%s: want %v", command, want)
		}
	}
}
