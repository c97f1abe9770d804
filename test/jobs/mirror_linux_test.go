package jobs

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strings"

	"guard/internal/guardtest"
)

const (
	publicHost = "packages.example"
	// privateHost is on the user's own network, and wants the token.
	privateHost = "mirror.corp.example"
	token       = "c0rp-Mirr0r-t0ken-4f9d2a7b"
)

type files = map[string]string

// mirror has one package, greet, for each language. In its files, BASE stands for its own URL.
type mirror struct {
	files files
	// local is its address on loopback, where it wants the token too.
	local string
}

func serveMirror(n *guardtest.Net) *mirror {
	m := &mirror{files: files{"/hello": "hello"}}
	for _, add := range []func(){m.addNPM, m.addPyPI, m.addGo, m.addCrate, m.addGem, func() { m.addConda(n) }} {
		add()
	}
	n.Site(publicHost, m)
	n.Site(privateHost, m)
	n.Name(privateHost, guardtest.PrivateAddr)
	local := httptest.NewServer(m)
	n.T.Cleanup(local.Close)
	m.local = strings.TrimPrefix(local.URL, "http://")
	return m
}

func (m *mirror) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	name, password, _ := r.BasicAuth()
	base := "https://" + r.Host
	if r.TLS == nil {
		base = "http://" + r.Host
	}
	path := strings.Replace(r.URL.Path, "/t/"+token, "", 1)
	inPath := path != r.URL.Path
	body, found := m.files[path]
	switch {
	case r.Host != publicHost && !inPath && name != token && password != token && !strings.HasSuffix(r.Header.Get("Authorization"), token):
		w.Header().Set("WWW-Authenticate", `Basic realm="mirror"`)
		w.WriteHeader(http.StatusUnauthorized)
	case r.Method == http.MethodPut:
		w.WriteHeader(http.StatusCreated)
	case strings.HasPrefix(path, "/maven/"): // Debian's libraries, which include Maven's plugins
		http.StripPrefix("/maven", http.FileServer(http.Dir("/usr/share/maven-repo"))).ServeHTTP(w, r)
	case !found:
		http.NotFound(w, r)
	case strings.HasPrefix(body, "{"):
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprint(w, strings.ReplaceAll(body, "BASE", base))
	default:
		w.Header().Set("ETag", fmt.Sprintf(`"%x"`, md5.Sum([]byte(body))))
		if !strings.HasPrefix(body, "<") {
			w.Header().Set("Content-Type", "application/octet-stream")
		}
		fmt.Fprint(w, body)
	}
}

func (m *mirror) addNPM() {
	for _, name := range []string{"greet", "other"} {
		manifest := `"name": "` + name + `", "version": "1.0.0", "bin": {"` + name + `": "cli.js"}`
		archive := gzipped(tarOf(files{
			"package/package.json": "{" + manifest + "}", "package/index.js": "module.exports = 'hello'",
			"package/cli.js": "#!/usr/bin/env node\nconsole.log('hello')",
		}))
		path, sum := "/npm/"+name+"/-/"+name+"-1.0.0.tgz", sha1.Sum([]byte(archive))
		m.files[path] = archive
		m.files["/npm/"+name] = fmt.Sprintf(`{"name": %q, "dist-tags": {"latest": "1.0.0"}, "time": {"1.0.0": "2020-01-01T00:00:00Z"}, "versions": {"1.0.0":
			{%s, "dist": {"tarball": "BASE%s", "shasum": "%x", "integrity": "sha1-%s"}}}}`, name, manifest, path, sum, base64.StdEncoding.EncodeToString(sum[:]))
	}
}

func (m *mirror) addPyPI() {
	const wheel, info = "greet-1.0-py3-none-any.whl", "greet-1.0.dist-info/"
	m.files["/pypi/greet/"] = `<!DOCTYPE html><a href="` + wheel + `">` + wheel + `</a>`
	m.files["/pypi/greet/"+wheel] = zipOf(files{
		"greet.py": "def main(): print('hello')\n", info + "METADATA": "Metadata-Version: 2.1\nName: greet\nVersion: 1.0\n",
		info + "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n", info + "RECORD": "greet.py,,\n",
		info + "entry_points.txt": "[console_scripts]\ngreet = greet:main\n",
	})
}

