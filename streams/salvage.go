package streams

import (
	"context"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/fact"
)

var factRepair = fact.Declare("repair", fact.Unowned[contracts.Repair](), fact.NotPushed, fact.NotExported)

// maxDamage bounds the losses that a repair lists.
const maxDamage = 2000

func bounded(r contracts.Repair) contracts.Repair {
	r.Lost = r.Lost[:min(len(r.Lost), maxDamage)]
	return r
}

// Salvage copies all that is intact into an empty log, and records the repair. A source with a gap ends there if
// importable reports that its file still has the bytes up to that tail, so that an import goes on from the gap.
// Any other goes on after the gap.
func (l *Log) Salvage(ctx context.Context, into *Log, repair contracts.Repair, importable func(contracts.Tail) bool) (CopyResult, error) {
	g := newMerger(into)
	g.bridges = func(tail contracts.Tail) bool { return !importable(tail) }
	state, err := l.State(ctx)
	if err != nil {
		return g.CopyResult, err
	}
	err = l.walk(ctx, "repairing", state.Position, func(m *Message) error {
		// Whoever pushed must look again at what this log has.
		if m.isFactOf(factPush) {
			return nil
		}
		return g.add(ctx, m)
	}, func(uint64, uint64) error { return nil })
	if err == nil {
		err = Append(ctx, into, factRepair, contracts.GlobalKey, bounded(repair))
	}
	return g.CopyResult, err
}
