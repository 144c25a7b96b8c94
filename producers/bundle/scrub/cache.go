package scrub

import (
	"hash/maphash"
	"sync"

	"github.com/ebo/ebo/contracts/parse/ascii"
	"github.com/ebo/ebo/contracts/parse/secrets"
)

// A cache holds what some rules found in recent texts. It is for the slow rules that depend on nothing but the text,
// which they meet again and again: to learn from it, to sanitize it, and to scan the result. It is safe for concurrent use.
type cache[Found any] struct {
	seed maphash.Seed
	find func(*ascii.Text) *Found

	mu sync.Mutex
	// byHash has nil for a text in which nothing was found.
	byHash map[uint64]*Found
}

func newCache[Found any](find func(*ascii.Text) *Found) *cache[Found] {
	return &cache[Found]{seed: maphash.MakeSeed(), find: find, byHash: map[uint64]*Found{}}
}

func (c *cache[Found]) in(t *ascii.Text) (all Found) {
	if found := c.lookUp(t); found != nil {
		all = *found
	}
	return all
}

func (c *cache[Found]) lookUp(t *ascii.Text) *Found {
	// A short text, such as an id, is quickly searched, and would only displace the others.
	const minLength, maxTexts = 48, 20_000
	if len(t.Plain) < minLength {
		return c.find(t)
	}
	hash := maphash.String(c.seed, t.Plain)
	c.mu.Lock()
	found, cached := c.byHash[hash]
	c.mu.Unlock()
	if !cached {
		found = c.find(t)
		c.mu.Lock()
		if len(c.byHash) >= maxTexts {
			clear(c.byHash)
		}
		c.byHash[hash] = found
		c.mu.Unlock()
	}
	return found
}

type credentials struct{ byFormat, byContext []secrets.Match }

func findCredentials(t *ascii.Text) *credentials {
	byFormat, byContext := secrets.ByFormat(t), secrets.ByContext(t)
	if len(byFormat)+len(byContext) == 0 {
		return nil
	}
	return &credentials{byFormat, byContext}
}

// identities are the people, accounts and hosts that a text shows by its syntax.
type identities struct{ byRules, hosts, people []span }

func findIdentities(t *ascii.Text) *identities {
	byRules, hosts, people := findByRules(nil, nameRules, t), findHosts(nil, t), findPeople(nil, t)
	if len(byRules)+len(hosts)+len(people) == 0 {
		return nil
	}
	return &identities{byRules, hosts, people}
}
