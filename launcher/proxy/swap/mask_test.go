package swap

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"

	"guard/internal/guardtest"
)

const value = "s3cr3t-s3cr3t-value"

func masked(t rapid.TB, body io.Reader) io.Reader {
	resp, err := Masked(httptest.NewRequest(http.MethodGet, "/", nil), func(*http.Request) (*http.Response, error) {
		return &http.Response{Header: http.Header{}, Body: io.NopCloser(body)}, nil
	}, value)
	if err != nil {
		t.Fatal(err)
	}
	return resp.Body
}

func TestMaskingIgnoresHowTheBodyIsCut(t *testing.T) {
	guardtest.Seed(t)
	rapid.Check(t, func(t *rapid.T) {
		pieces := rapid.SliceOf(rapid.SampledFrom([]string{value, value[:7], value[7:], value[:1], value[1:], "other", ""})).Draw(t, "pieces")
		var readers []io.Reader
		for _, piece := range pieces {
			readers = append(readers, strings.NewReader(piece))
		}
		want := strings.ReplaceAll(strings.Join(pieces, ""), value, strings.Repeat("*", len(value)))
		if err := iotest.TestReader(masked(t, iotest.DataErrReader(io.MultiReader(readers...))), []byte(want)); err != nil {
			t.Fatal(err)
		}
	})
}

func TestMaskingDoesNotHoldAnEventBack(t *testing.T) {
	const event = "data: words\n\n"
	got := make([]byte, 100)
	n, err := masked(t, io.MultiReader(strings.NewReader(event), iotest.ErrReader(io.ErrNoProgress))).Read(got)
	if string(got[:n]) != event || err != nil {
		t.Errorf("the first read gave %q and %v", got[:n], err)
	}
}
