package worker

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/ebo/ebo/store"
	"github.com/ebo/ebo/streams"
)

// recomputer is the state of any projector but the first. In each pass it applies the new facts,
// and recomputes the attempts that have changed upstream.
//
// Only the second projector debounces. The later ones recompute an attempt whenever the view
// before them has, and pass on which attempts are deferred.
type recomputer struct {
	*worker
	facts *streams.Consumer
	batch *store.Batch
	// at is the view's last commit.
	at progress
	// changesAfter is the position up to which the feeds of changed attempts have been read.
	changesAfter uint64
	passBegan    time.Time
	debouncer    debouncer
	// growing is how many attempts had changed again when this pass began, soon after a recomputation.
	growing int
}

// recomputeChanges runs passes, and returns only with an error.
func (w *worker) recomputeChanges(ctx context.Context, facts *streams.Consumer, batch *store.Batch, at store.Checkpoint) error {
	// Which attempts were deferred is not stored, so the first pass takes all that changed since the earliest of them.
	r := &recomputer{worker: w, facts: facts, batch: batch, at: progress{Checkpoint: at}, changesAfter: at.Complete()}
	r.debouncer = debouncer{}
	if at.DeferredFrom == 0 {
		w.publish(r.at)
	}
	for {
		if err := r.pass(ctx); err != nil {
			return err
		}
		w.publish(r.at)
		// A pass costs as much as several small attempts, so changes are left to collect for the length of a batch.
		w.delay(ctx, batchAge-time.Since(r.passBegan))
	}
}

func (r *recomputer) debounces() bool { return len(r.upstream) == 1 }

func (r *recomputer) previous() *worker { return r.upstream[len(r.upstream)-1] }

func (r *recomputer) pass(ctx context.Context) error {
	upstream, target, err := r.awaitWork(ctx)
	if err != nil {
		return err
	}
	defer upstream.close()
	r.passBegan = time.Now()
	target.Erasure = min(target.Erasure, r.facts.Erasure())
	if target.Erasure > r.at.Erasure {
		r.erasure = target.Erasure
		return errHoldsErased
	}
	if err := r.applyFacts(ctx, target.LastFact); err != nil {
		return err
	}
	changed := r.changed(upstream)
	if r.debounces() {
		changed, target.deferred = r.debounce(changed, target)
	} else {
		changed = append(changed, r.noLongerDeferred(target)...)
	}
	slices.Sort(changed)
	if err := r.recompute(ctx, upstream, slices.Compact(changed), target); err != nil {
		return err
	}
	target.DeferredFrom = 0
	if len(target.deferred) > 0 {
		target.DeferredFrom = slices.Min(slices.Collect(maps.Values(target.deferred)))
	}
	if err := r.batch.Commit(target.Checkpoint); err != nil {
		return err
	}
	r.at, r.changesAfter = target, target.Position
	return nil
}

// awaitWork waits until a pass has something to do. It returns the upstream views, and the progress that they all have made.
func (r *recomputer) awaitWork(ctx context.Context) (upstream Views, target progress, err error) {
	var due time.Time
	if r.debounces() && len(r.at.deferred) > 0 {
		due = r.debouncer.firstDue(r.at.deferred)
		wake := time.AfterFunc(time.Until(due), func() { r.pipeline.update(func() {}) })
		defer wake.Stop()
	}
	err = r.pipeline.until(ctx, func() bool {
		if firstBehind(r.upstream, need{position: r.at.Position}) != nil {
			return false
		}
		target = r.upstreamProgress()
		// During a backlog more changes are about to come, so no pass starts for a delay's end alone.
		delayEnded := !time.Now().Before(due) && !target.backlog
		switch {
		case target.Position > r.changesAfter:
		case !r.debounces() && !maps.Equal(target.deferred, r.at.deferred):
		case !due.IsZero() && (delayEnded || r.readWaitsForDeferred()):
		default:
			return false
		}
		upstream = snapshots(r.upstream)
		return true
	})
	return upstream, target, err
}

// upstreamProgress returns the progress that all upstream views have made. The caller holds the pipeline's mutex.
func (r *recomputer) upstreamProgress() progress {
	least := r.previous().progress
	erasure := least.Erasure
	for _, w := range r.upstream {
		if w.progress.Position < least.Position {
			least.Checkpoint = w.progress.Checkpoint
		}
		erasure = min(erasure, w.progress.Erasure)
	}
	least.Erasure = erasure
	return least
}

