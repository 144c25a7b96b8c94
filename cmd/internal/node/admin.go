package node

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats.go"

	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
)

func (p *projection) status(ctx context.Context, f Folder) (query.NodeStatus, error) {
	state, err := p.log.State(ctx)
	status := query.NodeStatus{Version: Version(), Data: string(f), Log: state, Projectors: p.projectors.Status(state.Position)}
	if damage := p.log.Damage(); damage != nil {
		status.Damage = damage.Error()
	}
	if err == nil {
		status.Erasing, err = p.erasurePending(ctx)
	}
	return status, err
}

func (p *projection) verify(ctx context.Context, _ struct{}, rows streams.Rows[query.LogVerification]) error {
	verification, err := p.verifyLog(ctx, p.projectors.Tails())
	if err != nil {
		return err
	}
	return rows.Add(verification)
}

func (p *projection) replay(worker string) func(context.Context, query.ReplayRequest, streams.Rows[query.Replayed]) error {
	return func(ctx context.Context, request query.ReplayRequest, rows streams.Rows[query.Replayed]) error {
		if err := p.checkFiles(ctx); err != nil {
			return err
		}
		replayed, err := p.projectors.Replay(ctx, request.Views, request.Check)
		for _, r := range replayed {
			r.Worker = worker
			err = errors.Join(err, rows.Add(r))
		}
		return err
	}
}

func (p *projection) serveAdmin(f Folder, commands *flock.Flock, stop func()) error {
	p.inBackground(p.finishErasures)
	s := p.service
	return errors.Join(
		streams.Handle(s, query.Status, func(ctx context.Context, _ struct{}, rows streams.Rows[query.NodeStatus]) error {
			status, err := p.status(ctx, f)
			status.PID = os.Getpid()
			return errors.Join(err, rows.Add(status))
		}),
		streams.Handle(s, query.Verify, p.verify), streams.Handle(s, query.Replay, p.replay("")), streams.Handle(s, query.Settle, p.settle),
		streams.Handle(s, query.Stop, func(ctx context.Context, request query.StopRequest, _ streams.Rows[struct{}]) error {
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
		streams.Handle(s, query.Status, func(ctx context.Context, _ struct{}, rows streams.Rows[query.NodeStatus]) error {
			status, err := w.status(ctx, f)
			if err == nil {
				status.Workers, err = w.all(ctx)
			}
			return errors.Join(err, rows.Add(status))
		}),
		streams.Handle(s, query.Verify, w.verify), onEach(w, own, query.Replay, w.replay(w.self.ID)), onEach(w, own, query.Settle, w.settle),
		streams.Handle(s, query.Stop, func(context.Context, query.StopRequest, streams.Rows[struct{}]) error {
			return errors.New("a cluster has no node to stop; end a worker as you would any process, with Ctrl-C or its service manager")
		}),
		own.Open(),
	)
}

func (w *worker) all(ctx context.Context) ([]query.ClusterWorker, error) {
	all, err := w.roster.All(ctx)
	slices.SortFunc(all, func(x, y query.ClusterWorker) int { return strings.Compare(x.ID, y.ID) })
	return all, err
}

// onEach has whichever worker gets a query pass it to every worker, one after another.
func onEach[Request, Row any](w *worker, own *streams.Service, q query.Query[Request, Row],
	handler func(context.Context, Request, streams.Rows[Row]) error,
) error {
	of := func(id string) query.Query[Request, Row] { return q + query.Query[Request, Row]("."+id) }
	return errors.Join(streams.Handle(own, of(w.self.ID), handler), streams.Handle(w.service, q, func(ctx context.Context, request Request, rows streams.Rows[Row]) error {
		all, err := w.all(ctx)
		for _, each := range all {
			answer, failed := streams.All(ctx, w.log.Conn(), of(each.ID), request)
			// One that has just died is listed for some seconds more.
			if !errors.Is(failed, streams.ErrNoResponders) {
				err = errors.Join(err, failed, rows.AddAll(slices.Values(answer)))
			}
		}
		return err
	}))
}
