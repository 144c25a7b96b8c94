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

// factPush is the checkpoint of a push: the [Mark] up to which a log has been pushed, keyed by that log's id.
var factPush = fact.Declare("push", fact.Unowned[Mark](), fact.NotPushed, fact.NotExported)

// Push copies into another log what that log lacks. The target keeps its own prices and checks. Push leaves out what the
// target's operator has erased, and the generations in without.
func (l *Log) Push(ctx context.Context, into *Log, without ...contracts.Generation) (CopyResult, error) {
	mg := newMerger(into)
	if l.id == into.id {
		return mg.CopyResult, errors.New("that is the log itself; name the server of another")
	}
	state, err := l.State(ctx)
	if err != nil {
		return mg.CopyResult, err
	}
	mg.copiedUpTo, err = l.pushCheckpoint(ctx, into)
	if err != nil || mg.copiedUpTo == state.Position {
		return mg.CopyResult, err
	}
	erasures, err := into.Erasures(ctx)
	if err != nil {
		return mg.CopyResult, err
	}
	filter := NewErasureFilter(append(erasures, contracts.Erasure{Time: math.MaxInt64, Generations: without}))
	add := func(m *Message) error {
		rest := filter.Apply(m)
		if rest == nil || isLocalOnly(m) {
			return nil
		}
		return mg.add(ctx, rest)
	}
	var end Mark
	err = l.walk(ctx, "pushing", state.Position, func(m *Message) error {
		end = m.Mark()
		return add(m)
	}, failOnLoss)
	if err != nil {
		return mg.CopyResult, err
	}
	mg.copiedUpTo = 0
	// In reverse order, a subject is finished before pushUnplaced puts a generation of another subject on it.
	for _, subject := range slices.Backward(slices.Sorted(maps.Keys(mg.subjects))) {
		if err := l.pushUnplaced(ctx, mg, subject, add); err != nil {
			return mg.CopyResult, err
		}
		if err := mg.reappendLatest(ctx, subject); err != nil {
			return mg.CopyResult, err
		}
	}
	if mg.Messages > 0 && len(mg.LeftOut) == 0 {
		err = Append(ctx, into, factPush, l.id, end)
	}
	return mg.CopyResult, err
}

func failOnLoss(from, to uint64) error { return DamageError(describeLoss(from, to)) }

// pushCheckpoint returns the position up to which an earlier push has copied everything.
func (l *Log) pushCheckpoint(ctx context.Context, into *Log) (uint64, error) {
	last, err := into.LastFact(ctx, factPush, l.id)
	mark, ok := Fact(last, factPush)
	if !ok {
		return 0, err
	}
	if found, err := l.Contains(ctx, mark); !found {
		return 0, err
	}
	return mark.Position, nil
}

// isLocalOnly reports whether a message is never pushed, because it is about its own log or would change every attempt of another.
func isLocalOnly(m *Message) bool {
	kind, _ := m.Kind()
	return m.IsFact() && kind.Push() == fact.NotPushed
}

// pushUnplaced copies the generations that the target lacks and that cannot follow what it has on their subject, because
// it has a later generation or other bytes under the same number. Each such generation gets a subject of its own.
func (l *Log) pushUnplaced(ctx context.Context, mg *merger, subject string, add func(*Message) error) error {
	s := mg.subjects[subject]
	missing, err := mg.into.missingGenerations(ctx, subject, s.unplaced)
	if err != nil || len(missing) == 0 {
		return err
	}
	if !strings.HasPrefix(subject, contracts.NativeSubjects) {
		mg.leaveOut(s.chain.Tail, 0, "the other log has other bytes for it")
		return nil
	}
	// The target may have different bytes on the new subject too, and then a further subject is tried.
	for targets := map[int]string{}; len(missing) > 0; {
		for generation := range missing {
			targets[generation] = contracts.GenerationSubject(cmp.Or(targets[generation], subject), generation)
			mg.subjects[targets[generation]] = &subjectState{}
		}
		for m, err := range l.On(ctx, subject) {
			if err != nil {
				return err
			}
			tail, _, _ := m.parseTail()
			if end, ok := missing[tail.Generation]; ok && m.Position <= end.Position {
				m.Subject = targets[tail.Generation]
				if err := add(m); err != nil {
					return err
				}
			}
		}
		for generation := range missing {
			stillMissing, err := mg.into.missingGenerations(ctx, targets[generation], mg.subjects[targets[generation]].unplaced)
			if err != nil {
				return err
			}
			if len(stillMissing) == 0 {
				delete(missing, generation)
			}
		}
	}
	return nil
}

// missingGenerations returns those of the generations whose bytes are not on a subject, under any number.
func (l *Log) missingGenerations(ctx context.Context, subject string, generations map[int]contracts.Tail) (map[int]contracts.Tail, error) {
	if len(generations) == 0 {
		return nil, nil
	}
	var (
		chain         Chain
		data          []byte
		newGeneration bool
		stored        = map[string]bool{}
	)
	for m, err := range l.On(ctx, subject) {
		if err != nil {
			return nil, err
		}
		before := chain
		data, newGeneration = chain.Next(m, data[:0])
		if newGeneration {
			before = Chain{}
		}
		stored[chain.Tail.SHA256] = true
		// The generation that is looked for may end inside this message.
		if size := generations[chain.Tail.Generation].Size; size > before.Tail.Size && size < chain.Tail.Size {
			before.add(data[:size-before.Tail.Size])
			stored[before.Tail.SHA256] = true
		}
	}
	missing := maps.Clone(generations)
	maps.DeleteFunc(missing, func(_ int, tail contracts.Tail) bool { return tail.Size == 0 || stored[tail.SHA256] })
	return missing, nil
}

// reappendLatest appends a subject's latest fact again if an older one has been pushed after it. This applies to the kinds
// whose writers and readers use only the last fact of a key.
func (mg *merger) reappendLatest(ctx context.Context, subject string) error {
	target := mg.subjects[subject].target
	kind, _ := (&Message{Subject: subject}).Kind()
	if target == nil || !target.existed || !strings.HasPrefix(subject, contracts.FactSubjects) || kind.Push() != fact.PushedLatestHolds {
		return nil
	}
	var latest, last *Message
	for m, err := range mg.into.On(ctx, subject) {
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
	msg := latest.forRepublish()
	msg.Header.Set(headerSHA256, FactHash(last.Hash(), latest.payload))
	_, err := mg.into.append(ctx, msg, last.Position)
	if errors.Is(err, ErrConflict) {
		return nil // A still later fact has been appended.
	}
	return err
}
