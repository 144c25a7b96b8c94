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

// serveAdmin registers a node's administrative queries. Commands is the lock that the commands under way share.
func (p *projection) serveAdmin(f Folder, commands *flock.Flock, stop func()) error {
	p.inBackground(p.finishErasures)
	s := p.service
	return errors.Join(
		streams.Handle(s, query.Status, func(ctx context.Context, _ struct{}, rows streams.Rows[query.NodeStatus]) error {
			status, err := p.status(ctx, f)
			status.PID = os.Getpid()
			return errors.Join(err, rows.Add(status))
		}),
		streams.Handle(s, query.Verify, p.verify),
		streams.Handle(s, query.Replay, p.replay("")),
		streams.Handle(s, query.Settle, p.settle),
		streams.Handle(s, query.Stop, func(ctx context.Context, request query.StopRequest, _ streams.Rows[struct{}]) error {
			if !request.Now {
				if _, err := commands.TryLockContext(ctx, pollInterval); err != nil {
					return err
				}
			}
			stop()
			return nil
		}),
	)
}

// serveAdmin registers the administrative queries. It returns a second service for the queries that address this worker
// alone, which stays open while the worker is behind.
func (w *worker) serveAdmin(f Folder, conn *nats.Conn) (*streams.Service, error) {
	w.inBackground(w.finishErasures)
	s := w.service
	own := streams.NewService(conn)
	return own, errors.Join(
		streams.Handle(s, query.Status, func(ctx context.Context, _ struct{}, rows streams.Rows[query.NodeStatus]) error {
			status, err := w.status(ctx, f)
			if err == nil {
				status.Workers, err = w.listWorkers(ctx)
			}
			return errors.Join(err, rows.Add(status))
		}),
		streams.Handle(s, query.Verify, w.verify),
		handleOnEachWorker(w, own, query.Replay, w.replay(w.self.ID)),
		handleOnEachWorker(w, own, query.Settle, w.settle),
		streams.Handle(s, query.Stop, func(context.Context, query.StopRequest, streams.Rows[struct{}]) error {
			return errors.New("a cluster has no node to stop; end a worker as you would any process, with Ctrl-C or its service manager")
		}),
		own.Open(),
	)
}

func (w *worker) listWorkers(ctx context.Context) ([]query.ClusterWorker, error) {
	workers, err := w.registry.All(ctx)
	slices.SortFunc(workers, func(x, y query.ClusterWorker) int { return strings.Compare(x.ID, y.ID) })
	return workers, err
}

// handleOnEachWorker registers a query that every worker must run. The worker that gets the request forwards it to each worker in turn.
func handleOnEachWorker[Request, Row any](w *worker, own *streams.Service, q query.Query[Request, Row],
	handler func(context.Context, Request, streams.Rows[Row]) error,
) error {
	queryFor := func(id string) query.Query[Request, Row] { return q + query.Query[Request, Row]("."+id) }
	forward := func(ctx context.Context, request Request, rows streams.Rows[Row]) error {
		workers, err := w.listWorkers(ctx)
		for _, other := range workers {
			answer, askErr := streams.All(ctx, w.log.Conn(), queryFor(other.ID), request)
			// A worker that has just died stays in the registry for some seconds.
			if !errors.Is(askErr, streams.ErrNoResponders) {
				err = errors.Join(err, askErr, rows.AddAll(slices.Values(answer)))
			}
		}
		return err
	}
	return errors.Join(streams.Handle(own, queryFor(w.self.ID), handler), streams.Handle(w.service, q, forward))
}
