// Package recording streams a running program's output into the log, and records how it ended.
//
// The output goes to files first, so the log neither slows the program down nor has to be available. The files are deleted
// once the log has all their bytes. Files that remain, because the log was unavailable or ebo was killed, wait for
// [Spool.Deliver].
//
//	rec, err := spool.Begin(ctx, recording.Spec{Command: argv})
//	result := process.Run(ctx, process.Command{…, Stdout: rec.Stdout, Stderr: rec.Stderr})
//	err = rec.End(context.WithoutCancel(ctx), recording.EndingOf(result))
package recording

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/internal/clock"
	"github.com/ebo/ebo/streams"
)

// ErrWaiting says that a recording is on disk, and not yet all in the log.
var ErrWaiting = errors.New("the output waits for the next 'ebo import'")

// Spec says what is recorded.
type Spec struct {
	// Binding, if set, is the attempt, and its harness's adapter reads the output. Otherwise the output is recognised by its
	// content, and joins the attempt of the session that it names.
	Binding contracts.Binding `json:"binding,omitzero"`
	Labels  map[string]string `json:"labels,omitempty"`
	// AnyFormat has the output recognised by its content even though there is a Binding.
	AnyFormat bool `json:"anyFormat,omitzero"`
	// ID, if set, is a new id for the paths of its sources.
	ID string `json:"-"`
	// Command and Dir are kept with the attempt.
	Command []string `json:"-"`
	Dir     string   `json:"-"`
}

// Recording is one run of a program.
type Recording struct {
	// Stdout takes the native records, and Stderr takes bytes that are stored but not parsed. Neither waits for the log or
	// returns an error: a failed write marks the attempt as incomplete.
	Stdout, Stderr io.Writer

	*folder
	files    []*os.File
	writeErr atomic.Pointer[error]
	written  chan struct{}
	// flushes takes a channel to close once all that has been written is in the log. flushing is the one that waits.
	flushes  chan chan struct{}
	flushing chan struct{}
	// stop ends the streaming, and stopped is closed once it has ended.
	stop    context.CancelFunc
	stopped chan struct{}
}

// Begin starts a recording. The caller must call [Recording.End].
func (s *Spool) Begin(ctx context.Context, spec Spec) (*Recording, error) {
	f, err := s.create(spec)
	if err != nil {
		return nil, fmt.Errorf("make room for the output: %w", err)
	}
	r := &Recording{folder: f, written: make(chan struct{}, 1), flushes: make(chan chan struct{}), stopped: make(chan struct{})}
	for name, writer := range map[string]*io.Writer{stdoutFile: &r.Stdout, stderrFile: &r.Stderr} {
		file, err := os.OpenFile(f.path(name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
		if err != nil {
			return nil, errors.Join(err, r.closeFiles(), f.remove())
		}
		r.files = append(r.files, file)
		*writer = &output{r: r, file: file}
	}
	// Cancelling the context ends the program, but its last output must still be recorded.
	ctx, r.stop = context.WithCancel(context.WithoutCancel(ctx))
	go r.stream(ctx)
	return r, nil
}

// output is a program's standard output or standard error.
type output struct {
	r      *Recording
	file   *os.File
	failed atomic.Bool
}

func (o *output) Write(data []byte) (int, error) {
	// After a failure, further bytes would hide the gap.
	if o.failed.Load() {
		return len(data), nil
	}
	if _, err := o.file.Write(data); err != nil {
		o.failed.Store(true)
		o.r.writeErr.Store(&err)
	}
	select {
	case o.r.written <- struct{}{}:
	default:
	}
	return len(data), nil
}

// stream sends the output to the log while the program runs, until the context ends. It starts a node only at the beginning.
func (r *Recording) stream(ctx context.Context) {
	const retryInterval = 200 * time.Millisecond
	defer close(r.stopped)
	reconnector := streams.NewReconnector(r.Dialer, streams.ReconnectOptions{})
	_, _ = reconnector.Conn(ctx) // If this fails, Run waits for a node.
	for ctx.Err() == nil {
		// No error is fatal here, not even a full disk: the output is in files, and End reports what is not stored.
		_ = reconnector.Run(ctx, func(conn *nats.Conn) error { return r.streamTo(ctx, conn) }, func(error) {})
		clock.Pause(ctx, retryInterval)
	}
}

// streamTo appends new output until that fails or the context ends. Output that is written during one append goes into the next.
func (r *Recording) streamTo(ctx context.Context, conn *nats.Conn) error {
	log, err := streams.Open(ctx, conn)
	if err != nil {
		return err
	}
	r.importer.Log = log
	for {
		began := time.Now()
		if _, err := r.sync(ctx, false); err != nil {
			if ctx.Err() == nil {
				r.importer.Log = nil
			}
			return err
		}
		if r.flushing != nil {
			close(r.flushing)
			r.flushing = nil
		}
		if r.binding == (contracts.Binding{}) {
			// Output that is not recognised yet is read from its start each time, so reading may take only a fifth of the time.
			clock.Pause(ctx, 4*time.Since(began))
		}
		select {
		case <-r.written:
		case r.flushing = <-r.flushes:
		case <-ctx.Done():
			return nil
		}
	}
}

// Flush waits until the log has all that has been written.
func (r *Recording) Flush(ctx context.Context) error {
	done := make(chan struct{})
	select {
	case r.flushes <- done:
	case <-ctx.Done():
	}
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// End records how the program ended. It returns once the log has everything, or else fails with [ErrWaiting]. Nothing may be written after it.
func (r *Recording) End(ctx context.Context, ending contracts.Ending) error {
	r.stop()
	<-r.stopped
	if writeErr := r.writeErr.Load(); writeErr != nil {
		ending.CutOff = cmp.Or(ending.CutOff, "the output could not be saved: "+(*writeErr).Error())
	}
	saveErr := errors.Join(r.closeFiles(), r.appendProcessRecord(contracts.ProcessRecord{Time: contracts.TimeOf(time.Now()), End: &ending}))
	err := streams.ErrUnavailable
	if r.importer.Log != nil {
		_, err = r.sync(ctx, true)
	}
	if err != nil && ctx.Err() == nil {
		err = r.redialAndSync(ctx)
	}
	if err != nil {
		r.release()
		return errors.Join(fmt.Errorf("%w in %s, as the log could not take it: %w", ErrWaiting, filepath.Clean(r.dir), err), saveErr)
	}
	return errors.Join(saveErr, r.remove())
}

// redialAndSync makes the last try to store an ended recording, on a node that it starts if necessary.
func (r *Recording) redialAndSync(ctx context.Context) error {
	conn, err := r.Dialer.Dial(ctx)
	if err != nil {
		return err
	}
	if r.importer.Log, err = streams.Open(ctx, conn); err != nil {
		return err
	}
	_, err = r.sync(ctx, true)
	return err
}

func (r *Recording) closeFiles() (err error) {
	for _, file := range r.files {
		err = errors.Join(err, file.Sync(), file.Close())
	}
	return err
}

// Attempt returns the id of the attempt, once End has succeeded.
func (r *Recording) Attempt() string {
	return contracts.SessionID(r.binding.Harness, r.binding.Session)
}