// readWaitsForDeferred reports whether only deferred attempts hold up some read. The caller holds the pipeline's mutex.
func (r *recomputer) readWaitsForDeferred() bool {
	for n := range r.pipeline.reads {
		if n.position <= r.at.Position && !r.at.satisfies(*n) {
			return true
		}
	}
	return false
}

func (r *recomputer) applyFacts(ctx context.Context, last uint64) error {
	for applied := r.at.LastFact; applied < last; {
		m, err := r.facts.Next(ctx)
		if err == nil && r.Apply != nil {
			err = r.Apply(ctx, r.batch, m)
		}
		if err != nil {
			return err
		}
		applied = m.Position
	}
	return nil
}

// changed lists the attempts that the previous view or this view's facts have touched since the last pass.
func (r *recomputer) changed(upstream Views) []string {
	changed := slices.Collect(store.Changed(upstream[r.previous().Name], r.changesAfter))
	return slices.AppendSeq(changed, store.Changed(r.batch, r.changesAfter))
}

// debounce divides the changed and the deferred attempts into those to recompute now, and those to defer.
func (r *recomputer) debounce(changed []string, target progress) (now []string, deferred map[string]uint64) {
	stale := map[string]uint64{}
	for _, attempt := range changed {
		stale[attempt] = r.changesAfter + 1
	}
	maps.Copy(stale, r.at.deferred)
	// A read of a later position needs a later pass anyway, so recomputing for it now would be wasted.
	reads := slices.DeleteFunc(r.pipeline.waitingReads(), func(n need) bool { return n.position > target.Position })
	clock := time.Now()
	r.debouncer.dropExpired(clock)
	r.growing = r.debouncer.countGrowing(stale)
	if target.backlog {
		r.debouncer.postpone(changed, clock.Add(backlogDelay))
	}
	deferred = map[string]uint64{}
	for attempt, since := range stale {
		awaited := slices.ContainsFunc(reads, func(n need) bool { return n.covers(attempt, since) })
		if awaited || r.debouncer.due(attempt, clock) {
			now = append(now, attempt)
		} else {
			deferred[attempt] = since
		}
	}
	return now, deferred
}

// noLongerDeferred lists the deferred attempts that the previous view has recomputed since the last pass.
// Its feed does not show them if the log has not grown meanwhile.
func (r *recomputer) noLongerDeferred(target progress) (attempts []string) {
	for attempt, since := range r.at.deferred {
		if target.deferred[attempt] != since {
			attempts = append(attempts, attempt)
		}
	}
	return attempts
}

// attemptsAhead is how many attempts, for each core, may be computed while an earlier one is not.
const attemptsAhead = 16

// recompute computes attempts in parallel, and writes them in the order given.
func (r *recomputer) recompute(ctx context.Context, upstream Views, attempts []string, target progress) error {
	shared := make([]Views, min(parallelism(), len(attempts)))
	for i := range shared {
		shared[i] = upstream.share()
		defer shared[i].close()
	}
	tasks := startTasks(ctx, r.batch, len(shared), len(shared)*attemptsAhead)
	defer tasks.close()
	for len(attempts) > 0 || !tasks.empty() {
		for len(attempts) > 0 && !tasks.full() {
			tasks.add(r.newTask(upstream, shared, attempts[0], target))
			attempts = attempts[1:]
		}
		if err := tasks.writeFirst(); err != nil {
			return err
		}
		if r.batch.Size() <= batchSize {
			continue
		}
		// The checkpoint does not move, so a crash after this commit only repeats some work.
		if err := tasks.commit(r.at.Checkpoint); err != nil {
			return err
		}
	}
	return upstream.err()
}

// newTask returns the task that recomputes an attempt. Shared has the upstream views for each of the queue's goroutines.
func (r *recomputer) newTask(upstream Views, shared []Views, attempt string, target progress) *task {
	var write Write
	var took time.Duration
	t := &task{}
	t.compute = func(_ context.Context, goroutine int) error {
		began := time.Now()
		write = r.Recompute(t, shared[goroutine], attempt)
		took = time.Since(began)
		return shared[goroutine].err()
	}
	t.write = func(b *store.Batch) error {
		began := time.Now()
		write(b, upstream)
		b.Touch(attempt, target.Position)
		if r.debounces() {
			delay := r.pipeline.delay(took+time.Since(began), r.growing)
			r.debouncer[attempt] = wait{notBefore: time.Now().Add(delay), recomputed: true}
		}
		return upstream.err()
	}
	return t
}
