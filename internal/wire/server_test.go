package wire

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"guard/internal/hint"
)

const (
	echo  Op[string, string] = "echo"
	stall Op[Empty, Empty]   = "stall"
)

func serve(t testing.TB, dir string) {
	s := new(Server)
	Handle(s, echo, func(_ context.Context, text string) (string, error) {
		if text == "fail" {
			return "", hint.Errorf("next", "cause")
		}
		return text, nil
	})
	Handle(s, stall, func(ctx context.Context, _ Empty) (Empty, error) {
		<-ctx.Done()
		return Empty{}, nil
	})
	if err := errors.Join(os.MkdirAll(dir, 0o700), s.Listen(dir)); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
}

func shortDir(t testing.TB) string {
	dir, err := os.MkdirTemp("/tmp", "wire")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

func stillAnswers(t testing.TB, dir string) {
	t.Helper()
	if got, err := echo.Call(dir, "a\nb"); got != "a\nb" || err != nil {
		t.Fatalf("got %q, %v", got, err)
	}
}

func TestCall(t *testing.T) {
	dir := shortDir(t)
	if runtime.GOOS == "linux" {
		dir = filepath.Join(dir, strings.Repeat("long", 40))
	}
	serve(t, dir)
	stillAnswers(t, dir)
	if _, err := echo.Call(dir, "fail"); err == nil || err.Error() != "cause" || hint.Next(err) != "next" {
		t.Errorf("got %v", err)
	}
	if _, err := Op[Empty, Empty]("other").Call(dir, Empty{}); err == nil || !strings.Contains(err.Error(), "does not offer") {
		t.Errorf("got %v", err)
	}
}

func TestFloodsAndStallsBlockNothing(t *testing.T) {
	dir := shortDir(t)
	serve(t, dir)
	for range 100 {
		conn, err := stall.Open(dir, Empty{})
		if err != nil {
			continue // dropped already
		}
		defer conn.Close()
	}
	part := append([]byte("echo\n"), make([]byte, MaxRequest-10)...)
	for range 200 {
		conn, err := net.Dial("unix", SocketPath(dir))
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		_, _ = conn.Write(part)
	}
	stillAnswers(t, dir)
	var memory runtime.MemStats
	runtime.GC()
	if runtime.ReadMemStats(&memory); memory.HeapAlloc > 2*maxUnread*MaxRequest {
		t.Errorf("the server holds %d MB", memory.HeapAlloc>>20)
	}
}

func FuzzServer(f *testing.F) {
	dir := shortDir(f)
	serve(f, dir)
	for _, seed := range []string{"", "echo\n\"a\"\n", "echo\n{\n", "\n\n", "echo\n" + strings.Repeat("[", 20000) + "\n"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		conn, err := net.Dial("unix", SocketPath(dir))
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		if _, _ = conn.Write(data); !strings.HasPrefix(string(data), "stall\n") {
			_ = conn.(*net.UnixConn).CloseWrite()
			_, _ = io.Copy(io.Discard, conn)
		}
		stillAnswers(t, dir)
	})
}
