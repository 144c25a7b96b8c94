package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"

	"github.com/ebo/ebo/cmd/internal/node"
)

// otherPortServer is a server on another port, which records what a browser sends it.
type otherPortServer struct {
	url      string
	mu       sync.Mutex
	received []http.Header
}

func startOtherPortServer(t *testing.T, page string) *otherPortServer {
	n := &otherPortServer{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		n.mu.Lock()
		defer n.mu.Unlock()
		n.received = append(n.received, r.Header.Clone())
		fmt.Fprint(w, "<!doctype html><link rel=icon href=/icon>", page)
	}))
	t.Cleanup(server.Close)
	n.url = server.URL
	return n
}

func TestBrowserSendsAnotherPortNothingThatOpensTheAtlas(t *testing.T) {
	t.Parallel()
	requireTool(t, chromiumVariable, "Chromium")
	m := newMachine(t)
	m.run("import", m.write("s.jsonl", transcript("s", 1, 10)))
	s := m.atlas()
	other := startOtherPortServer(t, `<a id=back href="`+s.origin+`/attempts/s">back</a>`)
	b := s.browse(other.url)
	b.value(`location.assign("` + other.url + `/attempts/s")`)
	b.await(element("#back"))
	if cookies := b.value("document.cookie"); cookies != "" {
		t.Errorf("the other port's page reads the cookies %q", cookies)
	}
	b.click("#back")
	b.expect(".step.prompt", "Look around")

	other.mu.Lock()
	defer other.mu.Unlock()
	if len(other.received) == 0 {
		t.Fatal("the other port was sent nothing")
	}
	for _, header := range other.received {
		var replayed []string
		for name, values := range header {
			// These would have the request refused whatever else it has.
			if !strings.HasPrefix(name, "Sec-Fetch-") && name != "Origin" {
				replayed = append(replayed, name, strings.Join(values, "; "))
			}
		}
		status, _, _ := s.anonymous().send("/api/attempts", "", replayed...)
		if status != http.StatusUnauthorized || header.Get("Authorization") != "" || strings.Contains(fmt.Sprint(header), s.token) {
			t.Errorf("the other port was sent %v, which gives %d", header, status)
		}
	}
}

func TestBrowserKeepsItsLinksAcrossARestartOfTheAtlas(t *testing.T) {
	t.Parallel()
	requireTool(t, chromiumVariable, "Chromium")
	m := newMachine(t)
	m.run("import", m.write("s.jsonl", transcript("s", 3, 10)))
	event := m.ids("events", "s", "--kind", "prompt")[0]
	step := "/attempts/s?event=" + event + "#" + event
	s := m.atlas()
	s.restarts = true
	restart := func() {
		s.process.end(os.Interrupt)
		s = m.openAtlas("--no-open", "--listen", strings.TrimPrefix(s.origin, "http://"))
	}
	b := s.browse()
	b.open("/review/calibration")

	restart()
	b.open(step)
	b.expect(".aimed", "Look around")
	b.await(`location.href === "` + s.origin + step + `"`)

	downloads := t.TempDir()
	_, err := chromedp.Call(b.ctx, cdpbrowser.SetDownloadBehavior, cdpbrowser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: downloads})
	check(t, err)
	b.value(element("a[download]") + ".click()")
	m.eventually("the source is downloaded", func() bool {
		files, _ := filepath.Glob(filepath.Join(downloads, "*"))
		if len(files) != 1 {
			return false
		}
		content, _ := os.ReadFile(files[0])
		return string(content) == string(transcript("s", 3, 10))
	})

	// A page that stays open goes on by itself.
	restart()
	m.run("label", "s", "late=arrival")
	b.expect("#details", "arrival")

	b.open("/review/calibration")
	check(t, os.Remove(filepath.Join(m.data, node.AtlasSecretFile)))
	restart()
	b.open(step)
	b.await(element("#entrance") + `?.checkVisibility() && !document.body.textContent.includes("Look around")`)
}
