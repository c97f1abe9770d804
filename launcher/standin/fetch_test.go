package standin_test

import (
	"bytes"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"guard/internal/guardtest"
)

func TestFetchWorksByDefault(t *testing.T) {
	t.Parallel()
	guardtest.OnHosts(t, guardtest.Hosts(), func(t *testing.T, w *guardtest.World) {
		withOrigin(w).Sh("git push -q origin main:gone").Succeeds()
		theirs := peerPushes(w)
		w.Sh("cd ~/peer && git tag -am v1 v1 && git tag light && git push -q --tags origin :gone main:gone2 && " + commit + " && git push -q origin HEAD:refs/pull/7/head").Succeeds()
		const shown = "git remote -v; git remote get-url origin; git ls-remote --symref; cat .git/config"
		same(t, "what git shows", w.Confined(shown).Succeeds().Stdout, w.Sh(shown).Stdout)
		w.Confined("! cat ~/origin.git/HEAD && git pull --prune && git fetch origin pull/7/head:pr && git remote show origin").Succeeds().Says("HEAD branch: main")
		same(t, "the branch and tags", out(w, "git rev-parse main v1^{} light"), strings.Join([]string{theirs, theirs, theirs}, "\n"))
		same(t, "the pull request", out(w, "git rev-parse pr"), out(w, "git -C ~/peer rev-parse HEAD"))
		same(t, "the remote's branches", out(w, "ls .git/refs/remotes/origin | grep gone"), "gone2")
	})
}

func TestShallowAndPartialFetch(t *testing.T) {
	w := withOrigin(world(t))
	old := peerPushes(w)
	peerPushes(w)
	peerPushes(w)
	w.Sh(`git -C ~/origin.git config uploadpack.allowFilter true && git init -q ../shallow && git -C ../shallow remote add origin "file://$HOME/origin.git" &&
		git clone -q --filter=blob:none "file://$HOME/origin.git" ../partial`).Succeeds()
	w.Dir = w.Path("~/code/shallow")
	const count = " && git rev-list --count origin/main"
	same(t, "the depths", w.Confined("git fetch -q --depth 1"+count+" && git fetch -q --deepen 1"+count+" && git fetch -q origin "+old+" && git fetch -q --unshallow"+count).Succeeds().Stdout, "1\n2\n4\n")
	w.Dir = w.Path("~/code/partial")
	same(t, "a blob fetched on demand", w.Confined("git show "+old+":peer.txt").Succeeds().Stdout, w.Sh("git -C ~/peer show "+old+":peer.txt").Stdout)
}

func TestOtherRepositoriesAndRemotesAreLeftAlone(t *testing.T) {
	w := withOrigin(world(t))
	w.Confined(`git clone -q . "$TMPDIR/copy" && git init -q "$TMPDIR/empty" && test -z "$(git -C "$TMPDIR/empty" remote)" &&
		(cd "$TMPDIR/copy" && git pull -q && ` + commit + ` && git branch side) &&
		git remote set-url origin "$TMPDIR/copy" && git fetch origin side && git push origin main:pushed`).Succeeds()
	fails(t, w.Confined("git remote set-url origin ~/peer && git fetch"))
}

func TestRemoteCanBeRenamedAndRemoved(t *testing.T) {
	w := withOrigin(world(t))
	theirs := peerPushes(w)
	w.Confined(`listed() { until test "$(git remote)" = "$1"; do sleep 0.01; done; }
		git remote rename origin upstream && listed upstream && git fetch --all && git merge && git remote remove upstream && listed "" && git fetch --all`).Succeeds()
	same(t, "after the merge", out(w, "git rev-parse HEAD"), theirs)
}

func TestSubmoduleFetchesFromItsOwnRemote(t *testing.T) {
	w := withOrigin(world(t))
	w.Sh("git clone -q --bare ~/origin.git ~/lib.git && git -c protocol.file.allow=always submodule add -q ~/lib.git vendor/lib").Succeeds()
	theirs := peerPushes(w)
	w.Sh("git -C ~/peer push -q ~/lib.git main").Succeeds()
	w.Confined("git submodule update --remote").Succeeds()
	same(t, "the submodule", out(w, "git -C vendor/lib rev-parse HEAD"), theirs)
}

// forge serves ~/origin.git over HTTPS to whoever has the password, and keeps all that it is sent.
type forge struct {
	url   string
	mu    sync.Mutex
	heard bytes.Buffer
}

const password = "hunter2-not-for-the-sandbox"