func (m *mirror) addGo() {
	const name, at = "corp.example/greet", "/go/corp.example/greet/@v/"
	for _, version := range []string{"v1.0.0", "v1.1.0"} {
		m.files[at+"list"] += version + "\n"
		m.files[at+version+".info"], m.files[at+version+".mod"] = `{"Version": "`+version+`"}`, "module "+name+"\n"
		m.files[at+version+".zip"] = zipOf(files{
			name + "@" + version + "/go.mod": "module " + name + "\n", name + "@" + version + "/greet.go": "package greet\nconst Word = `hello`\n",
		})
	}
}

func (m *mirror) addCrate() {
	crate := gzipped(tarOf(files{
		"greet-1.0.0/Cargo.toml": "[package]\nname = 'greet'\nversion = '1.0.0'\nedition = '2021'\n",
		"greet-1.0.0/src/lib.rs": `pub const WORD: &str = "hello";`,
	}))
	m.files["/cargo/config.json"] = `{"dl": "BASE/crates", "auth-required": true}`
	m.files["/cargo/gr/ee/greet"] = fmt.Sprintf(`{"name": "greet", "vers": "1.0.0", "deps": [], "features": {}, "yanked": false, "cksum": "%x"}`, sha256.Sum256([]byte(crate)))
	m.files["/crates/greet/1.0.0/download"] = crate
}

func (m *mirror) addGem() {
	gem := tarOf(files{
		"data.tar.gz": gzipped(tarOf(files{"lib/greet.rb": "WORD = 'hello'"})),
		"metadata.gz": gzipped("--- !ruby/object:Gem::Specification\nname: greet\nversion: !ruby/object:Gem::Version\n  version: 1.0.0\nplatform: ruby\n" +
			"authors: [test]\nsummary: greets\ndate: 2020-01-01 00:00:00 Z\ndependencies: []\nfiles: [lib/greet.rb]\nrequire_paths: [lib]\nspecification_version: 4\n"),
	})
	info := fmt.Sprintf("---\n1.0.0 |checksum:%x\n", sha256.Sum256([]byte(gem)))
	m.files["/ruby/versions"] = fmt.Sprintf("created_at: 2020-01-01T00:00:00Z\n---\ngreet 1.0.0 %x\n", md5.Sum([]byte(info)))
	m.files["/ruby/info/greet"], m.files["/ruby/gems/greet-1.0.0.gem"] = info, gem
}

func (m *mirror) addConda(n *guardtest.Net) {
	const index = `"name": "greet", "version": "1.0", "build": "0", "build_number": 0, "depends": [], "noarch": "generic", "subdir": "noarch"`
	compress := exec.Command("/usr/bin/python3", "-c", "import bz2, sys; sys.stdout.buffer.write(bz2.compress(sys.stdin.buffer.read()))")
	compress.Stdin = strings.NewReader(tarOf(files{"info/index.json": "{" + index + "}", "info/files": "bin/greet\n", "bin/greet": "#!/bin/sh\necho hello\n"}))
	archive, err := compress.Output()
	guardtest.Check(n.T, err)
	m.files["/conda/noarch/greet-1.0-0.tar.bz2"] = string(archive)
	m.files["/conda/noarch/repodata.json"] = fmt.Sprintf(`{"packages": {"greet-1.0-0.tar.bz2": {%s, "size": %d, "md5": "%x"}}}`, index, len(archive), md5.Sum(archive))
}

// The writers below write to memory, and so cannot fail.

func tarOf(contents files) string {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(contents)) {
		_ = w.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: int64(len(contents[name]))})
		_, _ = w.Write([]byte(contents[name]))
	}
	_ = w.Close()
	return out.String()
}

func zipOf(contents files) string {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(contents)) {
		file, _ := w.Create(name)
		_, _ = file.Write([]byte(contents[name]))
	}
	_ = w.Close()
	return out.String()
}

func gzipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(text))
	_ = w.Close()
	return out.String()
}
