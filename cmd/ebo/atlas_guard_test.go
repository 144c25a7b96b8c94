package main

import (
	"crypto/tls"
	"crypto/x509"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/ebo/ebo/cmd/internal/node"
)

// anonymous returns the site with a client that has no token, keeps no cookie and follows no redirect.
func (s site) anonymous() *site {
	s.bearer = ""
	s.client = &http.Client{Transport: s.client.Transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	return &s
}

func TestAtlasAdmitsOnlyItsOwnPagesWithAToken(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.run("import", m.write("s.jsonl", transcript("s", 1, 10)))
	s := m.openAtlas("--no-open").anonymous()
	status, header, body := s.send("/attempts?harness=claude&token="+s.token, "")
	if status != http.StatusOK || !strings.Contains(body, `data-next="/attempts?harness=claude"`) || header.Get("Set-Cookie") != "" {
		t.Fatalf("the link gives %d, with %v: %s", status, header, body)
	}
	if _, _, body := s.send("//other.test/?token="+s.token, ""); !strings.Contains(body, `data-next="/other.test"`) {
		t.Errorf("a link leads on to another site: %s", body)
	}
	known, scraper := "Bearer "+s.token, "Bearer "+strings.TrimSpace(string(m.read(filepath.Join(m.data, node.ScrapeTokenFile))))
	for _, c := range []struct {
		status     int
		path, form string
		headers    []string
	}{
		{200, "/api/attempts", "", []string{"Authorization", "Bearer " + s.token}},
		{200, "/api/attempts", "", []string{"Authorization", known, "Host", "localhost:8000", "Origin", "http://localhost:8000"}},
		{200, "/attempts", "", []string{"Authorization", known, "Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "document"}},
		{200, "/metrics", "", []string{"Authorization", scraper}},
		{200, "/healthz", "", nil},
		{200, "/api/review/samples", "size=20", []string{"Authorization", known, "Origin", s.origin}},

		{401, "/", "", nil}, {401, "/api/attempts", "", nil}, {401, "/metrics", "", nil}, {401, "/api/pulse", "", nil},
		{401, "/?token=wrong", "", nil}, {401, "/api/review/samples?token=" + s.token, "size=20", nil},
		{401, "/api/attempts", "", []string{"Cookie", "ebo_atlas_" + s.origin[strings.LastIndex(s.origin, ":")+1:] + "=" + s.token}},
		{401, "/api/attempts", "", []string{"Authorization", "Basic Og=="}}, {401, "/attempts", "", []string{"Sec-Fetch-Dest", "document"}},
		{401, "/api/attempts", "", []string{"Authorization", scraper}},
		{401, "/static/../api/attempts", "", nil}, {401, "/attempts/..%2Fhealthz", "", nil}, {401, "/api/native/..%2F..%2Fstatic%2Fx", "", nil},

		{403, "/api/attempts", "", []string{"Authorization", known, "Host", "other.test"}},
		{403, "/?token=" + s.token, "", []string{"Host", "localhost.other.test"}},
		{403, "/healthz", "", []string{"Host", "other.test"}},
		{403, "/api/attempts", "", []string{"Authorization", known, "Origin", "http://other.test"}},
		{403, "/api/attempts", "", []string{"Authorization", known, "Sec-Fetch-Site", "same-site", "Sec-Fetch-Dest", "script"}},
		{403, "/api/review/samples", "size=20", []string{"Authorization", known, "Origin", "http://127.0.0.1:1"}},
		{403, "/review/samples", "size=20", []string{"Authorization", known, "Origin", "null"}},
		{403, "/review/samples", "size=20", []string{"Authorization", known, "Sec-Fetch-Site", "cross-site", "Sec-Fetch-Dest", "document"}},
	} {
		status, header, body := s.send(c.path, c.form, c.headers...)
		if policy := header.Get("Content-Security-Policy"); status != c.status || !strings.HasPrefix(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
			t.Errorf("%s with %v gives %d and the policy %q, want %d", c.path, c.headers, status, policy, c.status)
		}
		if status != http.StatusOK && (strings.Contains(body, "Look around") || strings.Contains(body, s.token) || strings.Contains(body, "data-id")) {
			t.Errorf("a refusal of %s says: %s", c.path, body)
		}
	}
}

func TestAtlasGivesTheBrowserALinkThatWorksOnce(t *testing.T) {
	t.Parallel()
	if runtime.GOOS == "windows" {
		t.Skip("needs sh")
	}
	m := newMachine(t)
	browser := m.write("browser", []byte("#!/bin/sh\necho \"$1\" >opened\n"))
	check(t, os.Chmod(browser, 0o700))
	m.env = append(m.env, "BROWSER="+browser)
	s, opened := m.openAtlas().anonymous(), []byte{}
	m.eventually("the browser is opened", func() bool {
		opened, _ = os.ReadFile(filepath.Join(m.dir, "opened"))
		return len(opened) > 0
	})
	for _, want := range []int{http.StatusOK, http.StatusUnauthorized} {
		if status, _, _ := s.send(strings.TrimPrefix(strings.TrimSpace(string(opened)), s.origin), ""); status != want {
			t.Errorf("%s gives %d, want %d", opened, status, want)
		}
	}
}

func TestAtlasNeedsTLSBeyondLoopback(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	if _, stderr, code := m.try("atlas", "--no-open", "--listen", "0.0.0.0:0"); code != 2 || !strings.Contains(stderr, "needs TLS") {
		t.Errorf("exit %d: %s", code, stderr)
	}
	cert, key := m.writeCertificate()
	s, authority := m.openAtlas("--no-open", "--tls-cert", cert, "--tls-key", key), x509.NewCertPool()
	authority.AppendCertsFromPEM(m.read(cert))
	s.client.Transport = &http.Transport{TLSClientConfig: &tls.Config{RootCAs: authority}}
	if !strings.HasPrefix(s.link, "https://127.0.0.1:") {
		t.Errorf("the link is %s", s.link)
	}
	s.bearer = s.token
	s.get("/")
	if status, _, _ := s.send("/", "", "Host", "other.test"); status != http.StatusForbidden {
		t.Errorf("a name that the certificate lacks gives %d", status)
	}
}
