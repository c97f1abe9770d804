package flat_test

import (
	"encoding/json"
	"reflect"
	"testing"

	"guard/internal/flat"
	"guard/internal/guardtest"
	"guard/presets"
)

type sample struct {
	On      bool
	Count   int64
	Port    uint16
	Path    string
	Next    *sample
	Lists   map[string][]string
	Skipped string `json:"-"`
}

func TestRoundTripAndDamage(t *testing.T) {
	want := sample{true, -5, 65535, "not \xff UTF-8", &sample{Count: 1}, map[string][]string{"a": {"", "b"}, "": nil}, "left out"}
	data := flat.Marshal(&want)
	var got sample
	guardtest.Check(t, flat.Unmarshal(data, &got))
	if want.Skipped = ""; !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	for i := range data {
		if flat.Unmarshal(data[:i], new(sample)) == nil {
			t.Errorf("took the first %d bytes for the whole", i)
		}
	}
	if flat.Unmarshal(data, new(struct{ On bool })) == nil || flat.Unmarshal([]byte(`{"On": true}`), new(sample)) == nil {
		t.Error("took data of another shape")
	}
}

func TestPolicyArrivesAsByJSON(t *testing.T) {
	w := guardtest.New(t).Repo()
	w.Presets("presets:\n  claude:\n    ports: [1]\n    secrets: {A: [a.example]}\n    wrappers: {a: {run: [/bin/true], min-interval: 1s}}\n")
	policy := w.Policy("strict", "github")
	var got presets.Policy
	guardtest.Check(t, flat.Unmarshal(flat.Marshal(policy), &got))
	sent, _ := json.Marshal(policy)
	if arrived, err := json.Marshal(got); err != nil || string(arrived) != string(sent) {
		t.Errorf("got %s (%v)\nwant %s", arrived, err, sent)
	}
}

func FuzzUnmarshal(f *testing.F) {
	f.Add(flat.Marshal(&sample{Path: "a", Lists: map[string][]string{"a": {"b"}}}))
	f.Fuzz(func(t *testing.T, data []byte) {
		var value sample
		if flat.Unmarshal(data, &value) == nil {
			guardtest.Check(t, flat.Unmarshal(flat.Marshal(&value), new(sample)))
		}
	})
}

func BenchmarkUnmarshalPolicy(b *testing.B) {
	data := flat.Marshal(guardtest.New(b).Policy())
	for b.Loop() {
		guardtest.Check(b, flat.Unmarshal(data, new(presets.Policy)))
	}
}
