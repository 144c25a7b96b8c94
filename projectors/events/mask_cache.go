package events

import (
	"hash/maphash"
	"sync"

	"github.com/ebo/ebo/contracts/parse/secrets"
)

// maxCachedMaskers bounds the number of attempts whose credentials are remembered.
const maxCachedMaskers = 10_000

// maskerCache remembers the credentials of attempts, in memory only. Finding them takes many times as long as reading the events.
type maskerCache struct {
	mu sync.Mutex
	// erasure is the position of the latest erasure. Nothing that was learnt before it is kept.
	erasure uint64
	entries map[string]cachedMasker
}

type cachedMasker struct {
	content uint64
	masker  *secrets.Masker
}

// get returns an attempt's masker, which must not be changed. It calls learn unless the attempt is as it was the last time.
func (c *maskerCache) get(erasure uint64, a *Attempt, learn func() (*secrets.Masker, error)) (*secrets.Masker, error) {
	content := hashOfTexts(a)
	c.mu.Lock()
	if c.entries == nil || erasure != c.erasure || len(c.entries) >= maxCachedMaskers {
		c.entries, c.erasure = map[string]cachedMasker{}, erasure
	}
	entries := c.entries
	entry, found := entries[a.Row.ID]
	c.mu.Unlock()
	if found && entry.content == content {
		return entry.masker, nil
	}
	learnt, err := learn()
	if err != nil {
		return nil, err
	}
	entry = cachedMasker{content, new(secrets.Masker)}
	entry.masker.LearnAll(learnt)
	c.mu.Lock()
	defer c.mu.Unlock()
	entries[a.Row.ID] = entry
	return entry.masker, nil
}

var textsSeed = maphash.MakeSeed()

// hashOfTexts changes with any text of an attempt. An event's id stands for its whole record, unless it came from a bundle.
func hashOfTexts(a *Attempt) uint64 {
	var hash maphash.Hash
	hash.SetSeed(textsSeed)
	for e := range a.Events() {
		_, _ = hash.WriteString(e.ID)
		for _, text := range textsOf(e) {
			_, _ = hash.WriteString(text)
		}
	}
	return hash.Sum64()
}
