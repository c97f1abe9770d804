package presets

import "testing"

func TestBelow(t *testing.T) {
	for _, c := range []struct {
		path, dir, name string
		ok              bool
	}{
		{"/a/b/c", "/a", "b/c", true},
		{"/a/b", "/", "a/b", true},
		{"/a", "/a", "/a", false},
		{"/", "/", "/", false},
		{"/ab", "/a", "/ab", false},
	} {
		if name, ok := Below(c.path, c.dir); name != c.name || ok != c.ok {
			t.Errorf("Below(%q, %q) = %q, %v", c.path, c.dir, name, ok)
		}
	}
}
