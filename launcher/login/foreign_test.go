package login

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"guard/launcher/proxy/swap"
)

func TestOnlyPlaceholdersReachAProvider(t *testing.T) {
	ours := swap.Placeholder("ours")
	for _, c := range []struct {
		uri, header, value string
		passes             bool
	}{
		{"/", "Authorization", "Bearer " + ours, true},
		{"/", "Authorization", "Bearer head.claims." + ours, true},
		{"/?key=" + ours, "Cookie", "session=theirs; __cf_bm=1", true},
		{"/", "Authorization", "Bearer theirs", false},
		{"/", "Authorization", "Bearer theirs " + ours, false},
		{"/", "X-Goog-Api-Key", "theirs", false},
		{"/?key=theirs", "X-Goog-Api-Key", ours, false},
		{"/x/../create_API_key", "X-Api-Key", ours, false},
	} {
		req := httptest.NewRequest(http.MethodPost, c.uri, nil)
		req.Header.Set(c.header, c.value)
		_, err := refuseForeign(req, func(req *http.Request) (*http.Response, error) {
			if cookie := req.Header.Get("Cookie"); c.header == "Cookie" && cookie != "__cf_bm=1" {
				t.Errorf("the cookies were %q", cookie)
			}
			return &http.Response{}, nil
		})
		if (err == nil) != c.passes {
			t.Errorf("%v: %v", c, err)
		}
	}
}

func TestNoSpellingGetsPastTheTokenEndpoint(t *testing.T) {
	for _, uri := range []string{"/v1/oauth//token", "/v1/./oauth/token", "/V1/OAuth/Token", "/v1/oauth/token/", "/v1/oauth/Revoke/"} {
		_, err := (&keeper{service: claude()}).tokenEndpoint(httptest.NewRequest(http.MethodPost, uri, nil), func(*http.Request) (*http.Response, error) {
			return &http.Response{}, nil
		})
		if err == nil {
			t.Errorf("%s was sent on", uri)
		}
	}
}
