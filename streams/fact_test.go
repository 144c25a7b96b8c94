package streams

import (
	"errors"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/fact"
)

var counter = fact.Declare("counter", fact.OwnedByKey[int](), fact.Pushed, fact.NotExported)

func increment(last *Message) (*int, error) {
	n, _ := Fact(last, counter)
	return new(n + 1), nil
}

func TestRacingDecisionsEachBuildOnTheLast(t *testing.T) {
	t.Parallel()
	const deciders, rounds = 5, 8
	s := start(t, t.TempDir())
	var group errgroup.Group
	for range deciders {
		log := s.open(Publisher)
		for range rounds {
			group.Go(func() error { return Decide(t.Context(), log, counter, "k", increment) })
		}
	}
	check(t, group.Wait())
	last, err := s.Log.LastFact(t.Context(), counter, "k")
	if n, _ := Fact(last, counter); err != nil || n != deciders*rounds {
		t.Errorf("counted to %d, %v", n, err)
	}
	if v, err := s.Log.Verify(t.Context(), nil); err != nil || v.Facts != deciders*rounds || v.Damage != nil {
		t.Errorf("got %+v, %v", v, err)
	}
}

func TestOnlyOneWriterMakesATransition(t *testing.T) {
	t.Parallel()
	log := start(t, t.TempDir()).Log
	var asked atomic.Int64
	check(t, Decide(t.Context(), log, counter, "k", func(last *Message) (*int, error) {
		asked.Add(1)
		if last != nil {
			return nil, nil
		}
		return new(100), Decide(t.Context(), log, counter, "k", increment) // Another writer appends between the read and the write.
	}))
	refusal := errors.New("not now")
	if err := Decide(t.Context(), log, counter, "k", func(*Message) (*int, error) { return new(5), refusal }); !errors.Is(err, refusal) {
		t.Errorf("got %v", err)
	}
	last, err := log.LastFact(t.Context(), counter, "k")
	if n, _ := Fact(last, counter); err != nil || n != 1 || last.Position != 1 || asked.Load() != 2 {
		t.Errorf("the fact is %d after %d questions, %v", n, asked.Load(), err)
	}
}

func TestAMalformedFactIsIgnored(t *testing.T) {
	own := contracts.FactSubject(counter, "k")
	for _, c := range []struct {
		subject, payload string
		ok               bool
	}{
		{own, `{"data":3}`, true},
		{own, `{"data":"three"}`, false},
		{own, `{}`, false},
		{own, `three`, false},
		{contracts.FactSubject(fact.Lookup("counters"), "k"), `{"data":3}`, false},
		{source, `{"data":3}`, false},
	} {
		if _, ok := Fact(&Message{Subject: c.subject, payload: []byte(c.payload)}, counter); ok != c.ok {
			t.Errorf("%s on %s: %v", c.payload, c.subject, ok)
		}
	}
}
