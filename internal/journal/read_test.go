package journal

import (
	"bytes"
	"os"
	"strconv"
	"strings"
	"testing"
)

func TestNewestSurvivesDamage(t *testing.T) {
	dir := t.TempDir()
	for _, err := range Newest(dir) {
		t.Fatalf("a project with no journal gave an entry, or %v", err)
	}
	const count = 600
	damage := map[int]string{3: `{"v":1,"time":"20`, 200: "\r\n\n[1]\n{}\n", 400: strings.Repeat("\x00", 3*window), count - 1: `{"v":1,"kind":"refu`}
	for i := range count {
		e := Entry{Kind: Refused, Subject: strconv.Itoa(i), Reason: `{"v":` + strings.Repeat("\x01", i*7%maxField)}
		if err := Append(dir, e, strings.Clone); err != nil {
			t.Fatal(err)
		}
		f, err := os.OpenFile(Path(dir), os.O_WRONLY|os.O_APPEND, 0)
		if err == nil {
			_, err = f.WriteString(damage[i])
		}
		if err != nil || f.Close() != nil {
			t.Fatal(err)
		}
	}
	want := count
	for e, err := range Newest(dir) {
		if want--; err != nil || e.Subject != strconv.Itoa(want) {
			t.Fatalf("want entry %d, got %q and %v", want, e.Subject, err)
		}
	}
	if want != 0 {
		t.Errorf("the first %d entries are missing", want)
	}
}

func BenchmarkMillionLines(b *testing.B) {
	dir := b.TempDir()
	line := `{"v":1,"time":"2027-01-02T10:00:00Z","run":"1a2b3c4d","kind":"refused","source":"proxy","rule":"net.method","subject":"POST https://example.com/a"}`
	if err := os.WriteFile(Path(dir), bytes.Repeat([]byte(line+"\n"), 1_000_000), 0o600); err != nil {
		b.Fatal(err)
	}
	for _, most := range []int{50, 1_000_000} {
		b.Run(strconv.Itoa(most), func(b *testing.B) {
			for b.Loop() {
				left := most
				for range Newest(dir) {
					if left--; left == 0 {
						break
					}
				}
			}
		})
	}
}
