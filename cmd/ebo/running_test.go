package main

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"
)

// process is a command that runs in the background of its test.
type process struct {
	*exec.Cmd
	m              *machine
	stdout, stderr outputBuffer
}

type outputBuffer struct {
	mu   sync.Mutex
	text []byte
}

func (p *outputBuffer) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.text = append(p.text, data...)
	return len(data), nil
}

// String returns the whole lines so far.
func (p *outputBuffer) String() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return string(p.text[:bytes.LastIndexByte(p.text, '\n')+1])
}

// start returns once the command has printed the given text on stderr.
func (m *machine) start(cmd *exec.Cmd, says string) *process {
	m.t.Helper()
	r := &process{Cmd: cmd, m: m}
	r.launch(says)
	return r
}

func (r *process) launch(says string) {
	t := r.m.t
	t.Helper()
	r.Stdout, r.Stderr = &r.stdout, &r.stderr
	check(t, r.Start())
	t.Cleanup(func() {
		_ = r.Wait()
		if t.Failed() {
			t.Logf("%v said:\n%s", r.Args, &r.stderr)
		}
	})
	r.awaitStderr(says, 1)
}

func (r *process) awaitStderr(text string, times int) {
	r.m.t.Helper()
	r.m.eventually("it says "+text, func() bool { return strings.Count(r.stderr.String(), text) >= times })
}

// end sends a signal, and returns the exit code.
func (r *process) end(signal os.Signal) int {
	r.m.t.Helper()
	if runtime.GOOS == "windows" {
		r.m.t.Skip("needs signals")
	}
	check(r.m.t, r.Process.Signal(signal))
	_ = r.Wait()
	return r.ProcessState.ExitCode()
}

// serve runs the node as a child, which writes a CPU profile to the file that EBO_TEST_PROFILE names.
func (m *machine) serve() *process {
	cmd := m.command("serve")
	cmd.Env = append(slices.Clone(cmd.Env), "EBO_CPU_PROFILE="+os.Getenv("EBO_TEST_PROFILE"))
	return m.start(cmd, "serving")
}

// cpuTime ends the command, and returns its CPU time.
func (r *process) cpuTime() time.Duration {
	r.end(os.Interrupt)
	return r.ProcessState.UserTime() + r.ProcessState.SystemTime()
}

// expectIDs waits for as many lines of JSON as there are ids, and checks that they have those, in any order.
func (r *process) expectIDs(want []string) {
	r.m.t.Helper()
	if len(want) == 0 {
		r.m.t.Fatal("there is nothing to expect")
	}
	r.m.eventually("all is printed", func() bool { return strings.Count(r.stdout.String(), "\n") >= len(want) })
	if diff := cmp.Diff(slices.Sorted(slices.Values(want)), slices.Sorted(slices.Values(r.m.idsIn(r.stdout.String())))); diff != "" {
		r.m.t.Fatalf("%v (-want +got):\n%s", r.Args, diff)
	}
}

// ids returns the ids of the rows that a command lists.
func (m *machine) ids(args ...string) []string { return m.idsIn(m.run(append(args, "--json")...)) }

func (m *machine) idsIn(lines string) (ids []string) {
	for line := range strings.Lines(lines) {
		var row struct {
			ID string `json:"id"`
		}
		check(m.t, json.Unmarshal([]byte(line), &row))
		ids = append(ids, row.ID)
	}
	return ids
}

func (m *machine) eventually(what string, done func() bool) {
	m.t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			m.t.Fatal("waited in vain until " + what)
		}
	}
}

// appendFile appends to a file under the machine's folder, as a harness would.
func (m *machine) appendFile(name string, data []byte) {
	m.t.Helper()
	path := filepath.Join(m.dir, name)
	check(m.t, os.MkdirAll(filepath.Dir(path), 0o700))
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	check(m.t, err)
	_, err = file.Write(data)
	check(m.t, err)
	check(m.t, file.Close())
}

func (m *machine) read(path string) []byte {
	m.t.Helper()
	data, err := os.ReadFile(path)
	check(m.t, err)
	return data
}

func linesOf(text []byte) [][]byte { return slices.Collect(bytes.Lines(text)) }
