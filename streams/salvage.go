package streams

import (
	"context"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/fact"
)

var factRepair = fact.Declare("repair", fact.Unowned[contracts.Repair](), fact.NotPushed, fact.NotExported)

// maxListedLosses limits how many losses a repair's fact lists.
const maxListedLosses = 2000

func truncateLosses(r contracts.Repair) contracts.Repair {
	r.Lost = r.Lost[:min(len(r.Lost), maxListedLosses)]
	return r
}

// Salvage copies all intact messages into an empty log, and records the repair. A source with a gap ends at the gap if
// importable reports that its file still has the bytes up to the given tail, so that the next import fills the gap. Any
// other source continues after the gap.
func (l *Log) Salvage(ctx context.Context, into *Log, repair contracts.Repair, importable func(contracts.Tail) bool) (CopyResult, error) {
	mg := newMerger(into)
	mg.continuesAfterGap = func(tail contracts.Tail) bool { return !importable(tail) }
	state, err := l.State(ctx)
	if err != nil {
		return mg.CopyResult, err
	}
	err = l.walk(ctx, "repairing", state.Position, func(m *Message) error {
		// The checkpoints of pushes are dropped, so that the next push compares everything again.
		if m.isFactOf(factPush) {
			return nil
		}
		return mg.add(ctx, m)
	}, func(uint64, uint64) error { return nil })
	if err == nil {
		err = Append(ctx, into, factRepair, contracts.GlobalKey, truncateLosses(repair))
	}
	return mg.CopyResult, err
}
