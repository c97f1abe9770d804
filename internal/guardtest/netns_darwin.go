package guardtest

import "testing"

// Isolate skips the test: macOS has no network namespaces.
func Isolate(t testing.TB) *Net {
	t.Skip("needs Linux")
	return newNet(t, "", nil)
}
