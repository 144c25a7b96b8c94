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

	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
)

const (
	// idleOnDemand is how long a node that a command started stays without a client.
	idleOnDemand = 10 * time.Minute
	// maxOutput is the size from which a new node starts its output file afresh.
	maxOutput = 1 << 20
)

// start sees to it that the folder has a node of this build.
func (t Target) start(ctx context.Context) error {
	f := t.Folder
	if _, err := f.settings(); err != nil {
		return err
	}
	lock := f.lock(startLock)
	defer func() { _ = lock.Close() }()
	done := t.warnIfSlow("waiting for another command that starts or replaces the node")
	_, err := lock.TryLockContext(ctx, pollEvery)
	done()
	if err != nil {
		return fmt.Errorf("lock the data folder: %w", err)
	}
	for tries := 1; ; tries++ {
		node, ready, err := t.settled(ctx)
		switch {
		case err != nil:
			return err
		case !ready:
			return f.spawn(ctx)
		case node.Build != build() && !node.OnDemand:
			return fmt.Errorf("another version of ebo serves %s (process %d); run 'ebo stop', then start it again with this one", f, node.PID)
		case node.Build != build():
			_, err = t.stop(ctx, query.StopRequest{})
		default:
			conn, failed := t.dial(streams.Analyst)
			if err = failed; err == nil {
				conn.Close()
				return nil
			}
		}
		// A node that was killed an instant ago may still hold the folder.
		if err != nil && tries >= 10 || errors.Is(err, errUnresponsive) || errors.Is(err, errInUse) {
			return err
		} else if err != nil {
			time.Sleep(retryEvery)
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
	output, from, err := f.openOutput()
	if err != nil {
		return err
	}
	defer func() { _ = output.Close() }()
	cmd := exec.Command(program, "serve", "--data", string(f), "--idle", idleOnDemand.String())
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = string(f), output, output, detached()
	// It outlives this command, so it gets none of the credentials in its environment.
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
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	heartbeatStopped := f.watchHeartbeat()
	ready := false
	err = poll(ctx, pollEvery, func() bool {
		// Asking whether the folder is occupied would compete for its lock.
		ready = f.read(runFile, new(running)) == nil
		return ready || heartbeatStopped()
	})
	if ready {
		return nil
	}
	if err == nil {
		// It may not hold the folder yet, and then 'ebo stop' would not find it.
		_ = cmd.Process.Kill()
		return fmt.Errorf("the node did not start: its process, %d, seemed to be suspended, and has been ended; try again", cmd.Process.Pid)
	}
	said, _ := io.ReadAll(io.NewSectionReader(output, from, 4<<10))
	if _, last, found := strings.Cut(string(said), "ebo: "); found && errors.Is(context.Cause(ctx), errExited) {
		return fmt.Errorf("the node did not start: %s", strings.TrimSpace(last))
	}
	return fmt.Errorf("%w before it was ready; see %s", streams.ErrUnavailable, f.Path(outputFile))
}

var errExited = errors.New("the node has exited")

// openOutput opens the file that a detached node writes to, and returns its size.
func (f Folder) openOutput() (*os.File, int64, error) {
	var size int64
	if info, err := os.Stat(f.Path(outputFile)); err == nil && info.Size() < maxOutput {
		size = info.Size()
	} else {
		_ = os.Remove(f.Path(outputFile))
	}
	output, err := os.OpenFile(f.Path(outputFile), os.O_CREATE|os.O_RDWR|os.O_APPEND, 0o600)
	return output, size, err
}
