package process

import (
	"cmp"
	"io"
	"os"
	"os/exec"
	"sync/atomic"
	"time"
)

const (
	stderrTailBytes = 64 << 10
	// drainTimeout is how long to wait for more output from a process that has outlived the program.
	drainTimeout = 2 * time.Second
)

// pipes are ebo's ends of a program's standard streams. They are not left to os/exec, whose Wait either blocks on a
// descendant that holds them open, or drops output that a slow writer has not yet consumed.
type pipes struct {
	stdin, stdout, stderr *os.File
	childEnds             []*os.File
}

func connectPipes(cmd *exec.Cmd, input io.Reader) (p *pipes, err error) {
	p = &pipes{childEnds: make([]*os.File, 3)}
	if file, ok := input.(*os.File); ok {
		cmd.Stdin = file
	} else if input != nil {
		if p.childEnds[0], p.stdin, err = os.Pipe(); err != nil {
			return p, err
		}
		cmd.Stdin = p.childEnds[0]
	}
	if p.stdout, p.childEnds[1], err = os.Pipe(); err != nil {
		return p, err
	}
	if p.stderr, p.childEnds[2], err = os.Pipe(); err != nil {
		return p, err
	}
	cmd.Stdout, cmd.Stderr = p.childEnds[1], p.childEnds[2]
	return p, nil
}

func (p *pipes) started(input io.Reader) {
	closeAll(p.childEnds...)
	if p.stdin != nil {
		go func() {
			// A program may ignore its input. Discard the rest, so that the input's writer does not block.
			_, err := io.Copy(p.stdin, input)
			closeAll(p.stdin)
			if err != nil {
				_, _ = io.Copy(io.Discard, input)
			}
		}()
	}
}

func (p *pipes) close() { closeAll(append(p.childEnds, p.stdin, p.stdout, p.stderr)...) }

// closeAll closes files, which may be nil or already closed.
func closeAll(files ...*os.File) {
	for _, f := range files {
		_ = f.Close()
	}
}

// pump copies one output stream to a writer.
type pump struct {
	from    *os.File
	writing atomic.Bool
	done    chan struct{}
	err     error
}

func startPump(from *os.File, to io.Writer, limit int64, stop func(error)) *pump {
	p := &pump{from: from, done: make(chan struct{})}
	go func() {
		defer close(p.done)
		buf := make([]byte, 64<<10)
		for total := int64(0); ; {
			n, err := from.Read(buf)
			if err != nil {
				return
			}
			p.writing.Store(true)
			if _, err = to.Write(buf[:n]); err != nil {
				to = io.Discard
			} else {
				total += int64(n)
				if limit > 0 && total > limit {
					err = errOverflow
				}
			}
			p.writing.Store(false)
			if err != nil {
				p.err = cmp.Or(p.err, err)
				stop(err)
			}
		}
	}()
	return p
}

// drain waits for the end of the stream. Only the time spent waiting for output counts towards drainTimeout, so a slow
// writer loses nothing.
func (p *pump) drain() error {
	const step = 50 * time.Millisecond
	for waited := time.Duration(0); ; {
		select {
		case <-p.done:
			return p.err
		case <-time.After(step):
		}
		if !p.writing.Load() {
			waited += step
			if waited >= drainTimeout {
				closeAll(p.from)
			}
		}
	}
}

// tailBuffer keeps the last stderrTailBytes bytes that are written to it.
type tailBuffer struct{ data []byte }

func (t *tailBuffer) Write(data []byte) (int, error) {
	t.data = append(t.data, data...)
	if len(t.data) > 2*stderrTailBytes {
		t.data = append(t.data[:0], t.bytes()...)
	}
	return len(data), nil
}

func (t *tailBuffer) bytes() []byte { return t.data[max(len(t.data)-stderrTailBytes, 0):] }