func newForge(w *guardtest.World) *forge {
	f := new(forge)
	backend := &cgi.Handler{Path: guardtest.Tool(w.T, "git"), Args: []string{"http-backend"}, Stderr: io.Discard,
		Env: []string{"GIT_PROJECT_ROOT=" + w.Home, "GIT_HTTP_EXPORT_ALL=1", "REMOTE_USER=test"}}
	server := httptest.NewTLSServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		f.mu.Lock()
		fmt.Fprintln(&f.heard, r.URL, r.Header, string(body))
		f.mu.Unlock()
		if _, given, _ := r.BasicAuth(); given != password {
			rw.Header().Set("WWW-Authenticate", `Basic realm="git"`)
			rw.WriteHeader(http.StatusUnauthorized)
			return
		}
		r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
		backend.ServeHTTP(rw, r)
	}))
	w.T.Cleanup(server.Close)
	f.url = server.URL + "/origin.git"
	w.Write("~/ca.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})))
	w.Write("~/.git-credentials", strings.Replace(server.URL, "://", "://test:"+password+"@", 1)+"\n")
	// The login holds only for this folder of projects.
	w.Write("~/work.gitconfig", "[credential]\n\thelper = store\n")
	w.Sh(`git config --global includeIf.gitdir:~/code/.path work.gitconfig && git config --global http.sslCAInfo ~/ca.pem && git remote set-url origin ` + f.url).Succeeds()
	return f
}

func (f *forge) hasHeard(text string) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return strings.Contains(f.heard.String(), text)
}

// exchange pulls a colleague's commit and pushes one on top, from a sandbox that cannot read the credential.
func exchange(w *guardtest.World, credential string) {
	w.T.Helper()
	theirs := peerPushes(w)
	w.Confined("! cat " + credential + " && git pull").Succeeds()
	same(w.T, "after the pull", out(w, "git rev-parse HEAD"), theirs)
	pushing(w, commit+" && guard push").Succeeds()
	same(w.T, "after the push", originMain(w), out(w, "git rev-parse HEAD"))
}

func TestPrivateHTTPS(t *testing.T) {
	w := withOrigin(world(t))
	f := newForge(w)
	exchange(w, "~/.git-credentials")

	// Everything here reaches the forge when git talks to it directly.
	leaks := func(mark string) string {
		return fmt.Sprintf(`git fetch origin %[1]s; git fetch -o %[1]s origin; git -c http.extraHeader='X: %[1]s' fetch; git fetch --upload-pack=%[1]s;
			git fetch origin $(printf %[1]s | git hash-object --stdin); git push origin HEAD:refs/heads/%[1]s; git archive --remote=origin %[1]s; true`, mark)
	}
	w.Sh(leaks("plain")).Succeeds()
	same(t, "heard without guard", f.hasHeard("server-option=plain") && f.hasHeard("ref-prefix plain"), true)
	peerPushes(w)
	w.Confined(commit + "; " + leaks("smuggled") + "; git fetch").Succeeds()
	for _, text := range []string{"smuggled", out(w, "printf smuggled | git hash-object --stdin"), out(w, "git rev-parse HEAD")} {
		same(t, "heard "+text, f.hasHeard(text), false)
	}

	w.Write("~/.git-credentials", "")
	fails(t, w.Confined("git fetch")).Says("outside the sandbox", "could not read Username")
}

func TestSSH(t *testing.T) {
	w := withOrigin(world(t))
	w.Sh(`mkdir ~/.ssh && cd ~/.ssh && ssh-keygen -qt ed25519 -N '' -f key && ssh-keygen -qt ed25519 -N '' -f host && echo "forge $(cat host.pub)" > known`).Succeeds()
	dir := w.Path("~/.ssh")
	config := w.Write("~/.ssh/sshd_config", fmt.Sprintf("HostKey %[1]s/host\nAuthorizedKeysFile %[1]s/key.pub\nStrictModes no\nUsePAM no\nSetEnv HOME=%s\n", dir, w.Home))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	guardtest.Check(t, err)
	t.Cleanup(func() { listener.Close() })
	sshd := guardtest.Tool(t, "/usr/sbin/sshd")
	_ = os.MkdirAll("/run/sshd", 0o755) // sshd needs it only as root
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			socket, _ := conn.(*net.TCPConn).File()
			cmd := exec.Command(sshd, "-i", "-f", config)
			cmd.Stdin, cmd.Stdout = socket, socket
			go func() { _, _, _ = cmd.Run(), socket.Close(), conn.Close() }()
		}
	}()
	// ssh finds its own config through the password database, and not through HOME.
	w.Write("~/.ssh/config", fmt.Sprintf("Host forge\nHostName 127.0.0.1\nPort %d\nHostKeyAlias forge\nIdentityFile %[2]s/key\nIdentitiesOnly yes\nUserKnownHostsFile %[2]s/known\n",
		listener.Addr().(*net.TCPAddr).Port, dir))
	w.Sh(`git config --global core.sshCommand "ssh -F $HOME/.ssh/config" && git remote set-url origin "forge:$HOME/origin.git" && git fetch`).Succeeds()
	exchange(w, "~/.ssh/key")
}
