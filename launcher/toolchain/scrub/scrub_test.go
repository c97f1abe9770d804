package scrub

import (
	"encoding/base64"
	"strings"
	"testing"
)

// outside writes a placeholder as the hosts that it is for, and remembers the values.
type outside struct{ values, trusted []string }

func (*outside) Variable(name string) string {
	return map[string]string{"NPM_TOKEN": "SECRET", "HOST": "m.example"}[name]
}
func (*outside) Readable(path string) bool { return strings.HasPrefix(path, "/usr") }
func (*outside) Restore(URLKey, Mirror)    {}
func (o *outside) Trust(path string)       { o.trusted = append(o.trusted, path) }

func (o *outside) Placeholder(value string, mirrors []Mirror) (placeholder string) {
	o.values = append(o.values, value)
	for _, m := range mirrors {
		placeholder += "for-" + strings.ReplaceAll(m.Pattern(), ":", "-")
	}
	return placeholder
}

func b64(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func TestFormats(t *testing.T) {
	const stand = "for-m.example-443"
	tests := []struct {
		name   string
		format Format
		text   string
		want   []string // in the copy
		gone   []string // beside SECRET
	}{
		{"npm token", Assignments, "//m.example/npm/:_authToken=SECRET\nregistry=https://m.example/npm/\nsave-exact=true", []string{":_authToken=" + stand, "save-exact=true"}, nil},
		{"npm quotes", Assignments, `//m.example/:_authToken = "SECRET" ; old SECRET`, []string{"=" + stand}, nil},
		{"npm variable", Assignments, "//m.example/:_authToken=${NPM_TOKEN}\nregistry=https://${HOST}/\nmessage=${NPM_TOKEN}", []string{"=" + stand, "https://m.example/"}, nil},
		{"npm password", Assignments, "//m.example/:_password=" + b64("SECRET"), []string{b64(stand)}, []string{b64("SECRET")}},
		{"npm's old key", Assignments, "_auth=" + b64("me:SECRET") + "\nregistry=https://m.example\n@a:registry=https://b.example", []string{b64("me:" + stand)}, []string{b64("me:SECRET")}},
		{"npm over HTTP", Assignments, "registry=http://localhost:4873\n//localhost:4873/:_authToken=SECRET", []string{"for-localhost-4873"}, nil},
		{"comments", Assignments, "# _authToken=SECRET\n; SECRET\nfund=false # SECRET", []string{"fund=false"}, nil},
		{"routes", Assignments, "https-proxy=http://me:SECRET@p.example\ncafile=/usr/ca.pem\nkey=SECRET\nca[]=x", nil, []string{"proxy", "ca"}},
		{"paths", Assignments, "prefix=~/.npm-global\nnodedir=/usr", []string{"nodedir"}, []string{"prefix"}},
		{"a token with no mirror", Assignments, "sonar.token=SECRET\nsigningPassword=SECRET\nnote=ghp_" + strings.Repeat("aB3xK9mQ7", 4), nil, []string{"ghp_"}},
		{"options", Assignments, "jvmargs=-Xmx1g -Dhttps.proxyPassword=SECRET -Dssl.keyStorePassword=\"a SECRET\" --token SECRET -Da=b\nquoted=\"-ea -Dpassword=SECRET\"", []string{"=-Xmx1g -Da=b\n", `="-ea"`}, nil},
		{"Go", Assignments, "GOPROXY=https://a.example,https://me:SECRET@m.example/go|direct\nGONOPROXY=x.example", []string{"https://a.example,https://me:" + stand + "@m.example/go|direct", "GONOPROXY"}, nil},
		{"a slash in a password", Assignments, "GOPROXY=https://me:SECRET/x@m.example", nil, nil},
		{"Yarn 1", Yarnrc, "registry \"https://m.example\"\n\"//m.example/:_authToken\" \"SECRET\"", []string{`Token" "` + stand + `"`}, nil},
		{
			"pip", INI, "[global]\nindex-url = https://old.example\n[install]\nuser: no\n[global]\nindex-url = https://SECRET@m.example/simple\nextra-index-url =\n  https://a.example\n  https://me:%53ECRET@m.example",
			[]string{"https://" + stand + "@m.example/simple", "\n    https://me:" + stand + "@", "[install]\nuser=no"}, []string{"old", "ECRET"},
		},
		{"a token in a path", INI, "[global]\nindex-url = https://m.example/SECRETq8Zr41LmT0/corp/simple\nextra-index-url = https://dl.cloudsmith.io/SECRET/a\n" +
			"find-links = https://pkgs.dev.azure.com/a/0b1e7a52-6c3d-4f8e-9a41-5d2c8e7f3b60/_packaging/b", []string{"m.example/guard-placeholder-", "/corp/simple", "0b1e7a52"}, nil},
		{"a token in a key", YAML, "npmRegistries:\n  https://m.example/SECRETq8Zr41LmT0/npm: {npmAlwaysAuth: true}", []string{"m.example/guard-placeholder-"}, nil},
		{"npm's token in a key", Assignments, "//m.example/SECRETq8Zr41LmT0/:_authToken=SECRET\nhook=https://a.example/SECRETq8Zr41LmT0", []string{"/:_authToken=" + stand}, nil},
		{"Gradle", Properties, "nexus=SECRET1\nstore: SECRET2\nkotlin.version=2.0.0-RC1\norg.gradle.console: plain\nnexusUser=anna1987", []string{"RC1", "console=plain", "anna1987"}, nil},
		{"unmarked variables", TOML, "[env]\nPG = 'SECRET1'\nCC = 'gcc'\n[build]\nlinker = 'clang15'", []string{"gcc", "clang15"}, nil},
		{"unmarked properties", Maven, "<settings><profiles><profile><id>jdk17x</id><properties><db>main</db><pg>SECRET1</pg></properties></profile></profiles></settings>", []string{"main", "jdk17x"}, nil},
		{"a token in a query", INI, "[global]\nfind-links = https://m.example/?a=b&token=SECRET", []string{"a=b&token=" + stand}, nil},
		{
			"Cargo", TOML, "[registries.a]\nindex = 'sparse+https://a.example/'\n[registries.m]\ntoken = '''\nSECRET'''\nindex = 'sparse+https://m.example/'\n[registry]\ntoken = 'SECRET'\nglobal-credential-providers = ['cargo:token']\n[http]\nproxy = 'p:1'",
			[]string{"token = '" + stand + "'", "cargo:token"}, []string{"proxy"},
		},
		{"Bun", TOML, "[install.scopes]\na = 'https://me:SECRET@m.example'\nb = { url = 'https://b.example', token = 'SECRET' }", []string{"me:" + stand, "'for-b.example-443'"}, nil},
		{"mise", TOML, "[env]\nAPI_KEY = 'SECRET'\nDATABASE_URL = 'postgres://me:SECRET@db/x'\nPIN_PASSWORD = 1234\n[tools]\nnode = '24'", []string{"node = '24'", "me@db/x"}, []string{"1234"}},
		{
			"Yarn 4", YAML, "npmAuthToken: SECRET\nnpmRegistries:\n  //m.example:\n    npmAuthIdent: me:SECRET\nnpmScopes:\n  a:\n    npmRegistryServer: https://a.example\n    npmAuthToken: >-\n      SECRET\n",
			[]string{"me:" + stand, "for-a.example-443"}, nil,
		},
		{"Bundler", YAML, "BUNDLE_M__EXAMPLE: me:SECRET\nBUNDLE_HTTPS://A___B__EXAMPLE/: SECRET\nBUNDLE_JOBS: '4'\nBUNDLE_BUILD__PG: --fast", []string{"me:" + stand, "for-a-b.example-443", "JOBS", "--fast"}, nil},
		{
			"Bundler's own words", YAML, "BUNDLE_GEM__FURY__IO: SECRET\nBUNDLE_MIRROR__CORP: me:SECRET\nBUNDLE_GEM__TEST: rspec\nBUNDLE_MIRROR__ALL: https://me:SECRET@m.example",
			[]string{"for-gem.fury.io", "me:for-mirror.corp", "rspec", "me:" + stand + "@"}, nil,
		},
		{"conda", YAML, "channels: [mine, 'https://m.example/t/SECRET-0123456789/x']\nproxy_servers: {http: 'http://p'}", []string{"/t/" + stand + "/x", "mine"}, []string{"proxy"}},
		{
			"Maven", Maven, `<?xml version="1.0" encoding="ISO-8859-1"?><settings><!-- SECRET --><servers><server><id>m</id><password><![CDATA[SECRET]]></password>
			<configuration><httpHeaders><property><name>Private-Token</name><value>SECRET</value></property></httpHeaders></configuration></server>
			<server><id>deploy</id><username>SECRET</username></server></servers><proxies><proxy><password>SECRET</password></proxy></proxies>
			<mirrors><mirror><id>m</id><url>https://m.example</url></mirror></mirrors><profiles><profile><properties><gpg.passphrase>SECRET</gpg.passphrase></properties></profile></profiles></settings>`,
			[]string{"<password>" + stand, "<value>" + stand, "Private-Token"}, []string{"deploy", "prox"},
		},
	}
	for _, test := range tests {
		for ending, text := range map[string]string{"LF": test.text, "CRLF": strings.ReplaceAll(test.text, "\n", "\r\n")} {
			t.Run(test.name+"/"+ending, func(t *testing.T) {
				o := new(outside)
				got, err := test.format(New(o), text)
				if err != nil {
					t.Fatal(err)
				}
				for _, want := range test.want {
					if !strings.Contains(got, want) {
						t.Errorf("no %q in\n%s", want, got)
					}
				}
				for _, gone := range append(test.gone, "SECRET") {
					if strings.Contains(got, gone) {
						t.Errorf("%q is in\n%s", gone, got)
					}
				}
				for _, value := range o.values {
					if strings.TrimSuffix(value, "-0123456789") != "SECRET" {
						t.Errorf("the proxy would send %q", value)
					}
				}
			})
		}
	}
}

func TestCredentialsKeptApartFromTheirMirror(t *testing.T) {
	s := New(new(outside))
	s.Variable("CARGO_REGISTRIES_MY_CORP_INDEX", "sparse+https://m.example/")
	if got, _ := TOML(s, "[registries.my-corp]\ntoken = 'SECRET'\n[registries.other]\ntoken = 'SECRET'"); strings.Count(got, "token") != 1 || !strings.Contains(got, "for-m.example") {
		t.Errorf("credentials.toml became\n%s", got)
	}
	for name, want := range map[string]string{"CARGO_REGISTRIES_MY_CORP_TOKEN": "for-m.example-443", "CARGO_REGISTRY_TOKEN": "", "UV_PUBLISH_TOKEN": ""} {
		if got, _ := s.Variable(name, "SECRET"); got != want {
			t.Errorf("%s became %q, want %q", name, got, want)
		}
	}
	got, _ := Netrc(s, "machine git.example login me password SECRET\nmachine m.example\n login me\n password SECRET\ndefault login me password SECRET")
	if want := "machine m.example login me password for-m.example-443\n"; got != want {
		t.Errorf(".netrc became %q, want %q", got, want)
	}
}

func TestOnlySourcesAreMirrors(t *testing.T) {
	o := new(outside)
	s := New(o)
	_, _ = Assignments(s, "init-author-url=http://localhost:3000\nproxy=http://localhost:3128\ncafile=~/ca.pem\nregistry=http://m.example:81")
	if len(s.Mirrors) != 1 || s.Mirrors[0] != (Mirror{"m.example", 81, true}) || len(o.trusted) != 1 {
		t.Errorf("mirrors %v, certificates %v", s.Mirrors, o.trusted)
	}
}

func TestMayHoldCredential(t *testing.T) {
	for text, want := range map[string]bool{
		"# see https://m.example/docs\n# linker = 'lld'\nglobal-credential-providers = ['cargo:token']": false,
		"# token = 'x'": true, "index = 'https://x@m.example'": true, "[env]\nDB_PASS = 'x'": true, "- https://m.example/t/x/y": true,
	} {
		if MayHoldCredential(text) != want {
			t.Errorf("%q: want %v", text, want)
		}
	}
}
