package atlas

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
)

// How long a request waits for a node to be there, and for its status. An open page gives up on the Atlas a little later.
const nodeTimeout, statusTimeout = time.Second, 3 * time.Second

// awayError says why the node gives no answer, and what to do about it.
type awayError string

func (e awayError) Error() string      { return string(e) }
func (awayError) Is(target error) bool { return target == streams.ErrUnavailable }

const errSilent = awayError("the node does not answer, and may be suspended or overloaded")

// awaitNode returns a connection to a node that is running, and waits briefly for one. No request starts a node, because that
// would undo 'ebo stop'.
func (a *Atlas) awaitNode(ctx context.Context) (*nats.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, nodeTimeout)
	defer cancel()
	conn, err := a.node.Await(ctx)
	switch {
	case err == nil:
		return conn, nil
	case a.Target.Server != "":
		return nil, awayError("the server cannot be reached")
	}
	return nil, awayError("the node has stopped. It is ebo's background process, and any command starts it again, such as '" + a.Program + " status'")
}

// nodeStatus returns the node's status, and the connection on which it answered. It ends within statusTimeout.
func (a *Atlas) nodeStatus(ctx context.Context) (*nats.Conn, query.NodeStatus, error) {
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	type answer struct {
		conn   *nats.Conn
		status query.NodeStatus
		err    error
	}
	// Connecting to a suspended node takes longer than the timeout, and cannot be cancelled.
	answered := make(chan answer, 1)
	go func() {
		var r answer
		r.conn, r.err = a.awaitNode(ctx)
		if r.err == nil {
			r.status, r.err = streams.One(ctx, r.conn, query.Status, struct{}{})
		}
		answered <- r
	}()
	select {
	case r := <-answered:
		if !errors.Is(r.err, context.DeadlineExceeded) {
			return r.conn, r.status, r.err
		}
	case <-ctx.Done():
	}
	return nil, query.NodeStatus{}, errSilent
}

// servePosition returns the log's last position, from which an open page tells whether it is out of date. Pages poll for it,
// because an event stream for each would use up the six connections that a browser makes to one host.
func (a *Atlas) servePosition(w http.ResponseWriter, r *http.Request) {
	_, status, err := a.nodeStatus(r.Context())
	answer := struct {
		Position *uint64 `json:"position"`
		Problem  string  `json:"problem,omitzero"`
	}{Position: &status.Log.Position}
	if err != nil {
		answer.Position, answer.Problem = nil, sentence(a.Target.Explain(err).Error())
	}
	writeJSON(w, http.StatusOK, answer)
}

// serveHealth needs no token, so it does not say why the node is unhealthy.
func (a *Atlas) serveHealth(w http.ResponseWriter, r *http.Request) {
	_, status, err := a.nodeStatus(r.Context())
	if err != nil || len(faults(status)) > 0 {
		a.writeProblem(w, r, http.StatusServiceUnavailable, "unhealthy; see 'ebo status'")
		return
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	fmt.Fprintln(w, "ok")
}

func faults(status query.NodeStatus) (all []string) {
	if status.Damage != "" {
		all = append(all, status.Damage)
	}
	for _, projector := range status.Projectors {
		if projector.Error != "" {
			all = append(all, projector.Error)
		}
	}
	return all
}
