package node

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"

	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
)

// Stop ends the node, and returns once it is gone. It reports whether there was one.
func (t Target) Stop(ctx context.Context) (bool, error) {
	return t.stop(ctx, query.StopRequest{Now: true})
}

func (t Target) stop(ctx context.Context, request query.StopRequest) (bool, error) {
	if t.Server != "" {
		return true, t.askToStop(ctx, running{}, request)
	}
	node, ready, err := t.settled(ctx)
	if !ready && !errors.Is(err, errUnresponsive) {
		return false, err
	}
	if ready {
		err = t.askToStop(ctx, node, request)
	}
	if err == nil {
		var next running
		next, _, err = t.settled(ctx)
		if err != nil {
			node = next
		}
	}
	if request.Now && errors.Is(err, errUnresponsive) && node.visible() {
		err = t.Folder.terminate(ctx, node.PID)
	}
	if err != nil {
		return true, err
	}
	// Its files are closed. The process takes an instant more, or stays listed until its parent asks.
	ctx, cancel := context.WithTimeout(ctx, 250*time.Millisecond)
	defer cancel()
	_ = poll(ctx, pollEvery, func() bool { return !alive(node.PID) })
	return true, nil
}

// askToStop returns once the node has closed the connection.
func (t Target) askToStop(ctx context.Context, node running, request query.StopRequest) error {
	conn, err := t.dial(streams.Operator, nats.NoReconnect())
	if err != nil {
		return err
	}
	defer conn.Close()
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if !request.Now {
		defer t.warnIfSlow("waiting for another command to finish with the node; 'ebo stop' would interrupt it")()
	}
	if !request.Now && !node.Drains {
		err = poll(ctx, retryEvery, func() bool { return !othersWrite(conn) })
	}
	if err == nil {
		_, err = streams.All(ctx, conn, query.Stop, request)
	}
	if errors.Is(err, context.DeadlineExceeded) && !request.Now {
		return fmt.Errorf("%w of %s; run this again when it has finished, or interrupt it with 'ebo stop'", errInUse, t.Folder)
	}
	if err != nil && (!errors.Is(err, streams.ErrUnavailable) || t.HasNoWorker(err)) {
		return err
	}
	if err := poll(ctx, pollEvery, conn.IsClosed); err != nil {
		return fmt.Errorf("the node has not left: %w", err)
	}
	return nil
}

var errInUse = errors.New("another command still uses the node")

// othersWrite reports whether another process seems to be adding to the log. It is the only sign of an import on a
// node that does not wait for its commands. A new connection may be quiet for longer, while its command looks for files.
func othersWrite(conn *nats.Conn) bool {
	const quiet, quietIfNew, isNew = 2 * time.Second, 10 * time.Second, time.Minute
	reply, err := conn.Request("$SYS.REQ.ACCOUNT.PING.CONNZ", []byte(`{"auth":true}`), connectTimeout)
	if err != nil {
		return false
	}
	var answer struct {
		Data struct {
			Connections []struct {
				User         streams.Role `json:"authorized_user"`
				Start        time.Time    `json:"start"`
				LastActivity time.Time    `json:"last_activity"`
			} `json:"connections"`
		} `json:"data"`
	}
	if json.Unmarshal(reply.Data, &answer) != nil {
		return false
	}
	for _, other := range answer.Data.Connections {
		idle := time.Since(other.LastActivity)
		if other.User == streams.Publisher && (idle < quiet || idle < quietIfNew && time.Since(other.Start) < isNew) {
			return true
		}
	}
	return false
}

// terminate kills a node that does not answer. What it has acknowledged is on disk.
func (f Folder) terminate(ctx context.Context, pid int) error {
	process, err := os.FindProcess(pid)
	if err != nil {
		return err
	}
	defer func() { _ = process.Release() }()
	if err := process.Kill(); err != nil {
		return fmt.Errorf("end the node, which is process %d and does not answer: %w", pid, err)
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err := poll(ctx, pollEvery, func() bool { return !f.occupied() }); err != nil {
		return fmt.Errorf("the node has not left: %w", err)
	}
	// Otherwise a client that waits for a node would take it for one that crashed, and start another.
	return os.RemoveAll(f.Path(runFile))
}

// pidNamespace names the set of process ids that this process sees. It is empty except on Linux.
func pidNamespace() string {
	name, _ := os.Readlink("/proc/self/ns/pid")
	return name
}

// visible reports whether the process's id means the same here. That of a node in a container does not.
func (p processID) visible() bool { return p.PIDNamespace == "" || p.PIDNamespace == pidNamespace() }

func alive(pid int) bool {
	process, err := os.FindProcess(pid)
	if err != nil {
		return false
	}
	defer func() { _ = process.Release() }()
	return process.Signal(syscall.Signal(0)) == nil
}
