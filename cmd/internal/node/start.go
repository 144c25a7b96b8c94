package node

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
)

const (
	// onDemandIdleTimeout is how long a node that a command started keeps running without a client.
	onDemandIdleTimeout = 10 * time.Minute
	// maxOutputSize is the size at which a new node truncates its output file.
	maxOutputSize = 1 << 20
)

// ensureNode starts or replaces the folder's node, unless one that the target accepts is running.
func (t Target) ensureNode(ctx context.Context) error {
	f := t.Folder
	if _, err := f.settings(); err != nil {
		return err
	}
	lock := f.lock(startLock)
	defer func() { _ = lock.Close() }()
	done := t.warnIfSlow("waiting for another command that starts or replaces the node")
	_, err := lock.TryLockContext(ctx, pollInterval)
	done()
	if err != nil {
		return fmt.Errorf("lock the data folder: %w", err)
	}
	const maxTries = 10
	for tries := 1; ; tries++ {
		node, ready, err := t.awaitStable(ctx)
		switch {
		case err != nil:
			return err
		case !ready:
			return f.spawn(ctx)
		case !t.accepts(node) && !node.OnDemand:
			return fmt.Errorf("another version of ebo serves %s (process %d); run 'ebo stop', then start it again with this one", f, node.PID)
		case !t.accepts(node):
			_, err = t.stop(ctx, query.StopRequest{})
		default:
			var conn *nats.Conn
			if conn, err = t.dial(streams.Analyst); err == nil {
				conn.Close()
				return nil
			}
		}
		if errors.Is(err, errUnresponsive) || errors.Is(err, errInUse) {
			return err
		}
		// Other errors are retried, because a node that was killed an instant ago may still hold the folder's lock.
		if err != nil {
			if tries >= maxTries {
				return err
			}
			time.Sleep(retryInterval)
		}
	}
}

// spawn starts a node in a process of its own, and waits until it is ready.
func (f Folder) spawn(ctx context.Context) error {
	program, err := os.Executable()
	if err != nil {
		return err
	}
	_ = os.Remove(f.Path(runFile))
	output, outputStart, err := f.openOutput()
	if err != nil {
		return err
	}
	defer func() { _ = output.Close() }()
	cmd := exec.Command(program, "serve", "--data", string(f), "--idle", onDemandIdleTimeout.String())
	cmd.Dir = string(f)
	cmd.Stdout = output
	cmd.Stderr = output
	cmd.SysProcAttr = detached()
	// The node outlives this command, so it gets only a few variables, and none of the credentials in the environment.
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(strings.ToUpper(entry), "=")
		return !slices.Contains([]string{"GOMEMLIMIT", "GOGC", "GOMAXPROCS", "GODEBUG", "GOCOVERDIR", "SYSTEMROOT"}, name)
	})
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("start the node: %w", err)
	}
	ctx, exited := context.WithCancelCause(ctx)
	defer exited(nil)
	go func() {
		exited(errors.Join(cmd.Wait(), errExited))
	}()
	ctx, cancel := context.WithTimeout(ctx, startStopTimeout)
	defer cancel()
	heartbeatStopped := f.watchHeartbeat()
	ready := false
	err = poll(ctx, pollInterval, func() bool {
		// Only the file is read: testing the folder's lock would compete with the node for it.
		ready = f.read(runFile, new(nodeInfo)) == nil
		return ready || heartbeatStopped()
	})
	if ready {
		return nil
	}
	if err == nil {
		// The process may not hold the folder's lock yet, in which case 'ebo stop' would not find it.
		_ = cmd.Process.Kill()
		return fmt.Errorf("the node did not start: its process, %d, seemed to be suspended, and has been ended; try again", cmd.Process.Pid)
	}
	printed, _ := io.ReadAll(io.NewSectionReader(output, outputStart, 4<<10))
	if _, message, found := strings.Cut(string(printed), "ebo: "); found && errors.Is(context.Cause(ctx), errExited) {
		return fmt.Errorf("the node did not start: %s", strings.TrimSpace(message))
	}
	return fmt.Errorf("%w before it was ready; see %s", streams.ErrUnavailable, f.Path(outputFile))
}

var errExited = errors.New("the node has exited")

// openOutput opens the file that a background node prints to, and returns its size.
func (f Folder) openOutput() (*os.File, int64, error) {
	var size int64
	if info, err := os.Stat(f.Path(outputFile)); err == nil && info.Size() < maxOutputSize {
		size = info.Size()
	} else {
		_ = os.Remove(f.Path(outputFile))
	}
	output, err := os.OpenFile(f.Path(outputFile), os.O_CREATE|os.O_RDWR|os.O_APPEND, 0o600)
	return output, size, err
}
