package provider

import (
	"net/http"
	"net/http/httptest"
	"testing"
)

// The retries are tested through the judge's backends.

func TestARedirectDoesNotLeaveHTTPS(t *testing.T) {
	secure := httptest.NewRequest(http.MethodPost, "https://localhost/", nil)
	plain := httptest.NewRequest(http.MethodPost, "http://localhost/", nil)
	if stayOnServer(plain, []*http.Request{secure}) == nil || stayOnServer(secure, []*http.Request{plain}) != nil {
		t.Error("want a redirect to HTTPS followed, and one to HTTP refused")
	}
}
