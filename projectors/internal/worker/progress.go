package worker

import "github.com/ebo/ebo/store"

// progress is how far a worker has come. It is published to readers, and to the workers downstream.
type progress struct {
	store.Checkpoint
	// deferred holds the attempts whose recomputation the debouncer has put off, in this view or
	// upstream of it. Each has the position of its first change that the view may lack.
	// The map is not changed once it is published.
	deferred map[string]uint64
	// backlog says that the first projector has fallen far behind, and has not caught up since.
	backlog bool
}

// need is what a read waits for: every fact up to a position, and the attempts that it reads.
type need struct {
	position uint64
	// With neither of these, the read takes only what projectors store from facts.
	allAttempts bool
	attempt     string
}

func needAll(position uint64) need { return need{position: position, allAttempts: true} }

// covers reports whether a read must wait for an attempt that has been deferred since a position.
func (n need) covers(attempt string, since uint64) bool {
	return since <= n.position && (n.allAttempts || n.attempt == attempt)
}

func (p progress) satisfies(n need) bool {
	if n.allAttempts {
		return p.Complete() >= n.position
	}
	since, deferred := p.deferred[n.attempt]
	return p.Position >= n.position && (!deferred || since > n.position)
}

func (w *worker) publish(p progress) {
	w.pipeline.update(func() { w.progress, w.failure = p, nil })
}
