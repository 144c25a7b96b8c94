//go:build unix

package main

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/ebo/ebo/cmd/internal/node"
)

func TestASuspendedNodeIsNamedAndCanBeStopped(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	h := m.writeHistory(2)
	m.run("import", h.dir)
	process := m.node()
	check(t, process.Signal(syscall.SIGSTOP))
	t.Cleanup(func() { _ = process.Signal(syscall.SIGCONT) })
	m.expectFailure(fmt.Sprintf("its process, %d, may be suspended", process.Pid), "report")
	if said := m.run("stop"); !strings.Contains(said, "has stopped") {
		t.Errorf("stop says %q", said)
	}
	m.expectOnce(h)
}

func TestACommandOfAnotherBuildWaitsForARunningImport(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	before := jsonRows[node.Status](m, "status")[0]
	cmd := m.command("import", "-")
	input, err := cmd.StdinPipe()
	check(t, err)
	importer := m.start(cmd, "")
	// The pipe holds less than this, so the import is under way once it is written.
	text := transcript("piped", 40, 8000)
	_, err = input.Write(text[:len(text)-10])
	check(t, err)
	other := m.start(m.program("ebo-next", "status"), "waiting for another command")
	_, err = input.Write(text[len(text)-10:])
	check(t, err)
	check(t, input.Close())
	check(t, importer.Wait())
	check(t, other.Wait())
	m.ebo = "ebo-next"
	if after := jsonRows[node.Status](m, "status")[0]; after.PID == before.PID {
		t.Error("the node was not replaced")
	}
	m.run("show", "piped")
}
