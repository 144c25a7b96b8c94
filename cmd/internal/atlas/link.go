package atlas

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/ebo/ebo/cmd/internal/node"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
)

// link is an analyst's connection, to whichever node there is.
type link struct {
	target node.Target
	mu     sync.Mutex
	conn   *nats.Conn
}

// connect starts a node only for someone who asks for a page. What polls must not undo 'ebo stop'.
func (l *link) connect(ctx context.Context, start bool) (conn *nats.Conn, err error) {
	l.mu.Lock()
	conn = l.conn
	l.mu.Unlock()
	if conn != nil && !conn.IsClosed() {
		return conn, nil
	}
	if start {
		conn, err = l.target.Connect(ctx, streams.Analyst)
	} else {
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		if conn, _ = l.target.Await(ctx, streams.Analyst); conn == nil {
			err = streams.ErrUnavailable
		}
	}
	if err != nil {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.conn == nil || l.conn.IsClosed() {
		l.conn = conn
	} else {
		conn.Close()
	}
	return l.conn, nil
}

func (l *link) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.conn.Close()
}

func (l *link) status(ctx context.Context) (query.NodeStatus, error) {
	conn, err := l.connect(ctx, false)
	if err != nil {
		return query.NodeStatus{}, err
	}
	return streams.One(ctx, conn, query.Status, struct{}{})
}

// pulse tells an open page whether it may be out of date. Pages poll it: a stream for each
// would use up the six connections that a browser makes to one host.
func (a *Atlas) pulse(w http.ResponseWriter, r *http.Request) {
	status, err := a.link.status(r.Context())
	answer := struct {
		Position *uint64 `json:"position"`
	}{}
	if err == nil {
		answer.Position = &status.Log.Position
	}
	writeJSON(w, http.StatusOK, answer)
}

// health needs no token, so it names no cause.
func (a *Atlas) health(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), 5*time.Second)
	defer cancel()
	if status, err := a.link.status(ctx); err != nil || len(faults(status)) > 0 {
		a.refuse(w, r, http.StatusServiceUnavailable, "unhealthy; see 'ebo status'")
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
