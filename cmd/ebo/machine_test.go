package main

import (
	"bytes"
	"context"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"

	"github.com/ebo/ebo/cmd/internal/node"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
)

// machine runs ebo as real processes, with a home and a data folder of their own.
type machine struct {
	t         testing.TB
	dir, data string
	// env is the whole environment of each command.
	env []string
	// ebo names the program.
	ebo string
}

func newMachine(t testing.TB) *machine {
	dir := t.TempDir()
	m := &machine{t: t, dir: dir, data: filepath.Join(dir, "data"), ebo: "ebo"}
	m.env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + filepath.Join(dir, "home"), "TZ=UTC", "EBO_DATA=" + m.data}
	t.Cleanup(func() { stopNodes(dir) })
	return m
}

// stopNodes stops the node of every data folder under dir.
func stopNodes(dir string) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == "running.json" {
			_, _ = node.Target{Folder: node.Folder(filepath.Dir(path))}.Stop(context.Background())
		}
		return nil
	})
}

func (m *machine) command(args ...string) *exec.Cmd { return m.program(m.ebo, args...) }

func (m *machine) program(name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(m.t.Context(), name, args...)
	cmd.Dir, cmd.Env = m.dir, m.env
	return cmd
}

// try runs ebo to its end.
func (m *machine) try(args ...string) (stdout, stderr string, code int) {
	var out, errs bytes.Buffer
	cmd := m.command(args...)
	cmd.Stdout, cmd.Stderr = &out, &errs
	err := cmd.Run()
	if cmd.ProcessState == nil {
		errs.WriteString(err.Error())
	}
	return out.String(), errs.String(), cmd.ProcessState.ExitCode()
}

// run returns the output of a command that must succeed.
func (m *machine) run(args ...string) string {
	m.t.Helper()
	stdout, stderr, code := m.try(args...)
	if code != 0 {
		m.t.Fatalf("ebo %s: exit %d: %s", strings.Join(args, " "), code, stderr)
	}
	return stdout
}

// jsonRows runs a command with --json, and decodes each line.
func jsonRows[T any](m *machine, args ...string) (all []T) {
	m.t.Helper()
	for line := range strings.Lines(m.run(append(args, "--json")...)) {
		var row T
		check(m.t, json.Unmarshal([]byte(line), &row))
		all = append(all, row)
	}
	return all
}

// connect returns a connection to the node, which it starts if need be.
func (m *machine) connect(role streams.Role) *nats.Conn {
	m.t.Helper()
	conn, err := streams.Connect(strings.TrimSpace(m.run("url", "--role", string(role))))
	check(m.t, err)
	m.t.Cleanup(conn.Close)
	return conn
}

// node returns the node's process, which it starts if need be.
func (m *machine) node() *os.Process {
	m.t.Helper()
	process, err := os.FindProcess(jsonRows[query.NodeStatus](m, "status")[0].PID)
	check(m.t, err)
	return process
}

// write makes a file under the machine's folder, and returns its path.
func (m *machine) write(name string, data []byte) string {
	m.t.Helper()
	path := filepath.Join(m.dir, name)
	check(m.t, os.MkdirAll(filepath.Dir(path), 0o700))
	check(m.t, os.WriteFile(path, data, 0o600))
	return path
}

// native returns the absolute path of something under the repository's native samples.
func native(name string) string {
	path, _ := filepath.Abs(filepath.Join("..", "..", "testdata", "native", name))
	return path
}

// shared returns a path under the shared data, and skips the test without that.
func shared(t testing.TB, name string) string {
	t.Helper()
	dir := os.Getenv("EBO_TEST_SHARED")
	if dir == "" {
		t.Skip("needs the shared data: set EBO_TEST_SHARED to its folder")
	}
	return filepath.Join(dir, name)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
