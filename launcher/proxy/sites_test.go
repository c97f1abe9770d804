package proxy

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/cgi"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/mod/sumdb"
	"golang.org/x/mod/sumdb/dirhash"
	"golang.org/x/mod/sumdb/note"

	"guard/internal/guardtest"
)

func TestMain(m *testing.M) { guardtest.Main(m) }

// signature stands for what makes a download link long.
var signature = "X-Amz-Signature=" + strings.Repeat("0123456789abcdef", 200)

func say(text string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		fmt.Fprint(w, text)
	}
}

// registry serves any npm package at version 1.0.0. @scope/top depends on so many others.
func registry(dependencies int) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		name, isTarball := strings.CutSuffix(r.URL.Path[1:], "/-/1.0.0.tgz")
		if r.Method != http.MethodGet || strings.HasPrefix(name, "@") && !isTarball && !strings.Contains(r.RequestURI, "%2f") {
			http.Error(w, "{}", http.StatusNotFound)
			return
		}
		needs := map[string]string{}
		for i := range dependencies {
			if name == "@scope/top" {
				needs[fmt.Sprint("part-", i)] = "1.0.0"
			}
		}
		manifest, _ := json.Marshal(map[string]any{
			"name": name, "version": "1.0.0", "dependencies": needs, "dist": map[string]string{"tarball": "https://" + r.Host + "/" + name + "/-/1.0.0.tgz"},
		})
		if !isTarball {
			fmt.Fprintf(w, `{"name": %q, "dist-tags": {"latest": "1.0.0"}, "versions": {"1.0.0": %s}}`, name, manifest)
			return
		}
		zipped, _ := gzip.NewWriterLevel(w, gzip.NoCompression)
		archive := tar.NewWriter(zipped)
		files := map[string]string{"package.json": string(manifest), "index.js": "console.log('installed')"}
		for i := range 10 {
			files[fmt.Sprint("lib/", i, ".js")] = strings.Repeat("//\n", 2000)
		}
		for file, text := range files {
			_ = archive.WriteHeader(&tar.Header{Name: "package/" + file, Size: int64(len(text)), Mode: 0o644})
			_, _ = io.WriteString(archive, text)
		}
		_, _ = archive.Close(), zipped.Close()
	}
}

// goModules serves one module from modules.test and its checksum from sums.test, and returns the value for GOSUMDB.
func goModules(t *testing.T, n *guardtest.Net) string {
	const prefix, goMod = "example.test/lib@v1.0.0/", "module example.test/lib\n"
	files := map[string]string{prefix + "go.mod": goMod, prefix + "lib.go": "package lib\n", "go.mod": goMod}
	open := func(name string) (io.ReadCloser, error) {
		return fstest.MapFS{name: {Data: []byte(files[name])}}.Open(name)
	}
	names := []string{prefix + "go.mod", prefix + "lib.go"}
	var zipped bytes.Buffer
	archive := zip.NewWriter(&zipped)
	for _, name := range names {
		file, _ := archive.Create(name)
		_, _ = io.WriteString(file, files[name])
	}
	guardtest.Check(t, archive.Close())
	mux := http.NewServeMux()
	for path, text := range map[string]string{"list": "v1.0.0\n", "v1.0.0.info": `{"Version": "v1.0.0"}`, "v1.0.0.mod": goMod, "v1.0.0.zip": zipped.String()} {
		mux.Handle("/example.test/lib/@v/"+path, say(text))
	}
	n.Site("modules.test", mux)

	signer, verifier, err := note.GenerateKey(rand.Reader, "sums.test")
	guardtest.Check(t, err)
	n.Site("sums.test", sumdb.NewServer(sumdb.NewTestServer(signer, func(path, version string) ([]byte, error) {
		whole, _ := dirhash.Hash1(names, open)
		mod, err := dirhash.Hash1([]string{"go.mod"}, open)
		return fmt.Appendf(nil, "%s %s %s\n%[1]s %[2]s/go.mod %[4]s\n", path, version, whole, mod), err
	})))
	return verifier
}

const largeFile = "the large file\n"

// forge serves the repository /o/r.git, which takes pushes and has one file in LFS, stored behind a signed link.
func forge(t *testing.T, n *guardtest.Net) http.Handler {
	server, id := guardtest.New(t), fmt.Sprintf("%x", sha256.Sum256([]byte(largeFile)))
	server.Write(".gitattributes", "*.bin filter=lfs -text\n")
	server.Write("large.bin", fmt.Sprintf("version https://git-lfs.github.com/spec/v1\noid sha256:%s\nsize %d\n", id, len(largeFile)))
	// Enough branches that git compresses its request.
	server.Repo().Sh(`for i in $(seq 30); do git branch b$i $(git commit-tree -m $i -p HEAD HEAD^{tree}); done
		git clone -q --bare . ~/o/r.git && git -C ~/o/r.git config http.receivepack true`).Succeeds()
	grant := "RemoteAuth " + strings.Repeat("x", maxHeaders)
	n.Site("storage.test", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.RawQuery == signature && r.Header.Get("Authorization") == grant {
			fmt.Fprint(w, largeFile)
		}
	}))
	mux := http.NewServeMux()
	mux.Handle("/", &cgi.Handler{Path: guardtest.Tool(t, "git"), Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + server.Home, "GIT_HTTP_EXPORT_ALL=1"}})
	mux.HandleFunc("POST /o/r.git/info/lfs/objects/batch", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/vnd.git-lfs+json")
		fmt.Fprintf(w, `{"objects": [{"oid": %q, "size": %d, "actions": {"download": {"href": %q, "header": {"Authorization": %q}}}}]}`,
			id, len(largeFile), "https://storage.test/"+id+"?"+signature, grant)
	})
	return mux
}
