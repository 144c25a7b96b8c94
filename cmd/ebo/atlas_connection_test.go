package main

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

func TestAtlasLeavesAStoppedNodeAlone(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	s := m.atlas()
	s.get("/healthz")
	m.run("stop")
	for _, path := range []string{"/healthz", "/operations", "/api/attempts"} {
		if status, _, body := s.send(path, ""); status != http.StatusServiceUnavailable {
			t.Errorf("without a node, %s gives %d: %s", path, status, body)
		}
	}
	if metrics := s.get("/metrics"); !strings.Contains(metrics, "\nebo_up 0\n") {
		t.Errorf("without a node, /metrics gives:\n%s", metrics)
	}
	if _, err := os.Stat(filepath.Join(m.data, "running.json")); err == nil {
		t.Error("a request has started a node")
	}
	m.run("status")
	s.get("/attempts")
	s.get("/healthz")
}

func TestBrowserSaysThatItsNodeOrAtlasIsGone(t *testing.T) {
	t.Parallel()
	requireTool(t, chromiumVariable, "Chromium")
	m := newMachine(t)
	m.run("import", m.write("s.jsonl", transcript("s", 1, 10)))
	s := m.atlas()
	s.restarts = true
	b := s.browse()
	gone := func(says string) {
		t.Helper()
		b.expect("#connection:not([hidden])", says)
		b.expect(".last-seen #connection", "last seen")
		b.await(`!/Healthy|current|Live/.test(document.body.innerText)`)
	}
	back := func() {
		t.Helper()
		b.await(element("#connection[hidden]") + ` && !` + element(".last-seen"))
	}
	suspend := func(process *os.Process, says string) {
		t.Helper()
		check(t, process.Signal(syscall.SIGSTOP))
		defer func() { _ = process.Signal(syscall.SIGCONT) }()
		gone(says)
	}

	b.open("/operations")
	b.expect("#health", "Healthy")
	m.run("stop")
	gone("The node has stopped")
	node := m.node()
	back()
	b.expect("#health", "Healthy")
	suspend(node, "The node does not answer")
	back()

	// A page that is opened meanwhile says why it is empty, and appears once the node is back.
	m.run("stop")
	b.open("/attempts")
	b.expect("main", "The node has stopped")
	m.run("status")
	b.expect("#total", "1")

	// This page does not keep itself up to date.
	b.open("/compare/pair?a=s&b=s")
	suspend(s.process.Process, "The Atlas does not answer")
	back()
	s.process.end(os.Interrupt)
	gone("The Atlas has stopped")
}
