package atlas

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
)

// awaitNode returns a connection to a node that is running, and waits briefly for one. Requests
// that poll use it, because starting a node for them would undo 'ebo stop'.
func (a *Atlas) awaitNode(ctx context.Context) (*nats.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	conn, err := a.node.Await(ctx)
	if err != nil {
		return nil, streams.ErrUnavailable
	}
	return conn, nil
}

func (a *Atlas) nodeStatus(ctx context.Context) (query.NodeStatus, error) {
	conn, err := a.awaitNode(ctx)
	if err != nil {
		return query.NodeStatus{}, err
	}
	return streams.One(ctx, conn, query.Status, struct{}{})
}

// servePosition returns the log's last position, from which an open page tells whether it is out of date. Pages poll for it,
// because an event stream for each would use up the six connections that a browser makes to one host.
func (a *Atlas) servePosition(w http.ResponseWriter, r *http.Request) {
	status, err := a.nodeStatus(r.Context())
	answer := struct {
		Position *uint64 `json:"position"`
	}{}
	if err == nil {
		answer.Position = &status.Log.Position
	}
	writeJSON(w, http.StatusOK, answer)
}

// serveHealth needs no token, so it does not say why the node is unhealthy.
func (a *Atlas) serveHealth(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), 5*time.Second)
	defer cancel()
	if status, err := a.nodeStatus(ctx); err != nil || len(faults(status)) > 0 {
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
