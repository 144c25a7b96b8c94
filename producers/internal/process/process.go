// Package process is the only way in which a producer runs another program.
//
// No shell is involved, and the program gets only the environment that it is given. Its output is forwarded as it arrives,
// to the last byte, however the program ends. When [Run] returns, the processes that the program started have ended too, and
// the same holds if ebo itself is killed. On Linux and Windows that covers all descendants; on other systems, those that
// stayed in the program's process group.
package process

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"
)

const (
	// DefaultMaxOutput bounds output that is kept in memory, unless a command says otherwise.
	DefaultMaxOutput = 16 << 20
	defaultGrace     = 2 * time.Second
)

// Command says what to run, and within which bounds.
type Command struct {
	// Path names the program. A bare name is looked up on ebo's own PATH, and a
	// relative path starts from Dir.
	Path string
	Args []string
	Dir  string
	// Env is the whole environment, as NAME=VALUE. Of a repeated name the last counts.
	Env []string
	// Stdin is the program's input; nil gives it none. Run does not wait for the reader to end, so a caller can talk to the
	// program through an [io.Pipe].
	Stdin io.Reader
	// Stdout gets the output as it arrives. If it is nil, the result keeps the output.
	// A writer that blocks holds up the program, and one that fails ends it.
	Stdout io.Writer
	// Stderr, if set, gets the standard error in the same way. The result keeps its last part in any case.
	Stderr io.Writer

	// Timeout, if set, is how long the program may run.
	Timeout time.Duration
	// MaxOutput is how many bytes the program may write to either stream. Zero means
	// [DefaultMaxOutput] for output that the result keeps, and otherwise no limit.
	MaxOutput int64
	// Grace is the time between asking the program to end and killing it; by default, 2 s.
	Grace time.Duration

	// Foreground leaves the program in ebo's process group, so that it can use the terminal as if a shell had started it.
	// Its descendants are then not killed.
	Foreground bool
	// Signals are passed on to the program.
	Signals <-chan os.Signal
	// Started, if set, is called once the program runs.
	Started func(pid int)
}

// child is a program that has started.
type child interface {
	pid() int
	signal(os.Signal)
	// wait returns once the program has ended, and its descendants too if it is contained.
	wait() status
}

type status struct {
	Code   int
	Signal syscall.Signal
}

var (
	errTimeout  = errors.New("timed out")
	errOverflow = errors.New("wrote too much")
)

// Run runs a program to its end, or until ctx ends or a bound is crossed.
func Run(ctx context.Context, c Command) Result {
	result := Result{Code: -1, program: c.Path, timeout: c.Timeout, maxOutput: c.MaxOutput}
	if ctx.Err() != nil {
		result.End = Cancelled
		result.Cause = context.Cause(ctx)
		return result
	}
	var stdout bytes.Buffer
	var stderrTail tailBuffer
	if c.Stdout == nil {
		c.Stdout = &stdout
		result.maxOutput = cmp.Or(c.MaxOutput, DefaultMaxOutput)
	}
	stderr := io.MultiWriter(&stderrTail, cmp.Or(c.Stderr, io.Discard))

	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	began := time.Now()
	running, pipes, err := start(c)
	if err != nil {
		result.End, result.Cause = NotStarted, err
		return result
	}
	defer pipes.close()
	if c.Timeout > 0 {
		defer time.AfterFunc(c.Timeout, func() { stop(errTimeout) }).Stop()
	}
	if c.Started != nil {
		c.Started(running.pid())
	}
	pumps := []*pump{startPump(pipes.stdout, c.Stdout, result.maxOutput, stop), startPump(pipes.stderr, stderr, result.maxOutput, stop)}
	ended, cause := supervise(ctx, running, c)
	result.Took = time.Since(began)
	for _, p := range pumps {
		// The last bytes may exceed the limit, or fail to be written, after the program has exited.
		cause = cmp.Or(cause, p.drain())
	}
	result.Stdout = stdout.Bytes()
	result.Stderr = stderrTail.bytes()
	result.setEnd(ended, cause)
	return result
}

// supervise waits for the program to end. If it had to stop the program, it also returns the cause.
func supervise(ctx context.Context, running child, c Command) (ended status, cause error) {
	exited := make(chan status, 1)
	go func() { exited <- running.wait() }()
	done := ctx.Done()
	var graceOver <-chan time.Time
	for {
		select {
		case ended = <-exited:
			return ended, cause
		case signal := <-c.Signals:
			running.signal(signal)
		case <-done:
			done = nil
			cause = context.Cause(ctx)
			grace := cmp.Or(c.Grace, defaultGrace)
			if errors.Is(cause, errOverflow) {
				grace = 0 // it would go on writing
			}
			running.signal(syscall.SIGTERM)
			graceOver = time.After(grace)
		case <-graceOver:
			running.signal(syscall.SIGKILL)
		}
	}
}

func start(c Command) (child, *pipes, error) {
	cmd := exec.Command(c.Path, c.Args...)
	if cmd.Err != nil {
		return nil, nil, cmd.Err
	}
	// To exec, a nil environment means ebo's own.
	cmd.Dir = c.Dir
	cmd.Env = append([]string{}, c.Env...)
	if c.Dir != "" {
		// Starting would fail as if the program were missing.
		if _, err := os.Stat(c.Dir); err != nil {
			return nil, nil, err
		}
	}
	p, err := connectPipes(cmd, c.Stdin)
	var running child
	if err == nil && c.Foreground {
		running = plainChild{cmd}
		err = cmd.Start()
	} else if err == nil {
		running, err = startContained(cmd)
	}
	if err != nil {
		p.close()
		return nil, nil, err
	}
	p.started(c.Stdin)
	return running, p, nil
}

// plainChild is a program whose descendants are left alone.
type plainChild struct{ cmd *exec.Cmd }

func (p plainChild) pid() int { return p.cmd.Process.Pid }

func (p plainChild) signal(signal os.Signal) {
	// Windows has no way to ask a program to end.
	if err := p.cmd.Process.Signal(signal); err != nil && signal == syscall.SIGTERM {
		_ = p.cmd.Process.Kill()
	}
}

func (p plainChild) wait() status {
	if err := p.cmd.Wait(); p.cmd.ProcessState == nil && err != nil {
		return status{Code: -1}
	}
	return statusOf(p.cmd.ProcessState.Sys().(syscall.WaitStatus))
}

func statusOf(ws syscall.WaitStatus) status {
	if ws.Signaled() {
		return status{Code: -1, Signal: ws.Signal()}
	}
	return status{Code: ws.ExitStatus()}
}

// Inherit returns those of the named variables that ebo's own environment has, as NAME=VALUE.
func Inherit(names ...string) []string {
	var env []string
	for _, name := range names {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}
