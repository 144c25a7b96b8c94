//go:build unix

package process

import (
	"bufio"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

func script(text string) Command {
	return Command{Path: "sh", Args: []string{"-c", text}, Env: Inherit("PATH"), Grace: 50 * time.Millisecond}
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(data []byte) (int, error) { return f(data) }

func TestEndsAreToldApart(t *testing.T) {
	refused := errors.New("refused")
	for name, c := range map[string]struct {
		script string
		change func(*Command)
		end    End
		code   int
		err    string
	}{
		"success":   {script: "true", end: Exited},
		"exit code": {script: "echo one >&2; echo two >&2; exit 3", end: Exited, code: 3, err: "sh exited with 3: two"},
		"signal":    {script: "kill -KILL $$", end: Signalled, code: -1, err: "signal 9"},
		"time-out":  {"trap '' TERM; sleep 60", func(c *Command) { c.Timeout = 300 * time.Millisecond }, TimedOut, -1, "ran for more than 300ms"},
		"flood":     {"yes", func(c *Command) { c.MaxOutput = 1 << 20 }, Overflowed, -1, "wrote more than 1.0 MiB"},
		"unknown":   {"", func(c *Command) { c.Path = "no-such-program" }, NotStarted, -1, "not found"},
		"missing":   {"", func(c *Command) { c.Path = "./no-such-program" }, NotStarted, -1, "no such file"},
		"no folder": {"", func(c *Command) { c.Dir = "no-such-folder" }, NotStarted, -1, "no-such-folder"},
		"writer fails": {"echo; exec sleep 60", func(c *Command) {
			c.Stdout = writerFunc(func([]byte) (int, error) { return 0, refused })
		}, Cancelled, -1, "refused"},
	} {
		for _, foreground := range []bool{false, true} {
			t.Run(name+"/"+strconv.FormatBool(foreground), func(t *testing.T) {
				t.Parallel()
				command := script(strings.NewReplacer("; sleep", "; exec sleep", "yes", "exec yes").Replace(c.script))
				command.Foreground = foreground
				if c.change != nil {
					c.change(&command)
				}
				r := Run(t.Context(), command)
				if err := r.Err(); r.End != c.end || r.Code != c.code || (err == nil) != (c.err == "") || err != nil && !strings.Contains(err.Error(), c.err) {
					t.Errorf("got %s, %d, %v; want %s, %d, %s", r.End, r.Code, err, c.end, c.code, c.err)
				}
			})
		}
	}
	if err := Run(t.Context(), Command{Path: "./no-such-program"}).Err(); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the cause is not wrapped: %v", err)
	}
}

func TestOnlyTheGivenEnvironmentAndNoShell(t *testing.T) {
	t.Setenv("SECRET", "s")
	if r := Run(t.Context(), Command{Path: "env"}); !r.OK() || len(r.Stdout) != 0 {
		t.Errorf("without an environment: %v, %q", r, r.Stdout)
	}
	if r := Run(t.Context(), Command{Path: "env", Env: []string{"A=1", "A=2"}}); string(r.Stdout) != "A=2\n" {
		t.Errorf("with one: %q", r.Stdout)
	}
	if r := Run(t.Context(), Command{Path: "echo", Args: []string{"$HOME", "*;"}}); string(r.Stdout) != "$HOME *;\n" {
		t.Errorf("arguments: %q", r.Stdout)
	}
}

func TestConversationAndCancellation(t *testing.T) {
	enough := errors.New("enough")
	ctx, cancel := context.WithCancelCause(t.Context())
	input, inputWriter := io.Pipe()
	defer func() { _ = inputWriter.Close() }()
	c := script(`trap 'echo bye; exit 0' TERM; read word; echo "$word"; while :; do sleep 0.05; done`)
	var output strings.Builder
	c.Stdin = input
	c.Grace = time.Minute
	c.Stdout = writerFunc(func(data []byte) (int, error) {
		cancel(enough)
		return output.Write(data)
	})
	go func() { _, _ = io.WriteString(inputWriter, "hello\n") }()
	if r := Run(ctx, c); r.End != Cancelled || !errors.Is(r.Err(), enough) || output.String() != "hello\nbye\n" {
		t.Errorf("got %v and %q", r, output.String())
	}
}

func TestInputMayBeIgnoredAndOnlyTheLastErrorsAreKept(t *testing.T) {
	c := script("head -c 300000 /dev/zero >&2; echo end >&2")
	var all strings.Builder
	c.Stdin = strings.NewReader(strings.Repeat("x", 1<<20))
	c.Stderr = &all
	if r := Run(t.Context(), c); !r.OK() || len(r.Stderr) != stderrTailBytes || all.Len() != 300004 || !strings.HasSuffix(string(r.Stderr), "end\n") {
		t.Errorf("got %v, %d bytes kept of %d", r, len(r.Stderr), all.Len())
	}
}

func TestASlowWriterLosesNothing(t *testing.T) {
	t.Parallel()
	c := script("echo first; sleep 0.1; echo second")
	total := 0
	c.Stdout = writerFunc(func(data []byte) (int, error) {
		if total == 0 {
			time.Sleep(drainTimeout + 500*time.Millisecond)
		}
		total += len(data)
		return len(data), nil
	})
	if r := Run(t.Context(), c); !r.OK() || total != len("first\nsecond\n") {
		t.Errorf("got %v and %d bytes", r, total)
	}
}

// spawn starts descendants, and prints their ids on one line.
func spawn() string {
	if runtime.GOOS == "linux" {
		return "sleep 60 & a=$!; b=$(setsid sleep 60 >/dev/null & echo $!); echo $$ $a $b"
	}
	return "sleep 60 & echo $$ $!"
}

func expectGone(t *testing.T, line string) {
	t.Helper()
	if len(strings.Fields(line)) < 2 {
		t.Fatalf("no ids in %q", line)
	}
	for _, field := range strings.Fields(line) {
		pid, _ := strconv.Atoi(field)
		for deadline := time.Now().Add(20 * time.Second); syscall.Kill(pid, 0) == nil; time.Sleep(10 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("process %d of %s is still there", pid, line)
			}
		}
	}
}

func TestNothingOutlivesTheProgram(t *testing.T) {
	expectGone(t, string(Run(t.Context(), script(spawn())).Stdout))
	ctx, cancel := context.WithCancel(t.Context())
	var out strings.Builder
	c := script("trap '' TERM; " + spawn() + "; wait")
	c.Stdout = writerFunc(func(data []byte) (int, error) { cancel(); return out.Write(data) })
	Run(ctx, c)
	expectGone(t, out.String())
}

func TestNothingOutlivesAKilledCaller(t *testing.T) {
	if os.Getenv("BE_THE_CALLER") != "" {
		c := script(spawn() + "; wait")
		c.Stdout = os.Stdout
		Run(t.Context(), c)
		return
	}
	caller := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	caller.Env = append(Inherit("PATH"), "BE_THE_CALLER=1")
	out, _ := caller.StdoutPipe()
	if err := caller.Start(); err != nil {
		t.Fatal(err)
	}
	line, _ := bufio.NewReader(out).ReadString('\n')
	_ = caller.Process.Kill()
	_ = caller.Wait()
	expectGone(t, line)
}
