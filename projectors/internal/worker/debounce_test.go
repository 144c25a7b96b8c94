package worker

import (
	"context"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/store"
	"github.com/ebo/ebo/streams"
)

const messages store.Table[int] = 'm'

// counter is a chain whose first view counts each attempt's messages, and whose other two copy the counts.
type counter struct {
	t   *testing.T
	log *streams.Log
	dir string
	// delay is the debouncer's, for every attempt.
	delay time.Duration
	*Pipeline

	mu         sync.Mutex
	recomputed map[string]int
}

func newCounter(t *testing.T, delay time.Duration) *counter {
	c := &counter{t: t, log: startLog(t), dir: t.TempDir(), delay: delay, recomputed: map[string]int{}}
	c.start()
	t.Cleanup(func() { c.Close() })
	return c
}

func (c *counter) start() {
	count := func(_ context.Context, b *store.Batch, m *streams.Message) error {
		attempt := strings.Split(m.Subject, ".")[3]
		n, _ := messages.Get(b, attempt)
		messages.Set(b, attempt, n+1)
		b.Touch(attempt, m.Position)
		return nil
	}
	copyOf := func(upstream string) func(OwnView, Views, string) Write {
		return func(_ OwnView, views Views, attempt string) Write {
			n, _ := messages.Get(views[upstream], attempt)
			c.mu.Lock()
			defer c.mu.Unlock()
			c.recomputed[upstream+" "+attempt]++
			return func(b *store.Batch, _ Views) { messages.Set(b, attempt, n) }
		}
	}
	chain := []Projector{{Name: "first", Apply: count}, {Name: "middle", Recompute: copyOf("first")}, {Name: "last", Recompute: copyOf("middle")}}
	var err error
	c.Pipeline, err = start(c.log, c.dir, chain, func(time.Duration, int) time.Duration { return c.delay })
	c.check(err)
}

