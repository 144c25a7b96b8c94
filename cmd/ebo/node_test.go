//go:build unix

package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ebo/ebo/contracts/query"
)

func TestASuspendedNodeIsNamedAndCanBeStopped(t *testing.T) {
	t.Parallel()
	for name, ready := range map[string]bool{"when it is ready": true, "before it is ready": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := newMachine(t)
			h := m.writeHistory(2)
			m.run("import", h.dir)
			process := m.node()
			check(t, process.Signal(syscall.SIGSTOP))
			t.Cleanup(func() { _ = process.Signal(syscall.SIGCONT) })
			if !ready {
				// A node that starts or stops holds the folder without this file.
				check(t, os.Remove(filepath.Join(m.data, "running.json")))
			}
			m.expectFailure(fmt.Sprintf("its process, %d, may be suspended", process.Pid), "report")
			if said := m.run("stop"); !strings.Contains(said, "has stopped") {
				t.Errorf("stop says %q", said)
			}
			m.expectOnce(h)
		})
	}
}

func TestACommandOfAnotherBuildWaitsForARunningImport(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	before := jsonRows[query.NodeStatus](m, "status")[0]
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
	if after := jsonRows[query.NodeStatus](m, "status")[0]; after.PID == before.PID {
		t.Error("the node was not replaced")
	}
	m.run("show", "piped")
}

func TestAReadOnlyFolderIsVerifiedAndBackedUp(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	h := m.writeHistory(2)
	m.run("import", h.dir)
	m.run("stop")
	// Root may write whatever the modes say, so the test also looks at what has changed.
	describe := func(folder, file fs.FileMode) (all []string) {
		check(t, filepath.Walk(m.data, func(path string, info fs.FileInfo, err error) error {
			if err != nil {
				return err
			}
			all = append(all, fmt.Sprint(path, info.Size(), info.ModTime()))
			if info.IsDir() {
				return os.Chmod(path, folder)
			}
			return os.Chmod(path, file)
		}))
		return all
	}
	before := describe(0o500, 0o400)
	t.Cleanup(func() { describe(0o700, 0o600) })
	if v := jsonRows[query.LogVerification](m, "verify")[0]; v.Bytes != h.bytes {
		t.Errorf("%d of %d bytes were verified", v.Bytes, h.bytes)
	}
	m.run("log", "backup", "backup")
	if diff := cmp.Diff(before, describe(0o500, 0o400)); diff != "" {
		t.Error(diff)
	}
	restored := newMachine(t)
	restored.run("log", "restore", filepath.Join(m.dir, "backup"))
	restored.expectOnce(h)
}
