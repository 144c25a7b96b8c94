package streams

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/fact"
)

// factPush holds the [Mark] up to which a log has been pushed, under that log's id.
var factPush = fact.Declare("push", fact.Unowned[Mark](), fact.NotPushed, fact.NotExported)

// Push copies into another log what that lacks. The other's own prices and checks stay,
// and what its operator has erased does not come back. Nor do some further generations.
func (l *Log) Push(ctx context.Context, into *Log, without ...contracts.Generation) (CopyResult, error) {
	g := newMerger(into)
	if l.id == into.id {
		return g.CopyResult, errors.New("that is the log itself; name the server of another")
	}
	state, err := l.State(ctx)
	if err != nil {
		return g.CopyResult, err
	}
	if g.done, err = l.pushedInto(ctx, into); err != nil || g.done == state.Position {
		return g.CopyResult, err
	}
	erasures, err := into.Erasures(ctx)
	if err != nil {
		return g.CopyResult, err
	}
	screen := NewErasureFilter(append(erasures, contracts.Erasure{Time: math.MaxInt64, Generations: without}))
	add := func(m *Message) error {
		rest := screen.Apply(m)
		if rest == nil || staysHome(m) {
			return nil
		}
		return g.add(ctx, rest)
	}
	var end Mark
	err = l.walk(ctx, "pushing", state.Position, func(m *Message) error {
		end = m.Mark()
		return add(m)
	}, refuseLoss)
	if err != nil {
		return g.CopyResult, err
	}
	g.done = 0
	// Backwards, a subject is done with before a generation of another is put on it.
	for _, subject := range slices.Backward(slices.Sorted(maps.Keys(g.subjects))) {
		if err := l.pushUnplaced(ctx, g, subject, add); err != nil {
			return g.CopyResult, err
		}
		if err := g.restateLatest(ctx, subject); err != nil {
			return g.CopyResult, err
		}
	}
	if g.Messages > 0 && len(g.LeftOut) == 0 {
		err = Append(ctx, into, factPush, l.id, end)
	}
	return g.CopyResult, err
}

func refuseLoss(from, to uint64) error { return DamageError(lost(from, to)) }

// pushedInto returns the position up to which an earlier push has copied everything.
func (l *Log) pushedInto(ctx context.Context, into *Log) (uint64, error) {
	last, err := into.LastFact(ctx, factPush, l.id)
	mark, ok := Fact(last, factPush)
	if !ok {
		return 0, err
	}
	if holds, err := l.Contains(ctx, mark); !holds {
		return 0, err
	}
	return mark.Position, nil
}

// staysHome reports whether a message is about its own log, or would change every attempt of another.
func staysHome(m *Message) bool {
	kind, _ := m.Kind()
	return m.IsFact() && kind.Push() == fact.NotPushed
}

// pushUnplaced copies the generations that the other log lacks, and that cannot follow what it has
// on their subject: it has a later one, or other bytes under that number. Each gets a subject of its own.
func (l *Log) pushUnplaced(ctx context.Context, g *merger, subject string, add func(*Message) error) error {
	s := g.subjects[subject]
	lacking, err := g.into.lacking(ctx, subject, s.unplaced)
	if err != nil || len(lacking) == 0 {
		return err
	}
	if !strings.HasPrefix(subject, contracts.NativeSubjects) {
		g.leaveOut(s.chain.Tail, 0, "the other log has other bytes for it")
		return nil
	}
	// The other log may have yet other bytes on that subject, and then the next is tried.
	for targets := map[int]string{}; len(lacking) > 0; {
		for generation := range lacking {
			targets[generation] = contracts.GenerationSubject(cmp.Or(targets[generation], subject), generation)
			g.subjects[targets[generation]] = &merging{}
		}
		for m, err := range l.On(ctx, subject) {
			if err != nil {
				return err
			}
			tail, _, _ := m.tail()
			if end, ok := lacking[tail.Generation]; ok && m.Position <= end.Position {
				m.Subject = targets[tail.Generation]
				if err := add(m); err != nil {
					return err
				}
			}
		}
		for generation := range lacking {
			still, err := g.into.lacking(ctx, targets[generation], g.subjects[targets[generation]].unplaced)
			if err != nil {
				return err
			}
			if len(still) == 0 {
				delete(lacking, generation)
			}
		}
	}
	return nil
}

// lacking returns those of some generations whose bytes are not on a subject, under any number.
func (l *Log) lacking(ctx context.Context, subject string, generations map[int]contracts.Tail) (map[int]contracts.Tail, error) {
	if len(generations) == 0 {
		return nil, nil
	}
	var (
		chain Chain
		data  []byte
		fresh bool
		held  = map[string]bool{}
	)
	for m, err := range l.On(ctx, subject) {
		if err != nil {
			return nil, err
		}
		before := chain
		if data, fresh = chain.Next(m, data[:0]); fresh {
			before = Chain{}
		}
		held[chain.Tail.SHA256] = true
		// Ours may end inside this message.
		if size := generations[chain.Tail.Generation].Size; size > before.Tail.Size && size < chain.Tail.Size {
			before.add(data[:size-before.Tail.Size])
			held[before.Tail.SHA256] = true
		}
	}
	lacking := maps.Clone(generations)
	maps.DeleteFunc(lacking, func(_ int, tail contracts.Tail) bool { return tail.Size == 0 || held[tail.SHA256] })
	return lacking, nil
}

// restateLatest appends a subject's latest fact again if an older one has been pushed after it,
// for the kinds whose writers and readers go by the last fact of a key.
func (g *merger) restateLatest(ctx context.Context, subject string) error {
	theirs := g.subjects[subject].theirs
	kind, _ := (&Message{Subject: subject}).Kind()
	if theirs == nil || !theirs.shared || !strings.HasPrefix(subject, contracts.FactSubjects) || kind.Push() != fact.PushedLatestHolds {
		return nil
	}
	var latest, last *Message
	for m, err := range g.into.On(ctx, subject) {
		if err != nil {
			return err
		}
		last = m
		if latest == nil || m.Made() >= latest.Made() {
			latest = m
		}
	}
	if latest == last {
		return nil
	}
	msg := latest.again()
	msg.Header.Set(headerSHA256, FactHash(last.Hash(), latest.payload))
	_, err := g.into.append(ctx, msg, last.Position)
	if errors.Is(err, ErrConflict) {
		return nil // a still later one has come
	}
	return err
}
