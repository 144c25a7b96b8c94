package streams

import (
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/ebo/ebo/contracts"
)

// appendTogether appends to some new sources so that all the messages wait at once, and returns each append's error.
func appendTogether(t *testing.T, log *Log, writers []*Writer) []error {
	batcher := log.NewBatcher(t.Context())
	batcher.sending = true
	errs := make([]error, len(writers))
	var appends sync.WaitGroup
	for i, w := range writers {
		w.Batcher = batcher
		appends.Go(func() { errs[i] = w.Append(t.Context(), []byte(w.Tail.Subject)) })
	}
	for waiting := 0; waiting < len(writers); {
		batcher.mu.Lock()
		waiting = len(batcher.waiting)
		batcher.mu.Unlock()
	}
	batcher.sendWaiting()
	appends.Wait()
	return errs
}

func TestBatches(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		writers, stale, batched int
	}{
		"a few messages are sent singly":            {writers: minBatch - 1},
		"more share a batch":                        {writers: 40, batched: 40},
		"those beyond the limit get the next batch": {writers: maxBatch + minBatch, batched: maxBatch + minBatch},
		"a stale position fails only its writer":    {writers: 40, stale: 2},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			log := start(t, t.TempDir()).open(Publisher)
			var writers []*Writer
			for i := range c.writers {
				tail := contracts.Tail{Subject: contracts.NativeSubject("toy", "test", fmt.Sprint(i))}
				writers = append(writers, log.Begin(tail))
				if i < c.stale {
					check(t, log.Begin(tail).Append(t.Context(), []byte("another writer's")))
				}
			}
			batched := 0
			for i, err := range appendTogether(t, log, writers) {
				if i < c.stale {
					if !errors.Is(err, ErrConflict) {
						t.Errorf("writer %d got %v, want a conflict", i, err)
					}
					continue
				}
				check(t, err)
				m, err := log.Get(t.Context(), writers[i].Tail.Position)
				check(t, err)
				if m.Subject != writers[i].Tail.Subject || string(m.payload) != m.Subject {
					t.Errorf("the position of writer %d holds %q of %s", i, m.payload, m.Subject)
				}
				if m.header.Get(headerBatchID) != "" {
					batched++
				}
			}
			state, err := log.State(t.Context())
			check(t, err)
			if batched != c.batched || state.Position != uint64(c.writers) {
				t.Errorf("%d of %d messages came in batches, want %d of %d", batched, state.Position, c.batched, c.writers)
			}
		})
	}
}
