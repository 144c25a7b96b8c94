package guard

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/ebo/ebo/producers/internal/logtest"
)

func expect(t *testing.T, got Result, code, text string) {
	t.Helper()
	failure := Failure{}
	if got.Failure != nil {
		failure = *got.Failure
	}
	if failure.Code != code || !strings.Contains(string(got.Output)+failure.Message, text) {
		t.Errorf("got %+v and %.200q, want %q with %q", failure, got.Output, code, text)
	}
}

func TestFunctions(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	f := Functions{Tools: map[string]Func{
		"echo":   func(_ context.Context, in []byte) ([]byte, error) { return in, nil },
		"fails":  func(context.Context, []byte) ([]byte, error) { return nil, errors.New("no luck") },
		"panics": func(context.Context, []byte) ([]byte, error) { panic("oh dear") },
		"exits":  func(context.Context, []byte) ([]byte, error) { runtime.Goexit(); return nil, nil },
		"deaf":   func(context.Context, []byte) ([]byte, error) { <-t.Context().Done(); return nil, nil },
		"quits":  func(own context.Context, _ []byte) ([]byte, error) { cancel(); <-own.Done(); return nil, own.Err() },
	}}
	expect(t, f.Execute(ctx, Call{Tool: "echo", Arguments: []byte("7")}), "", "7")
	expect(t, f.Execute(ctx, Call{Tool: "none"}), UnknownTool, "none")
	expect(t, f.Execute(ctx, Call{Tool: "fails"}), ToolError, "no luck")
	expect(t, f.Execute(ctx, Call{Tool: "panics"}), Panicked, "oh dear")
	expect(t, f.Execute(ctx, Call{Tool: "exits"}), Panicked, "goroutine")
	expect(t, f.Execute(ctx, Call{Tool: "quits"}), Cancelled, "")
	f.Timeout = time.Millisecond
	expect(t, f.Execute(t.Context(), Call{Tool: "deaf"}), TimedOut, "1ms")
}

func needShell(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("needs a POSIX shell")
	}
}

func TestProcesses(t *testing.T) {
	needShell(t)
	t.Setenv("PRIVATE", "leaked")
	p := Processes{MaxOutput: 1000, Tools: map[string]Program{
		"cat":     {Path: "cat"},
		"literal": {Path: "echo", Args: []string{"$(id); *"}},
		"env":     {Path: "sh", Args: []string{"-c", `echo "[$PRIVATE$GIVEN]"`}, Env: []string{"GIVEN=yes"}},
		"fails":   {Path: "sh", Args: []string{"-c", "echo why >&2; exit 3"}},
		"floods":  {Path: "yes"},
		"missing": {Path: "./no-such-program"},
		"sleeps":  {Path: "sleep", Args: []string{"600"}},
	}}
	run := func(tool string) Result {
		return p.Execute(t.Context(), Call{ID: "1", Tool: tool, Arguments: []byte(`{"a": 1}`)})
	}
	expect(t, run("cat"), "", `{"actionId":"1","toolId":"cat","arguments":{"a":1}}`)
	expect(t, run("literal"), "", "$(id); *")
	expect(t, run("env"), "", "[yes]")
	expect(t, run("fails"), ToolError, "exited with 3: why")
	expect(t, run("missing"), NotStarted, "")
	expect(t, run("none"), UnknownTool, "")
	flood := run("floods")
	expect(t, flood, OutputLimit, "")
	if len(flood.Output) != 1000 {
		t.Errorf("it kept %d bytes", len(flood.Output))
	}
	p.Timeout = 50 * time.Millisecond
	expect(t, run("sleeps"), TimedOut, "50ms")
}

const digest = "sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef"

// fakeDocker is Docker's client for an engine with one image. It notes its calls, and runs what follows the image as a script.
const fakeDocker = `#!/bin/sh
printf '%s\n' "$*" >>"$0.calls"
case $1 in
image) [ "$6" = cached ] && echo ` + digest + ` || { echo "No such image: $6" >&2; exit 1; } ;;
run) while [ "$1" != ` + digest + ` ]; do shift; done; exec sh -c "$2" ;;
esac
`

