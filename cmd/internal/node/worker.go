package node

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
)

// behindAfter is how many seconds old a worker's views may be while it counts as current.
const behindAfter = 5

// standInCheck is how often a worker that does not answer queries makes sure that another does.
const standInCheck = 250 * time.Millisecond

// worker runs the projectors for a log that other servers hold.
type worker struct {
	*projection
	self      query.ClusterWorker
	roster    *streams.Registry[query.ClusterWorker]
	watermark *streams.HighWaterMark
	// ends holds the log's end at each of the latest seconds, oldest first.
	ends  []uint64
	lease lease

	// mu guards whether the service is open, and standsInUntil.
	mu sync.Mutex
	// standsInUntil is how long it answers whatever the roster says, having found that nobody else does.
	standsInUntil time.Time
}

// RunWorker keeps views of the server's log in the target's folder, and answers queries
// from them, until the context ends. It tells say of each change in what it does.
func (t Target) RunWorker(ctx context.Context, say func(string)) error {
	conn, err := t.dial(streams.Operator, nats.MaxReconnects(-1))
	if err != nil {
		return err
	}
	defer conn.Close()
	if status, err := streams.One(ctx, conn, query.Status, struct{}{}); err == nil && status.PID != 0 {
		return errors.New("that server is a node, which runs the projectors itself; workers are for a cluster of stock NATS servers")
	}
	log, err := streams.Open(ctx, conn)
	if err != nil {
		return err
	}
	risks, _ := log.DurabilityWarnings(ctx, nil)
	for _, risk := range risks {
		say("warning: " + risk)
	}
	release, err := t.Folder.hold(ctx, workerLock, "a worker already uses %s; give each a folder of its own with --data")
	if err != nil {
		return err
	}
	defer release()
	w := &worker{self: query.ClusterWorker{ID: contracts.NewID(), PID: os.Getpid(), Version: Version()}, lease: lease{log: log}}
	w.self.Host, _ = os.Hostname()
	dir, err := t.Folder.workerDir(log.ID())
	if err == nil {
		w.watermark, err = streams.OpenHighWaterMark(dir)
	}
	if err == nil {
		err = w.watermark.Check(ctx, log)
	}
	if err == nil {
		w.roster, err = streams.OpenRegistry[query.ClusterWorker](ctx, log, w.self.ID)
	}
	if err != nil {
		return err
	}
	if w.projection, err = project(ctx, log, conn, &w.lease, filepath.Join(dir, viewsDir)); err != nil {
		return err
	}
	defer w.close()
	own, err := w.serveAdmin(t.Folder, conn)
	if err != nil {
		return err
	}
	defer own.Close()
	return w.run(ctx, say)
}

// workerDir returns the folder for the views of a log, and deletes those of any other.
func (f Folder) workerDir(log string) (string, error) {
	name := contracts.DeriveID(log)
	entries, _ := os.ReadDir(f.Path(workerDir))
	for _, entry := range entries {
		if entry.Name() != name {
			if err := os.RemoveAll(filepath.Join(f.Path(workerDir), entry.Name())); err != nil {
				return "", err
			}
		}
	}
	return filepath.Join(f.Path(workerDir), name), nil
}

func (w *worker) run(ctx context.Context, say func(string)) error {
	defer func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
		w.roster.Leave(ctx)
	}()
	var background sync.WaitGroup
	defer background.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	background.Go(func() { _ = poll(ctx, standInCheck, func() bool { w.standIn(); return false }) })
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for said := ""; ; {
		doing, err := w.tick(ctx)
		switch {
		case ctx.Err() != nil:
			return nil
		case w.log.Conn().IsClosed() || errors.Is(err, streams.ErrNoLog):
			return fmt.Errorf("the worker cannot go on: %w", err)
		case err != nil:
			slog.Warn("the cluster does not answer", "error", err)
		case doing != said:
			said = doing
			say(doing)
		}
		select {
		case <-ctx.Done():
		case <-ticker.C:
		}
	}
}

// tick settles whether the worker answers and announces. One that is behind does so
// only while none is current, so that a read waits rather than fails.
func (w *worker) tick(ctx context.Context) (doing string, err error) {
	ctx, cancel := context.WithTimeout(ctx, streams.RegistryTTL/2)
	defer cancel()
	state, err := w.log.State(ctx)
	if err == nil {
		err = w.watermark.Advance(ctx, w.log)
	}
	if err != nil {
		return "", err
	}
	w.ends = append(w.ends[max(0, len(w.ends)-behindAfter):], state.Position)
	w.self.Projectors = w.projectors.Status(state.Position)
	w.self.Current = w.log.Damage() == nil && !slices.ContainsFunc(w.self.Projectors, func(p query.ProjectorStatus) bool { return p.Position < w.ends[0] || p.Error != "" })
	all, err := w.roster.All(ctx)
	if err != nil {
		return "", err
	}
	needed := w.self.Current || !slices.ContainsFunc(all, func(other query.ClusterWorker) bool { return other.Current && other.ID != w.self.ID })
	until := time.Now().Add(streams.RegistryTTL - time.Second)
	if w.self.Announcing = needed && w.roster.AcquireLease(ctx); w.self.Announcing {
		w.lease.until.Store(&until)
	}
	serving, err := w.serve(needed)
	switch {
	case !serving:
		doing = "catching up, while other workers answer"
	case w.self.Announcing:
		doing = "serving queries, and announcing live events"
	default:
		doing = "serving queries"
	}
	return doing, errors.Join(err, w.roster.Put(ctx, w.self))
}

// serve opens or pauses the service, and reports whether it is to be open.
func (w *worker) serve(needed bool) (bool, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if needed || time.Now().Before(w.standsInUntil) {
		return true, w.service.Open()
	}
	w.service.Pause()
	return false, nil
}

// standIn opens the service if no worker answers. The roster cannot tell: it lists a dead
// worker for some seconds, and cannot be read while the servers elect a leader.
func (w *worker) standIn() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.service.IsOpen() || !streams.NoResponders(w.log.Conn(), query.Status) {
		return
	}
	w.standsInUntil = time.Now().Add(streams.RegistryTTL)
	if err := w.service.Open(); err != nil {
		slog.Warn("the worker cannot take queries", "error", err)
	}
}

// lease is the live subscribers, as a worker has them while it holds the lease.
type lease struct {
	log *streams.Log
	// until is when it runs out, as far as this worker may rely on it.
	until atomic.Pointer[time.Time]
}

// Listening implements [projectors.Audience]. A cluster does not tell who subscribes.
func (l *lease) Listening(string) bool {
	until := l.until.Load()
	return until != nil && time.Now().Before(*until)
}

// Announce implements [projectors.Audience].
func (l *lease) Announce(subject string, value any) {
	if l.Listening(subject) {
		l.log.Announce(subject, value)
	}
}
