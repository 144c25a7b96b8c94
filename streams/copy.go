package streams

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/fact"
)

// The facts that copies leave behind.
var (
	// factPush holds the [Mark] up to which a log has been pushed, under that log's id.
	factPush = fact.Declare("push", fact.Unowned[Mark](), fact.NotPushed, fact.NotExported)
	// factRepair holds a [Repair].
	factRepair = fact.Declare("repair", fact.Unowned[Repair](), fact.NotPushed, fact.NotExported)
)

// Repair records what a log had lost when it was repaired.
type Repair struct {
	Time contracts.Time `json:"time"`
	Lost []string       `json:"lost"`
}

// Push copies into another log what that lacks. The other's own prices and checks stay,
// and what its operator has erased does not come back.
func (l *Log) Push(ctx context.Context, into *Log) (Copied, error) {
	g := newMerger(into)
	if l.id == into.id {
		return g.Copied, errors.New("that is the log itself; name the server of another")
	}
	state, err := l.State(ctx)
	if err != nil {
		return g.Copied, err
	}
	if g.done, err = l.pushedInto(ctx, into); err != nil || g.done == state.Position {
		return g.Copied, err
	}
	erasures, err := into.Erasures(ctx)
	if err != nil {
		return g.Copied, err
	}
	var end Mark
	err = l.walk(ctx, "pushing", state.Position, func(m *Message) error {
		if end = m.Mark(); staysHome(m) || slices.ContainsFunc(erasures, m.erasedBy) {
			return nil
		}
		return g.add(ctx, m)
	}, refuseLoss)
	if err == nil && g.Messages > 0 && len(g.LeftOut) == 0 {
		err = Append(ctx, into, factPush, l.id, end)
	}
	return g.Copied, err
}

func refuseLoss(from, to uint64) error { return damage(lost(from, to)) }

// pushedInto returns the position up to which an earlier push has copied everything.
func (l *Log) pushedInto(ctx context.Context, into *Log) (uint64, error) {
	last, err := into.LastFact(ctx, factPush, l.id)
	mark, ok := Fact(last, factPush)
	if !ok {
		return 0, err
	}
	if holds, err := l.Holds(ctx, mark); !holds {
		return 0, err
	}
	return mark.Position, nil
}

// staysHome reports whether a message is about its own log, or would change every attempt of another.
func staysHome(m *Message) bool {
	kind, _ := m.Kind()
	return m.IsFact() && kind.Push() == fact.NotPushed
}

func (m *Message) erasedBy(e contracts.Erasure) bool {
	if m.IsFact() {
		return slices.Contains(e.Attempts, m.Subject[strings.LastIndexByte(m.Subject, '.')+1:])
	}
	tail, _, _ := m.tail()
	return slices.Contains(e.Sources, contracts.SourceID(m.Subject)) ||
		slices.Contains(e.Sessions, contracts.SessionID(tail.Binding.Harness, tail.Binding.Session))
}

// Salvage copies all that is intact into an empty log: of each source the bytes up to
// its first gap, so that importing its file goes on from there. It records what is lost.
func (l *Log) Salvage(ctx context.Context, into *Log, repair Repair) (Copied, error) {
	g := newMerger(into)
	state, err := l.State(ctx)
	if err != nil {
		return g.Copied, err
	}
	err = l.walk(ctx, "repairing", state.Position, func(m *Message) error {
		// Whoever pushed must look again at what this log has.
		if m.isFactOf(factPush) {
			return nil
		}
		return g.add(ctx, m)
	}, func(uint64, uint64) error { return nil })
	if err == nil {
		repair.Lost = repair.Lost[:min(len(repair.Lost), maxDamage)]
		err = Append(ctx, into, factRepair, contracts.GlobalKey, repair)
	}
	return g.Copied, err
}

// maxDamage bounds the losses that a repair lists.
const maxDamage = 2000
