package snapshot

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"guard/internal/guardtest"
	"guard/internal/undo/scope"
	"guard/internal/wire"
)

func TestRequestsFitTheSocket(t *testing.T) {
	var many []string
	for i := range 100_000 {
		many = append(many, fmt.Sprintf("/project/logs/%d.log", i))
	}
	for _, c := range []struct{ paths, want []string }{
		{many, []string{"/project/logs"}},
		{[]string{"/project/latin\xe9", `/project/"quoted"`}, []string{"/project/latin\xe9", `/project/"quoted"`}},
	} {
		body, err := json.Marshal(shrink(wire.Save{Scope: scope.Scope{Paths: c.paths}}))
		guardtest.Check(t, err)
		var got wire.Save
		if guardtest.Check(t, json.Unmarshal(body, &got)); !slices.Equal(got.Scope.Paths, c.want) {
			t.Errorf("want %q, got %.200q", c.want, body)
		}
	}
}
