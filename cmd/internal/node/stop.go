package node

import (
	"context"
	"errors"
	"fmt"
	"os"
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
		return true, t.askToStop(ctx, nodeInfo{}, request)
	}
	node, ready, err := t.awaitStable(ctx)
	if !ready && !errors.Is(err, errUnresponsive) {
		return false, err
	}
	if ready {
		err = t.askToStop(ctx, node, request)
	}
	if err == nil {
		var next nodeInfo
		next, _, err = t.awaitStable(ctx)
		if err != nil {
			node = next
		}
	}
	if request.Now && errors.Is(err, errUnresponsive) && node.inThisNamespace() {
		err = t.Folder.terminate(ctx, node.PID)
	}
	if err != nil {
		return true, err
	}
	// The node has closed its files. Its process needs an instant more, or stays listed until its parent reaps it, so the wait is short.
	ctx, cancel := context.WithTimeout(ctx, 250*time.Millisecond)
	defer cancel()
	_ = poll(ctx, pollInterval, func() bool { return !alive(node.PID) })
	return true, nil
}

// askToStop sends the request, and returns once the node has closed the connection.
func (t Target) askToStop(ctx context.Context, node nodeInfo, request query.StopRequest) error {
	conn, err := t.dial(streams.Operator, nats.NoReconnect())
	if err != nil {
		return err
	}
	defer conn.Close()
	ctx, cancel := context.WithTimeout(ctx, startStopTimeout)
	defer cancel()
	if !request.Now {
		defer t.warnIfSlow("waiting for another command to finish with the node; 'ebo stop' would interrupt it")()
	}
	if !request.Now && !node.Drains {
		err = poll(ctx, retryInterval, func() bool { return !othersAreWriting(conn) })
	}
	if err == nil {
		_, err = streams.All(ctx, conn, query.Stop, request)
	}
	if errors.Is(err, context.DeadlineExceeded) && !request.Now {
		return fmt.Errorf("%w of %s; run this again when it has finished, or interrupt it with 'ebo stop'", errInUse, t.Folder)
	}
	// A node may close the connection before it has answered.
	disconnected := errors.Is(err, streams.ErrUnavailable) && !t.HasNoWorker(err)
	if err != nil && !disconnected {
		return err
	}
	if err := poll(ctx, pollInterval, conn.IsClosed); err != nil {
		return fmt.Errorf("the node has not left: %w", err)
	}
	return nil
}

var errInUse = errors.New("another command still uses the node")

// othersAreWriting reports whether another process seems to be appending to the log. On a node that does not wait for its
// commands, that is the only sign of an import. A new connection may be idle for longer, while its command looks for
// files.
func othersAreWriting(conn *nats.Conn) bool {
	const maxIdle, maxIdleIfNew, newFor = 2 * time.Second, 10 * time.Second, time.Minute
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
		limit := maxIdle
		if time.Since(other.Start) < newFor {
			limit = maxIdleIfNew
		}
		if other.User == streams.Publisher && idle < limit {
			return true
		}
	}
	return false
}

// terminate kills a node that does not answer. All that the node has acknowledged is on disk.
func (f Folder) terminate(ctx context.Context, pid int) error {
	process, err := os.FindProcess(pid)
	if err != nil {
		return err
	}
	defer func() { _ = process.Release() }()
	if err := process.Kill(); err != nil {
		return fmt.Errorf("end the node, which is process %d and does not answer: %w", pid, err)
	}
	ctx, cancel := context.WithTimeout(ctx, startStopTimeout)
	defer cancel()
	if err := poll(ctx, pollInterval, func() bool { return !f.hasOwner() }); err != nil {
		return fmt.Errorf("the node has not left: %w", err)
	}
	// If the file stayed, a client that waits for a node would assume a crash, and start another.
	return os.RemoveAll(f.Path(runFile))
}
