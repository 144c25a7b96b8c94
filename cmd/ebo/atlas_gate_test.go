package main

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"github.com/ebo/ebo/producers/gate"
)

// gateFile returns the id of the latest gate run, and the hash of its first file.
func (s *site) gateFile() (run, digest string) {
	run = idInURL.FindString(s.get("/api/gates"))
	return run, regexp.MustCompile(`"sha256":"(\w+)"`).FindStringSubmatch(s.get("/api/gates/" + run))[1]
}

func TestBrowserOpensAGatesOutputAndArtifactsAsText(t *testing.T) {
	t.Parallel()
	requireTool(t, chromiumVariable, "Chromium")
	g := newGateMachine(t, "sh ../check.sh; exit")
	markup, image := "<h1 id=rendered><script>window.ran = 1</script>", "\x89PNG\x00"
	digests := map[string]string{}
	var artifacts []string
	for name, content := range map[string]string{"page.html": markup, "shot.png": image} {
		path := ".codex/verification/" + name
		g.write(path, []byte(content))
		digests[name] = fmt.Sprintf("%x", sha256.Sum256([]byte(content)))
		artifacts = append(artifacts, fmt.Sprintf(`{"type":"file","path":%q,"sha256":%q}`, path, digests[name]))
	}
	g.write("../check.sh", fmt.Appendf(nil, `seq 100000 >&2; echo '{"status":"passed","criteria":["greets"],"artifacts":[%s]}'`, strings.Join(artifacts, ",")))
	g.run("gate", "plan", "approved", "--by", "human", "--allow-dirty")
	g.run("gate", "start")
	g.run("gate", "init")
	g.run("gate", "run")
	run := g.latest().ID
	held := g.start(g.hook(bashCall("git push"), "--wait", "1m"), "")
	defer func() { _ = held.Process.Kill() }()

	b := g.atlas().browse()
	b.open("/gates")
	b.expect("#waiting", "repo, since")
	b.click(".what a")
	b.expect("#scope", "packaging")
	open := func(name, says string) {
		t.Helper()
		b.click(`#checks a[href*="` + name + `"]`)
		b.expect("#drawer[open]", says)
		b.press(kb.Escape)
	}
	open(digests["page.html"], markup)
	open(digests["shot.png"], "not text")
	stderr := g.run("gate", "evidence", "unit", "stderr")
	digests["stderr"] = fmt.Sprintf("%x", sha256.Sum256([]byte(stderr)))
	open(digests["stderr"], "only the start of the file")
	if b.value(`window.ran ?? `+element("#rendered")) != "null" {
		t.Error("an artifact was rendered")
	}
	files := "/api/gates/" + run + "/files/"
	for name, want := range map[string]string{"page.html": markup, "stderr": stderr} {
		_, header, body := b.send(files+digests[name]+"/bytes", "")
		if body != want || header.Get("Content-Type") != "application/octet-stream" || !strings.HasPrefix(header.Get("Content-Disposition"), "attachment") {
			t.Errorf("%s is sent as %v: %.80s", name, header, body)
		}
	}

	// The policy is a blob too, but no file of the run. Nothing masks a blob, so an analyst gets none.
	policy := fmt.Sprintf("%x", sha256.Sum256(g.read(g.dir+"/"+gate.PolicyFile)))
	if status, _, _ := b.send(files+policy, ""); status != http.StatusNotFound {
		t.Errorf("another blob gives %d", status)
	}
	analyst := g.openAtlas("--no-open", "--server", strings.TrimSpace(g.run("url", "--role", "analyst")))
	analyst.bearer = analyst.token
	for _, path := range []string{"", "/bytes"} {
		if status, _, body := analyst.send(files+digests["page.html"]+path, ""); status != http.StatusForbidden {
			t.Errorf("an analyst gets %d: %s", status, body)
		}
	}
}
