package node

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats.go"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors"
	"github.com/ebo/ebo/projectors/events"
	"github.com/ebo/ebo/streams"
)

// The queries about the node itself. Only an operator may publish on the last three.
const (
	// Describe gives the node's status, without waiting for any view.
	Describe streams.Query[struct{}, Status] = contracts.QuerySubjects + "status"
	// Verify checks the whole log.
	Verify streams.Query[struct{}, streams.Verification] = contracts.QuerySubjects + "verify"
	// Replay rebuilds views. In a cluster it does so on each worker in turn.
	Replay streams.Query[ReplayRequest, Replayed] = contracts.AdminSubjects + "replay"
	// Settle finishes any erasure, and returns once the views, those of every worker, and a node's parity reflect the log.
	Settle streams.Query[struct{}, struct{}] = contracts.AdminSubjects + "settle"

	shutDown streams.Query[stopRequest, struct{}] = contracts.AdminSubjects + "stop"
)

// Status is how a node stands, or a cluster and the worker that answered.
type Status struct {
	// PID is that of the node. A cluster has none.
	PID     int           `json:"pid,omitzero"`
	Version string        `json:"version"`
	Data    Folder        `json:"data"`
	Log     streams.State `json:"log"`
	Damage  string        `json:"damage,omitzero"`
	// Erasing is set while an erasure is pending: the log or a view may still hold what it names.
	Erasing    bool                `json:"erasing,omitzero"`
	Projectors []projectors.Status `json:"projectors"`
	Workers    []Worker            `json:"workers,omitempty"`
}

// ReplayRequest names the views to rebuild, or none for all.
type ReplayRequest struct {
	Views []string `json:"views,omitempty"`
	// Check only compares the rebuilt views with the live ones.
	Check bool `json:"check,omitzero"`
}

// Replayed is what became of one view, on the node or on one worker.
type Replayed struct {
	projectors.Replayed `json:",inline"`
	Worker              string `json:"worker,omitzero"`
}

func (p *projection) status(ctx context.Context, f Folder) (Status, error) {
	state, err := p.log.State(ctx)
	status := Status{Version: Version(), Data: f, Log: state, Projectors: p.pipeline.Status(state.Position)}
	if damage := p.log.Damage(); damage != nil {
		status.Damage = damage.Error()
	}
	if err == nil {
		status.Erasing, err = p.erasurePending(ctx)
	}
	return status, err
}

func (p *projection) verify(ctx context.Context, _ struct{}, rows streams.Rows[streams.Verification]) error {
	var known []contracts.Tail
	p.pipeline.Peek(func(views projectors.Views) { known = slices.Collect(events.AllTails(views)) })
	verification, err := p.verifyLog(ctx, known)
	if err != nil {
		return err
	}
	return rows.Add(verification)
}

func (p *projection) replay(worker string) func(context.Context, ReplayRequest, streams.Rows[Replayed]) error {
	return func(ctx context.Context, request ReplayRequest, rows streams.Rows[Replayed]) error {
		if err := p.checkFiles(ctx); err != nil {
			return err
		}
		replayed, err := p.pipeline.Replay(ctx, request.Views, request.Check)
		for _, r := range replayed {
			err = errors.Join(err, rows.Add(Replayed{r, worker}))
		}
		return err
	}
}

func (p *projection) serveAdmin(f Folder, commands *flock.Flock, stop func()) error {
	p.inBackground(p.finishErasures)
	s := p.service
	return errors.Join(
		Describe.Handle(s, func(ctx context.Context, _ struct{}, rows streams.Rows[Status]) error {
			status, err := p.status(ctx, f)
			status.PID = os.Getpid()
			return errors.Join(err, rows.Add(status))
		}),
		Verify.Handle(s, p.verify), Replay.Handle(s, p.replay("")), Settle.Handle(s, p.settle),
		shutDown.Handle(s, func(ctx context.Context, request stopRequest, _ streams.Rows[struct{}]) error {
			if !request.Now {
				if _, err := commands.TryLockContext(ctx, pollEvery); err != nil {
					return err
				}
			}
			stop()
			return nil
		}),
	)
}

// serveAdmin returns the service of the queries that are for this worker alone, which is open also while it is behind.
func (w *worker) serveAdmin(f Folder, conn *nats.Conn) (*streams.Service, error) {
	w.inBackground(w.finishErasures)
	s, own := w.service, streams.NewService(conn)
	return own, errors.Join(
		Describe.Handle(s, func(ctx context.Context, _ struct{}, rows streams.Rows[Status]) error {
			status, err := w.status(ctx, f)
			if err == nil {
				status.Workers, err = w.all(ctx)
			}
			return errors.Join(err, rows.Add(status))
		}),
		Verify.Handle(s, w.verify), onEach(w, own, Replay, w.replay(w.self.ID)), onEach(w, own, Settle, w.settle),
		shutDown.Handle(s, func(context.Context, stopRequest, streams.Rows[struct{}]) error {
			return errors.New("a cluster has no node to stop; end a worker as you would any process, with Ctrl-C or its service manager")
		}),
		own.Open(),
	)
}

func (w *worker) all(ctx context.Context) ([]Worker, error) {
	all, err := w.roster.All(ctx)
	slices.SortFunc(all, func(x, y Worker) int { return strings.Compare(x.ID, y.ID) })
	return all, err
}

// onEach has whichever worker gets a query pass it to every worker, one after another.
func onEach[Request, Row any](w *worker, own *streams.Service, query streams.Query[Request, Row],
	handler func(context.Context, Request, streams.Rows[Row]) error,
) error {
	of := func(id string) streams.Query[Request, Row] { return query + streams.Query[Request, Row]("."+id) }
	return errors.Join(of(w.self.ID).Handle(own, handler), query.Handle(w.service, func(ctx context.Context, request Request, rows streams.Rows[Row]) error {
		all, err := w.all(ctx)
		for _, each := range all {
			answer, failed := of(each.ID).All(ctx, w.log.Conn(), request)
			// One that has just died is listed for some seconds more.
			if !errors.Is(failed, streams.ErrUnanswered) {
				err = errors.Join(err, failed, rows.AddAll(slices.Values(answer)))
			}
		}
		return err
	}))
}
