package events

import (
	"cmp"
	"sync"

	"github.com/ebo/ebo/contracts/parse/secrets"
	"github.com/ebo/ebo/store"
)

// maxCachedMaskers bounds the number of attempts whose credentials are remembered.
const maxCachedMaskers = 200_000

// maskerCache remembers the credentials of attempts, in memory only. Finding them takes many times as long as reading the events.
type maskerCache struct {
	mu sync.Mutex
	// erasure is the position of the latest erasure. Nothing that was learnt before it is kept.
	erasure uint64
	entries map[string]cachedMasker
}

type cachedMasker struct {
	changedAt uint64
	masker    *secrets.Masker
}

// get returns an attempt's masker, which must not be changed. It calls learn unless the attempt is as it was the last time.
func (c *maskerCache) get(view *store.Snapshot, attemptID string, learn func() (*secrets.Masker, error)) (*secrets.Masker, error) {
	changedAt := store.ChangedAt(view, attemptID)
	c.mu.Lock()
	if c.entries == nil || view.Checkpoint.Erasure != c.erasure || len(c.entries) >= maxCachedMaskers {
		c.entries, c.erasure = map[string]cachedMasker{}, view.Checkpoint.Erasure
	}
	entries := c.entries
	entry, found := entries[attemptID]
	c.mu.Unlock()
	if found && entry.changedAt == changedAt {
		return entry.masker, nil
	}
	learnt, err := learn()
	if err = cmp.Or(err, view.Err()); err != nil {
		return nil, err
	}
	entry = cachedMasker{changedAt, new(secrets.Masker)}
	if learnt.HasLearnt() {
		entry.masker.LearnAll(learnt)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	entries[attemptID] = entry
	return entry.masker, nil
}
