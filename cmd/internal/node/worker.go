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

// maxLagSeconds is how far a worker's views may be behind the log while the worker counts as current.
const maxLagSeconds = 5

// takeoverCheckInterval is how often a worker that does not answer queries checks that another does.
const takeoverCheckInterval = 250 * time.Millisecond

// worker is a cluster worker: a process that runs the projectors for a log that other servers hold.
type worker struct {
	*projection
	self          query.ClusterWorker
	registry      *streams.Registry[query.ClusterWorker]
	highWaterMark *streams.HighWaterMark
	// recentEnds holds the log's last position at each of the latest seconds, oldest first.
	recentEnds []uint64
	audience   leasedAudience

	// mu guards whether the service is open, and takeoverUntil.
	mu sync.Mutex
	// takeoverUntil is the time until which this worker answers regardless of the registry, having found that no other does.
	takeoverUntil time.Time
}

// RunWorker keeps views of the server's log in the target's folder, and answers queries from them, until the context ends.
// It passes warnings, and each change of its activity, to say.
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
	warnings, _ := log.DurabilityWarnings(ctx, nil)
	for _, warning := range warnings {
		say("warning: " + warning)
	}
	release, err := t.Folder.acquire(ctx, workerLock, "a worker already uses %s; give each a folder of its own with --data")
	if err != nil {
		return err
	}
	defer release()
	w := &worker{self: query.ClusterWorker{ID: contracts.NewID(), PID: os.Getpid(), Version: Version()}, audience: leasedAudience{log: log}}
	w.self.Host, _ = os.Hostname()
	dir, err := t.Folder.workerDir(log.ID())
	if err == nil {
		w.highWaterMark, err = streams.OpenHighWaterMark(dir)
	}
	if err == nil {
		err = w.highWaterMark.Check(ctx, log)
	}
	if err == nil {
		w.registry, err = streams.OpenRegistry[query.ClusterWorker](ctx, log, w.self.ID)
	}
	if err != nil {
		return err
	}
	if w.projection, err = startProjection(ctx, log, conn, &w.audience, filepath.Join(dir, viewsDir)); err != nil {
		return err
	}
	defer w.close()
	w.watchRunners(t.Folder)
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
		w.registry.Leave(ctx)
	}()
	var background sync.WaitGroup
	defer background.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	background.Go(func() {
		_ = poll(ctx, takeoverCheckInterval, func() bool {
			w.takeOverIfNeeded()
			return false
		})
	})
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for reported := ""; ; {
		activity, err := w.tick(ctx)
		switch {
		case ctx.Err() != nil:
			return nil
		case w.log.Conn().IsClosed() || errors.Is(err, streams.ErrNoLog):
			return fmt.Errorf("the worker cannot go on: %w", err)
		case err != nil:
			slog.Warn("the cluster does not answer", "error", err)
		case activity != reported:
			reported = activity
			say(activity)
		}
		select {
		case <-ctx.Done():
		case <-ticker.C:
		}
	}
}

// tick decides whether the worker answers queries and announces events, and publishes its status. A worker that is behind
// does so only while none is current, so that a read waits instead of failing.
func (w *worker) tick(ctx context.Context) (activity string, err error) {
	ctx, cancel := context.WithTimeout(ctx, streams.RegistryTTL/2)
	defer cancel()
	state, err := w.log.State(ctx)
	if err == nil {
		err = w.highWaterMark.Advance(ctx, w.log)
	}
	if err != nil {
		return "", err
	}
	w.recentEnds = append(w.recentEnds[max(0, len(w.recentEnds)-maxLagSeconds):], state.Position)
	w.self.Projectors = w.projectors.Status(state.Position)
	lagging := func(p query.ProjectorStatus) bool { return p.Position < w.recentEnds[0] || p.Error != "" }
	w.self.Current = w.log.Damage() == nil && !slices.ContainsFunc(w.self.Projectors, lagging)
	all, err := w.registry.All(ctx)
	if err != nil {
		return "", err
	}
	anotherIsCurrent := slices.ContainsFunc(all, func(other query.ClusterWorker) bool { return other.Current && other.ID != w.self.ID })
	needed := w.self.Current || !anotherIsCurrent
	until := time.Now().Add(streams.RegistryTTL - time.Second)
	w.self.Announcing = needed && w.registry.AcquireLease(ctx)
	if w.self.Announcing {
		w.audience.until.Store(&until)
	}
	serving, err := w.setServing(needed)
	switch {
	case !serving:
		activity = "catching up, while other workers answer"
	case w.self.Announcing:
		activity = "serving queries, and announcing live events"
	default:
		activity = "serving queries"
	}
	return activity, errors.Join(err, w.registry.Put(ctx, w.self))
}

// setServing opens or pauses the service, and reports whether it should be open.
func (w *worker) setServing(needed bool) (bool, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if needed || time.Now().Before(w.takeoverUntil) {
		return true, w.service.Open()
	}
	w.service.Pause()
	return false, nil
}

// takeOverIfNeeded opens the service if no worker answers. The registry cannot show that: it lists a dead worker for some
// seconds, and cannot be read while the servers elect a leader.
func (w *worker) takeOverIfNeeded() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.service.IsOpen() || !streams.NoResponders(w.log.Conn(), query.Status) {
		return
	}
	w.takeoverUntil = time.Now().Add(streams.RegistryTTL)
	if err := w.service.Open(); err != nil {
		slog.Warn("the worker cannot take queries", "error", err)
	}
}

// leasedAudience is a [projectors.Audience] that announces only while this worker holds the lease.
type leasedAudience struct {
	log *streams.Log
	// until is when the lease expires, less a margin for safety.
	until atomic.Pointer[time.Time]
}

// Listening reports whether this worker holds the lease. A cluster does not reveal who subscribes.
func (l *leasedAudience) Listening(string) bool {
	until := l.until.Load()
	return until != nil && time.Now().Before(*until)
}

// Announce implements [projectors.Audience].
func (l *leasedAudience) Announce(subject string, value any) {
	if l.Listening(subject) {
		l.log.Announce(subject, value)
	}
}