func (c *counter) check(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

func (c *counter) append(attempts ...string) {
	for _, attempt := range attempts {
		w := c.log.Begin(contracts.Tail{Subject: contracts.NativeSubject("toy", attempt, contracts.NewID())})
		c.check(w.Append(c.t.Context(), []byte("{}")))
	}
}

// expect returns a read that checks the last view's counts.
func (c *counter) expect(want map[string]int) func(Views) error {
	return func(views Views) error {
		c.t.Helper()
		for attempt, n := range want {
			if got, _ := messages.Get(views["last"], attempt); got != n {
				c.t.Errorf("%s has %d messages, want %d", attempt, got, n)
			}
		}
		return nil
	}
}

// deferBoth leaves the attempts a and b with one message each in the last view, and a second one deferred.
func (c *counter) deferBoth() {
	c.append("a", "b")
	c.check(c.Read(c.t.Context(), "last", c.expect(map[string]int{"a": 1, "b": 1})))
	c.append("a", "b")
	c.check(c.ReadFacts(c.t.Context(), "last", c.expect(map[string]int{"a": 1, "b": 1})))
}

func TestAReadRecomputesOnlyWhatItNeeds(t *testing.T) {
	c := newCounter(t, time.Hour)
	c.deferBoth()
	if status := c.Status(4); status[0].Lag != 0 || status[2].Lag != 0 {
		t.Errorf("a deferred attempt shows as lag: %+v", status)
	}
	c.check(c.ReadAttempt(t.Context(), "last", "a", c.expect(map[string]int{"a": 2, "b": 1})))
	c.append("b", "new", "b")
	c.check(c.ReadFacts(t.Context(), "last", c.expect(map[string]int{"b": 1, "new": 1})))
	c.check(c.Read(t.Context(), "last", c.expect(map[string]int{"a": 2, "b": 4, "new": 1})))
	c.mu.Lock()
	defer c.mu.Unlock()
	if n := c.recomputed["first b"]; n != 2 {
		t.Errorf("b was recomputed %d times for two reads of it", n)
	}
}

func TestADeferredAttemptIsRecomputedWithoutARead(t *testing.T) {
	c := newCounter(t, 50*time.Millisecond)
	c.append("a")
	c.check(c.Read(t.Context(), "last", c.expect(map[string]int{"a": 1})))
	c.append("a")
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	seen := 0
	_ = c.follow(ctx, "last", 2, func(views Views, _ uint64) error {
		seen, _ = messages.Get(views["last"], "a")
		if seen == 2 {
			cancel()
		}
		return nil
	})
	if seen != 2 {
		t.Errorf("a follower at position 2 saw %d messages", seen)
	}
}

func TestADeferredAttemptDoesNotHideOthersFromAFollower(t *testing.T) {
	c := newCounter(t, time.Hour)
	c.deferBoth()
	c.append("new")
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	found := false
	_ = c.follow(ctx, "last", 2, func(views Views, after uint64) error {
		if after != 2 {
			t.Errorf("the follower has moved to %d, past a deferred change", after)
		}
		_, found = messages.Get(views["last"], "new")
		if found {
			cancel()
		}
		return nil
	})
	if !found {
		t.Error("the follower never saw the new attempt")
	}
}

func TestDeferredAttemptsSurviveARestart(t *testing.T) {
	c := newCounter(t, time.Hour)
	c.deferBoth()
	c.Close()
	c.start()
	c.check(c.ReadAttempt(t.Context(), "last", "b", c.expect(map[string]int{"b": 2})))
	c.check(c.Read(t.Context(), "last", c.expect(map[string]int{"a": 2, "b": 2})))
}

func TestReadsAreNeverStale(t *testing.T) {
	for seed, delay := range []time.Duration{time.Millisecond, 10 * time.Millisecond, time.Hour} {
		c, random, want := newCounter(t, delay), rand.New(rand.NewPCG(uint64(seed), 1)), map[string]int{}
		for range 300 {
			attempt := string(rune('a' + random.IntN(4)))
			switch step := random.IntN(100); {
			case step < 60:
				c.append(attempt)
				want[attempt]++
			case step < 75:
				c.check(c.ReadFacts(t.Context(), "last", c.expect(nil)))
			case step < 90:
				c.check(c.ReadAttempt(t.Context(), "last", attempt, c.expect(map[string]int{attempt: want[attempt]})))
			case step < 95:
				c.check(c.Read(t.Context(), "last", c.expect(want)))
			case step < 97:
				_, err := c.Replay(t.Context(), []string{Names(c.chain)[random.IntN(3)]}, false)
				c.check(err)
			default:
				c.Close()
				c.start()
			}
		}
		replayed, err := c.Replay(t.Context(), nil, true)
		c.check(err)
		for _, r := range replayed {
			if r.Differences != 0 {
				t.Errorf("seed %d: %+v", seed, r)
			}
		}
	}
}

func TestDuringABacklogOnlyAReadGetsAChangedAttemptAtOnce(t *testing.T) {
	pipeline := &Pipeline{reads: map[*need]bool{{position: 9, attempt: "read"}: true}}
	for backlog, want := range map[bool][]string{false: {"other", "read"}, true: {"read"}} {
		r := &recomputer{worker: &worker{pipeline: pipeline}, debouncer: debouncer{}}
		now, deferred := r.debounce([]string{"other", "read"}, progress{Checkpoint: store.Checkpoint{Position: 9}, backlog: backlog})
		slices.Sort(now)
		if !slices.Equal(now, want) || len(now)+len(deferred) != 2 {
			t.Errorf("with backlog %v, %v are recomputed and %v deferred", backlog, now, deferred)
		}
	}
}

func TestGrowingAttemptsShareATenthOfTheTime(t *testing.T) {
	for growing, mean := range map[int]time.Duration{0: 10 * time.Second, 1: 10 * time.Second, 4: 40 * time.Second} {
		var delays []time.Duration
		for range 200 {
			delays = append(delays, debounceDelay(time.Second, growing))
		}
		least, most := slices.Min(delays), slices.Max(delays)
		if least < mean/2 || least > mean || most < mean || most > 3*mean/2 {
			t.Errorf("with %d growing attempts, the delays are from %v to %v, and should lie around %v", growing, least, most, mean)
		}
	}
}

func TestOnlyAttemptsThatChangeAgainSoonCountAsGrowing(t *testing.T) {
	r := &recomputer{worker: &worker{pipeline: &Pipeline{}}, debouncer: debouncer{
		"waiting":   {time.Now().Add(time.Hour), true},
		"unchanged": {time.Now().Add(time.Hour), true},
		"resumed":   {time.Now().Add(-time.Hour), true},
	}}
	for range 2 {
		r.debounce([]string{"waiting", "resumed", "new"}, progress{backlog: true})
		if r.growing != 1 {
			t.Errorf("%d attempts count as growing", r.growing)
		}
	}
}

func TestAReadOfTheFirstViewRecomputesNothing(t *testing.T) {
	c := newCounter(t, time.Hour)
	c.deferBoth()
	for range 100 {
		c.append("a")
		c.check(c.Read(t.Context(), "first", func(Views) error { return nil }))
	}
	c.check(c.ReadFacts(t.Context(), "last", c.expect(map[string]int{"a": 1, "b": 1})))
}