func TestDockerWithAFakeClient(t *testing.T) {
	needShell(t)
	program := filepath.Join(t.TempDir(), "docker")
	logtest.Check(t, os.WriteFile(program, []byte(fakeDocker), 0o700))
	script := func(text string) Container { return Container{Image: "cached", Command: []string{"worker", text}} }
	d := Docker{Program: program, Tools: map[string]Container{
		"cat": {
			Image: "cached", Command: []string{"worker", "cat"}, Dir: "/work", Env: []string{"A=b"},
			Mounts: []Mount{{Source: "/a,readonly=false", Target: "/work"}, {Source: "/b", Target: "/out", Writable: true}},
		},
		"absent": {Image: "other", Command: []string{"worker"}}, "inherits": {Image: "cached", Command: []string{"worker"}, Env: []string{"HOME"}},
		"fails": script("exit 1"), "unstartable": script("exit 125"), "floods": script("yes"), "sleeps": script("sleep 600"),
	}}
	run := func(tool string) (Result, []string) {
		_ = os.Remove(program + ".calls")
		result := d.Execute(t.Context(), Call{ID: "1", Tool: tool})
		calls, _ := os.ReadFile(program + ".calls")
		return result, strings.Split(strings.TrimSpace(string(calls)), "\n")
	}
	first, calls := run("cat")
	expect(t, first, "", `"toolId":"cat"`)
	want := "--rm --interactive --init --pull=never --log-driver=none --network=none --read-only --tmpfs=/tmp:rw,noexec,nosuid,size=64m " +
		"--cap-drop=ALL --security-opt=no-new-privileges --user=65534:65534 --memory=536870912 --memory-swap=536870912 --cpus=1 --pids-limit=128 " +
		`--entrypoint=worker --workdir=/work --env=A=b --mount=type=bind,"source=/a,readonly=false",target=/work,readonly=true ` +
		"--mount=type=bind,source=/b,target=/out,readonly=false " + digest + " cat"
	if len(calls) != 2 || strings.SplitN(calls[1], " ", 3)[2] != want {
		t.Errorf("the client was called as %q", calls)
	}
	again, _ := run("cat")
	d.MemoryBytes = 1 << 30
	larger, _ := run("cat")
	if first.Attestation.ImageDigest != digest || again.Attestation != first.Attestation || larger.Attestation.ProfileHash == first.Attestation.ProfileHash {
		t.Errorf("attested %+v, %+v, and with more memory %+v", first.Attestation, again.Attestation, larger.Attestation)
	}
	for tool, c := range map[string]struct {
		code  string
		calls int
	}{
		"absent": {NoImage, 1}, "inherits": {NotStarted, 1}, "fails": {ToolError, 2}, "unstartable": {NotStarted, 2},
		"floods": {OutputLimit, 3}, "sleeps": {TimedOut, 3},
	} {
		d.Timeout = 0
		if c.code == TimedOut {
			d.Timeout = time.Second
		}
		result, calls := run(tool)
		expect(t, result, c.code, "")
		if len(calls) != c.calls || (c.calls > 1) != (result.Attestation.ImageDigest == digest) {
			t.Errorf("%s: %q, attested as %+v", tool, calls, result.Attestation)
		} else if c.calls == 3 && calls[2] != "rm --force "+strings.TrimPrefix(strings.Fields(calls[1])[1], "--name=") {
			t.Errorf("%s: its container was not removed: %q", tool, calls)
		}
	}
}

func TestDockerWithAnEngine(t *testing.T) {
	image := os.Getenv("EBO_TEST_DOCKER_IMAGE")
	if image == "" {
		t.Skip("needs a Docker engine: set EBO_TEST_DOCKER_IMAGE to an image with sh that it has, such as busybox")
	}
	for script, want := range map[string]string{
		"cat":                                `"toolId":"t"`,
		"id -u":                              "65534",
		"grep CapEff /proc/self/status":      "0000000000000000",
		"grep NoNewPriv /proc/self/status":   "1",
		`echo "[$(sed 1d /proc/net/route)]"`: "[]",
		"grep ' / ' /proc/mounts":            " ro,",
		"touch /tmp/a && echo scratch":       "scratch",
		"cat /sys/fs/cgroup/pids.max || cat /sys/fs/cgroup/pids/pids.max": "128",
	} {
		d := Docker{Tools: map[string]Container{"t": {Image: image, Command: []string{"sh", "-c", script}}}}
		result := d.Execute(t.Context(), Call{Tool: "t"})
		expect(t, result, "", want)
		if !strings.HasPrefix(result.Attestation.ImageDigest, "sha256:") {
			t.Errorf("attested %+v", result.Attestation)
		}
	}
	d := Docker{Timeout: 3 * time.Second, Tools: map[string]Container{"t": {Image: image, Command: []string{"sleep", "600"}}}}
	expect(t, d.Execute(t.Context(), Call{Tool: "t"}), TimedOut, "")
}
